"""Tables with matches.csv, which says which of their columns are the same."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from twinbench.core.exchange import FileRow, read_label
from twinbench.core.problems import problem, quoted
from twinbench.datasets.folder.columns import is_given, read_rows, row_groups
from twinbench.datasets.folder.layout import find_records
from twinbench.datasets.folder.table_finder import TableFinder, TableSettings, find_tables
from twinbench.tasks.columns.positions import SIDES, column_position, names_a_column
from twinbench.tasks.columns.types import ColumnCorpus, ColumnPair, MatchedTables

TASK = "columns"
SETTINGS = TableSettings


@dataclass(frozen=True)
class _MatchRow:
    """One row of the file. A row without columns says that its tables have no match."""

    line: int
    tables: tuple[str, str]
    columns: ColumnPair | None
    is_match: bool
    group: str

    def reversed(self) -> "_MatchRow":
        columns = self.columns and self.columns[::-1]
        return _MatchRow(self.line, self.tables[::-1], columns, self.is_match, self.group)


def find(folder: Path) -> Path | None:
    """The file of matches. Without tables beside it, a matches.csv is just one of a lake's tables."""
    path = find_records(folder, "matches")
    return path if path and find_tables(folder) else None


def load(path: Path, settings: TableSettings) -> ColumnCorpus:
    """If any row is labelled false, only the listed pairs of columns are judged. Otherwise all are."""
    finder = TableFinder(path, settings)
    judgments = _judgments(path, read_rows(path, SIDES, encoding=settings.encoding), finder)
    if not any(each.is_match for each in judgments):
        raise problem(
            path, None, "No row is a match. Name matching columns under left_column and right_column."
        )
    only_listed = any(each.columns and not each.is_match for each in judgments)

    # Two tables are one pair, whichever is named first. The commoner order stands for both.
    orders = Counter(each.tables for each in judgments)
    by_tables = defaultdict(list)
    for each in judgments:
        order = min(each.tables, each.tables[::-1], key=lambda tables: (-orders[tables], tables))
        by_tables[order].append(each if order == each.tables else each.reversed())

    originals = finder.originals()
    pairs = [
        _matched_tables(path, own, only_listed, default_group=originals[left])
        for (left, _), own in sorted(by_tables.items())
    ]
    return ColumnCorpus({name: finder.tables[name] for name in originals}, tuple(pairs))


def _judgments(path: Path, rows: Sequence[FileRow], finder: TableFinder) -> list[_MatchRow]:
    labelled = is_given(path, [row for row in rows if _names_columns(row)], "label")
    judgments = []
    for row, group in zip(rows, row_groups(path, rows), strict=True):
        left, right = (finder.find(row.values[side], row.line) for side in SIDES)
        if left == right:
            cause = f"{quoted(left)} is on both sides, where any method finds each column's own copy."
            raise problem(path, row.line, f"{cause} Pair it with another table.")
        columns, is_match = None, False
        if _names_columns(row):
            columns = (
                column_position(path, row, "left", finder.tables[left]),
                column_position(path, row, "right", finder.tables[right]),
            )
            is_match = read_label(path, row, "label") if labelled else True
        judgments.append(_MatchRow(row.line, (left, right), columns, is_match, group))
    return judgments


def _names_columns(row: FileRow) -> bool:
    return any(names_a_column(row, side) for side in SIDES)


def _matched_tables(
    path: Path, judgments: Sequence[_MatchRow], only_listed: bool, default_group: str
) -> MatchedTables:
    first = judgments[0]
    labels: dict[ColumnPair, _MatchRow] = {}
    for each in judgments:
        if each.group != first.group:
            cause = f"Line {first.line} puts these two tables in another group. Give them one."
            raise problem(path, each.line, cause)
        if each.columns and labels.setdefault(each.columns, each).is_match != each.is_match:
            cause = f"Line {labels[each.columns].line} gives these two columns the opposite label."
            raise problem(path, each.line, f"{cause} Correct or remove one.")

    matches = tuple(sorted(columns for columns, each in labels.items() if each.is_match))
    without_columns = [each for each in judgments if not each.columns]
    if without_columns and matches:
        cause = "A row without columns says that its tables have no match, but other rows give them one."
        raise problem(path, without_columns[0].line, f"{cause} Name its columns, or remove it.")
    judged = tuple(sorted(labels)) if only_listed and not without_columns else None
    return MatchedTables(*first.tables, matches, first.group or default_group, judged)
