"""A board as a sheet."""

from collections import Counter
from collections.abc import Sequence

from twinbench.reports.tables.catalogue import Catalogue, row_label
from twinbench.reports.tables.sheet import Cell, Section, Sheet, number
from twinbench.reports.tables.wording import direction, is_cost, metric_text, metric_title, percent
from twinbench.results.boards import Board
from twinbench.results.rows import Row

LATENCY_MARKS = {
    "*": "Timed while other jobs ran, so not ranked.",
    "‡": "Timed on another processor, so not ranked.",
}


def latency_mark(board: Board, row: Row) -> str:
    """Empty if the row's latency can be compared with the other unmarked ones."""
    if row.latency_contended:
        return "*"
    timed = [each for each in board.rows if not each.latency_contended]
    own = [each for each in timed if not each.published] or timed
    [(usual, _)] = Counter(each.result.environment.processor for each in own).most_common(1)
    return "" if row.result.environment.processor == usual else "‡"


def shown_metrics(board: Board) -> list[str]:
    names = (*board.task.headline_metrics, board.task.latency_metric)
    return [name for name in names if any(name in row.metrics for row in board.rows)]


def board_sheet(catalogue: Catalogue, board: Board, metrics: Sequence[str] = ()) -> Sheet:
    metrics = metrics or shown_metrics(board)
    columns = [_column(board, name) for name in metrics]
    rows = [
        [number(str(row.rank)), Cell(row_label(board, row)), *cells]
        for row, *cells in zip(board.rows, *columns, strict=True)
    ]
    spread = "; ±: standard deviation over seeds" if any(row.spread for row in board.rows) else ""
    marks = {cell.mark for column in columns for cell in column}
    notes = [
        f"Scores in percent. In brackets: 95% interval over {board.groups:,} groups{spread}.",
        "A rank is 1 plus the number of significantly better rows.",
        *(f"{mark} {meaning}" for mark, meaning in LATENCY_MARKS.items() if mark in marks),
    ]
    if board.dataset.card.synthetic:
        notes.append("The data is synthetic.")
    headings = ["Rank", "Method", *map(metric_title, metrics)]
    return Sheet(catalogue.slug(board), catalogue.title(board), headings, [Section("", rows)], notes, 2)


def _column(board: Board, name: str) -> list[Cell]:
    marks = [latency_mark(board, row) if name.startswith("ms_") else "" for row in board.rows]
    texts = [metric_text(name, row.metrics[name]) if name in row.metrics else "" for row in board.rows]
    ranked = [float(text) for text, mark in zip(texts, marks, strict=True) if text and not mark]
    # Of the costs, only latency is measured under like conditions.
    sign = 0 if is_cost(name) and not name.startswith("ms_") else direction(name)
    best = max(ranked, key=lambda value: sign * value) if sign and len(ranked) > 1 else None
    return [
        Cell(text, float(text), not mark and float(text) == best, mark, _uncertainty(board, row, name))
        if text
        else Cell()
        for row, text, mark in zip(board.rows, texts, marks, strict=True)
    ]


def _uncertainty(board: Board, row: Row, name: str) -> str:
    if name != board.task.main_metric:
        return ""
    low, high = row.intervals[name]
    spread = f" ±{percent(row.spread[name])}" if name in row.spread else ""
    return f"({percent(low)}–{percent(high)}){spread}"
