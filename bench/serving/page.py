"""The page that shows a lake's groups, each with its columns aligned."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from jinja2 import Environment, PackageLoader

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file
from twinbench.core.table import Table
from twinbench.serving.answers import Group
from twinbench.serving.relations.explanation import Explanation, align

# A browser can't show a million tables. Groups are counted for each relation.
GROUPS_SHOWN, TABLES_SHOWN, COLUMNS_SHOWN = 200, 12, 40
_MARK = '<meta name="generator" content="twinbench groups">'


@dataclass(frozen=True)
class _Column:
    header: str
    values: list[str]


@dataclass(frozen=True)
class _Line:
    name: str
    rows: int
    explanation: Explanation | None  # of this table beside the group's first
    columns: list[_Column | None]  # under the first table's
    others: list[str]  # the headers of columns that match none of those


def require_room_for_page(file: Path) -> None:
    """Refuse to replace any file but such a page."""
    if file.is_dir():
        raise UserError(f"{file} is a folder. Name a file for --page, such as {file / 'groups.html'}.")
    if file.exists():
        with file.open("rb") as stream:
            if _MARK.encode() not in stream.read(500):
                raise UserError(f"{file} exists, and isn't a page of groups. Name a new file for --page.")


def write_page(
    file: Path, title: str, groups: Sequence[Group], table: Callable[[str], Table], count: int
) -> None:
    """One file that needs no other. `table` gives a table by its name, and `count` is the lake's size."""
    sections = {}
    for relation in ("duplicate", "unionable"):
        found = [group for group in groups if group.relation == relation]
        sections[relation] = {
            "count": len(found),
            "tables": sum(len(group.tables) for group in found),
            "shown": [(group, _lines(group, table)) for group in found[:GROUPS_SHOWN]],
        }
    loader = PackageLoader("twinbench.serving")
    template = Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("groups.html")
    with atomic_file(file) as draft:
        draft.write_text(template.render(title=title, count=count, sections=sections), "utf-8", "replace")


def _lines(group: Group, table: Callable[[str], Table]) -> list[_Line]:
    first = table(group.tables[0])
    lines: list[_Line] = []
    for name in group.tables[:TABLES_SHOWN]:
        found = align(table(name), first)
        own = [_column(cells) for cells in zip(*found.left.rows[:20], strict=True)]
        under = {right: left for left, right in found.partners.items()}
        width = min(len(found.right.rows[0]), COLUMNS_SHOWN)
        if not lines:
            under = dict(enumerate(range(width)))
        columns = [own[under[position]] if position in under else None for position in range(width)]
        others = [each.header for position, each in enumerate(own) if position not in under.values()]
        lines.append(_Line(name, found.left.row_count, found.explanation if lines else None, columns, others))
    return lines


def _column(cells: Sequence[str]) -> _Column:
    return _Column(cells[0], list(islice(dict.fromkeys(filter(None, cells[1:])), 2)))
