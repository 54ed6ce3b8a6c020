"""The page that shows a lake's groups, each with its columns aligned."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from jinja2 import Environment, PackageLoader

from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file
from twinbench.core.table import Table
from twinbench.core.wording import counted
from twinbench.serving.answers import Groups
from twinbench.serving.relations.groups import RELATIONS, Group, Member

# A browser can't show a million tables. Groups are counted for each relation.
GROUPS_SHOWN, TABLES_SHOWN, COLUMNS_SHOWN = 200, 12, 40
_TABLES_IN_A_COMMAND = 1000
_ROWS_READ = 20
_MARK = '<meta name="generator" content="twinbench groups">'


@dataclass(frozen=True)
class IndexedLake:
    """What the page needs beside the groups. Both functions take a table's name."""

    title: str
    count: int
    table: Callable[[str], Table]
    reference: Callable[[str], str]
    options: list[str]  # those with which `stack` reads and matches the tables as `groups` did


@dataclass(frozen=True)
class _Cell:
    header: str
    values: list[str]
    is_renamed: bool


@dataclass(frozen=True)
class _ShownGroup:
    group: Group
    lines: list[tuple[Member, list[_Cell | None]]]
    command: str | None


def require_room_for_page(file: Path) -> None:
    """Refuse to replace any file but such a page."""
    if file.is_dir():
        raise UserError(f"{file} is a folder. Name a file for --page, such as {file / 'groups.html'}.")
    if file.exists():
        with file.open("rb") as stream:
            if _MARK.encode() not in stream.read(500):
                raise UserError(f"{file} exists, and isn't a page of groups. Name a new file for --page.")


def write_page(file: Path, lake: IndexedLake, groups: Groups) -> None:
    """Write one file that needs no other."""
    sections = {}
    for relation in RELATIONS:
        found = [group for group in groups if group.relation == relation]
        sections[relation] = {
            "count": len(found),
            "tables": sum(len(group.tables) for group in found),
            "shown": [_shown(group, lake) for group in found[:GROUPS_SHOWN]],
        }
    loader = PackageLoader("twinbench.serving")
    template = Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("groups.html")
    with atomic_file(file) as draft:
        page = template.render(
            lake=lake, groups=groups, sections=sections, columns_shown=COLUMNS_SHOWN, counted=counted
        )
        draft.write_text(page, "utf-8", "replace")


def _shown(group: Group, lake: IndexedLake) -> _ShownGroup:
    members = group.members[:TABLES_SHOWN]
    columns = [each for each in group.columns if any(member.table in each.headers for member in members)]
    lines = []
    for member in members:
        table = lake.table(member.table)
        # Repeated headers are taken in their order.
        waiting = list(zip(*table.rows[:_ROWS_READ], strict=True))
        cells: list[_Cell | None] = []
        for column in columns[:COLUMNS_SHOWN]:
            header = column.headers.get(member.table)
            own = next((each for each in waiting if each[0] == header), None)
            if own is None:
                cells.append(None)
                continue
            waiting.remove(own)
            values = list(islice(dict.fromkeys(filter(None, own[1:])), 2))
            cells.append(_Cell(own[0], values, own[0] != column.name))
        lines.append((member, cells))
    return _ShownGroup(group, lines, _stack_command(group, lake))


def _stack_command(group: Group, lake: IndexedLake) -> str | None:
    """The POSIX shell command that stacks a group. Its paths are absolute, so none looks like an option."""
    if group.relation != "unionable" or len(group.tables) > _TABLES_IN_A_COMMAND:
        return None
    return shlex.join(
        ["twinbench", "stack", *map(lake.reference, group.tables), *lake.options, "--to", "stacked.csv"]
    )
