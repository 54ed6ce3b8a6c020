"""Boards as text: for a terminal, a spreadsheet, a README or a paper."""

from collections.abc import Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from twinbench.core.errors import unknown
from twinbench.reports.tables.boards import board_sheet
from twinbench.reports.tables.catalogue import Catalogue
from twinbench.reports.tables.formats import records_to_csv, to_latex, to_markdown
from twinbench.reports.tables.sheet import Cell, Sheet
from twinbench.reports.tables.wording import one_line
from twinbench.results.boards import Board
from twinbench.results.rows import Row

_SHEET_FORMATS = {"markdown": to_markdown, "latex": to_latex}
_NARROW_HEADINGS = {"Rank": "#", "Rejected": "Rej.", "ms / pair": "ms", "ms / question": "ms"}


def render_boards(boards: Sequence[Board], format: str) -> str:
    """CSV is one table of every metric, as fractions. Markdown and LaTeX have a table a board."""
    if format == "csv":
        return records_to_csv([_record(board, row) for board in boards for row in board.rows])
    if format not in _SHEET_FORMATS:
        raise unknown("format", format, ["csv", *_SHEET_FORMATS])
    return "\n".join(_SHEET_FORMATS[format](sheet) for sheet in _sheets(boards))


def terminal_tables(boards: Sequence[Board]) -> list[RenderableType]:
    return [_terminal_table(sheet) for sheet in _sheets(boards)]


def _sheets(boards: Sequence[Board]) -> list[Sheet]:
    catalogue = Catalogue(boards)
    return [board_sheet(catalogue, board) for board in boards]


def _record(board: Board, row: Row) -> dict[str, object]:
    record: dict[str, object] = {
        "dataset": board.dataset.name,
        "split": board.split,
        "fingerprint": board.dataset.fingerprint,
        "rank": row.rank,
        "method": row.label,
        "seeds": " ".join(map(str, row.seeds)),
        "published": row.published,
        "latency_contended": row.latency_contended,
        "command": row.command,
    }
    record |= row.metrics
    for name, (low, high) in row.intervals.items():
        record |= {f"{name}_low": low, f"{name}_high": high}
    return record | {f"{name}_sd": spread for name, spread in row.spread.items()}


def _terminal_table(sheet: Sheet) -> RenderableType:
    """Everything is Text, so that no name is read as markup."""

    def shown(cell: Cell) -> Text:
        bold = "bold" if cell.bold else ""
        detail = f" {cell.detail}" if cell.detail else ""
        return Text.assemble((one_line(cell.text), bold), cell.mark, (detail, "dim"))

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=0)
    for place, column in enumerate(sheet.columns):
        heading = _NARROW_HEADINGS.get(column, column).replace("G@", "G @").replace(" ", "\n", 1)
        if column == "Method":
            table.add_column(Text(heading), overflow="fold")
        else:
            # The main metric's detail varies in length, so its figures line up on the left.
            left = place == sheet.text_columns
            table.add_column(Text(heading), justify="left" if left else "right", no_wrap=True)
    for row in sheet.sections[0].rows:
        table.add_row(*map(shown, row))
    return Group(Text(one_line(sheet.title), "bold"), table, Text(" ".join(sheet.notes), "dim"), Text())
