"""The figures of Magneto's authors on GDC-SM, beside our methods on `gdc`."""

from twinbench.reports.papers import quoted
from twinbench.reports.papers.cells import quotation
from twinbench.reports.tables.board_set import BoardSet, find_row
from twinbench.reports.tables.marks import row_tags
from twinbench.reports.tables.sheet import Cell, Section, Sheet, number
from twinbench.reports.tables.wording import percent
from twinbench.results.boards import Board
from twinbench.results.rows import Row


def magneto_sheets(board_set: BoardSet) -> list[Sheet]:
    """The sheet, if the corpus was run. Our methods without a counterpart in the paper come last."""
    board = board_set.built_in("gdc")
    if not board:
        return []
    lines, shown = [], []
    for system, (figure, method) in quoted.MAGNETO_SYSTEMS.items():
        row = find_row(board, method) if method else None
        if method and not row:
            board_set.want_on(board, "Magneto's figures", [method])
        theirs = quotation(row.metrics[board.main_metric], figure, 1) if row else number(f"{figure:.1f}")
        lines.append([Cell(system), *_ours(board, row), theirs])
        shown.append(row)
    lines += [[Cell(), *_ours(board, row), Cell()] for row in board.rivals if row not in shown]

    title = board.task.metric(board.main_metric).title
    notes = [
        f"{title} in percent. In brackets, ours minus the quoted figure.",
        f"Quoted figures are from {quoted.MAGNETO}. twinbench didn't run those systems.",
        "Our coma and similarity-flooding have the defaults that our development corpora chose.",
    ]
    columns = ["Quoted system", "Our method", title, "Quoted"]
    sections = [Section(board_set.title(board), lines)]
    return [Sheet("magneto", "Matching columns to the GDC (Magneto)", columns, sections, notes, 2)]


def _ours(board: Board, row: Row | None) -> list[Cell]:
    if row is None:
        return [Cell(), Cell()]
    return [Cell(row.label, tags=row_tags(row, board.rows)), number(percent(row.metrics[board.main_metric]))]
