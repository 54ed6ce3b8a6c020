"""DAIL-SQL's selectors of few-shot examples, beside our methods on Spider."""

from collections.abc import Sequence

from twinbench.reports.papers import quoted
from twinbench.reports.papers.plain_selectors import plain_row, want_plain_rows
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.marks import row_tags
from twinbench.reports.tables.sheet import Cell, Section, Sheet, number
from twinbench.reports.tables.wording import percent
from twinbench.results.boards import Board
from twinbench.results.rows import Row

_METRICS = ("similarity_at_1", "similarity_at_5")


def dail_sql_sheets(board_set: BoardSet) -> list[Sheet]:
    """The sheet, if the corpus was run. Our methods without a counterpart in the paper come last."""
    board = board_set.built_in("spider", "dev-as-test")
    scored = [row for row in (board.rivals if board else []) if set(_METRICS) <= set(row.metrics)]
    if not board or not scored:
        return []
    counterparts = {
        method: plain_row(board, method) for _, method in quoted.DAIL_SQL_SELECTORS.values() if method
    }
    if not board.outdated:
        absent = [name for name, row in counterparts.items() if not row]
        want_plain_rows(board_set, "DAIL-SQL's selectors", "spider", board.split, absent)
    rows = [
        _line(board, selector, counterparts.get(method or ""), figures)
        for selector, (figures, method) in quoted.DAIL_SQL_SELECTORS.items()
    ]
    others = sorted(
        set(scored) - set(counterparts.values()), key=lambda r: (-r.metrics[_METRICS[0]], r.label)
    )
    rows += [_line(board, None, row, ()) for row in others]
    titles = [board.task.metric(name).title for name in _METRICS]
    columns = ["Method", "DAIL-SQL's selector", *titles, *(f"Quoted {title}" for title in titles)]
    notes = [
        "The similarity of the chosen examples' SQL skeletons to the true one, in percent, on Spider dev.",
        f"Quoted figures are from {quoted.DAIL_SQL}.",
        f"The pools differ: it chose among {quoted.DAIL_SQL_POOL:,} questions, and our methods among "
        f"{board.rows[0].result.folds[0].sizes['train']:,}.",
        "Its encoder was all-mpnet-base-v2, where ours default to MiniLM.",
        "Its selectors take the nearest questions, so their counterparts here don't vote.",
        "Its last selector needs a draft query, which none of ours gets.",
    ]
    sections = [Section(board_set.title(board), rows)]
    return [Sheet("dail-sql", "Choosing examples for text-to-SQL (DAIL-SQL)", columns, sections, notes, 2)]


def _line(board: Board, selector: str | None, row: Row | None, figures: Sequence[float]) -> list[Cell]:
    return [
        Cell(row.label, tags=row_tags(row, board.rows)) if row else Cell(),
        Cell(selector) if selector else Cell(),
        *(number(percent(row.metrics[n])) if row and n in row.metrics else Cell() for n in _METRICS),
        *([number(f"{figure:g}") for figure in figures] or [Cell()] * len(_METRICS)),
    ]
