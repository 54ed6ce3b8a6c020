"""The README's two compact tables: each method at its defaults, on the main boards."""

from collections.abc import Sequence

from twinbench.methods import ENTRIES
from twinbench.reports.tables.catalogue import Catalogue, find_row
from twinbench.reports.tables.sheet import Cell, Section, Sheet
from twinbench.reports.tables.wording import percent
from twinbench.results.rows import Row

Column = tuple[str, str, str]  # dataset, split and metric
_TABLES = {
    "pmc, authors' folds": ("pmc", "authors", "f1"),
    "pmc, disjoint": ("pmc", "disjoint", "f1"),
    "arxiv, disjoint": ("arxiv", "disjoint", "f1"),
    "wikipedia, disjoint": ("wikipedia", "disjoint", "f1"),
}
_PATTERNS = {
    "wikisql, all questions": ("wikisql", "authors", "accuracy_all"),
    "wikisql, most confident 65%": ("wikisql", "authors", "accuracy_at_65"),
}
_NOTE = "Bold: rank 1, so no row of that board is significantly better."


def headline_sheets(catalogue: Catalogue) -> list[Sheet]:
    sheets = [
        _sheet(catalogue, "Tables: F1 (%)", _TABLES, ()),
        _sheet(catalogue, "Patterns: accuracy (%)", _PATTERNS, [_NOTE]),
    ]
    return [sheet for sheet in sheets if sheet.sections[0].rows]


def _sheet(catalogue: Catalogue, title: str, columns: dict[str, Column], notes: Sequence[str]) -> Sheet:
    boards = [(catalogue.built_in(dataset, split), metric) for dataset, split, metric in columns.values()]
    rows = []
    for entry in ENTRIES:
        cells = [
            _cell(find_row(board, entry.name), metric, board.task.main_metric) if board else Cell()
            for board, metric in boards
        ]
        if any(cell.value is not None for cell in cells):
            rows.append([Cell(entry.name), *cells])
    rows.sort(key=lambda row: [-(cell.value or 0) for cell in row[1:]])
    return Sheet("headline", title, [title, *columns], [Section("", rows)], notes)


def _cell(row: Row | None, metric: str, ranked_by: str) -> Cell:
    if row is None:
        return Cell()
    text = percent(row.metrics[metric])
    return Cell(text, float(text), bold=metric == ranked_by and row.rank == 1)
