"""The figures that the SPS paper gives in its text, beside ours."""

from collections.abc import Iterator

import numpy as np

from twinbench.reports.papers import quoted
from twinbench.reports.papers.cells import quotation
from twinbench.reports.papers.plain_selectors import plain_row, want_plain_rows
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.sheet import Cell, Section, Sheet, number
from twinbench.reports.tables.wording import percent
from twinbench.results.boards import Board
from twinbench.results.rows import Row

_METHODS = ("majority", "embeddings", "accept-all", "sps")
_NOTES = (
    "In percent, on test, as means over seeds. As in the paper, "
    "embeddings takes the nearest question, with no vote.",
    f"Quoted figures are from {quoted.SPS}; in brackets, ours minus theirs.",
    "Its cleaning of WikiSQL differed and was never released, and it used other word vectors: expect near "
    "figures, not equal ones. A rejection is right if the template wasn't among the candidates searched.",
)


def sps_sheets(board_set: BoardSet) -> list[Sheet]:
    """The sheet, if any of its methods ran on WikiSQL. The runs that it lacks are noted in `board_set`."""
    board = board_set.built_in("wikisql", "authors", quoted.FINGERPRINTS["wikisql"])
    absent = [method for method in _METHODS if not plain_row(board, method)]
    want_plain_rows(board_set, "The SPS paper's results", "wikisql", "authors", absent)
    if not board or not (claims := list(_claims(board))):
        return []
    same = quoted.is_papers_corpus("wikisql", board.dataset.fingerprint)
    rows = [
        [Cell(method), Cell(measure), number(percent(ours))]
        + ([Cell() if theirs is None else quotation(ours, theirs, 1)] if same else [])
        for method, measure, ours, theirs in claims
        if np.isfinite(ours)
    ]
    columns = ["Method", "Measure", "Ours", *(["Quoted"] if same else [])]
    sections = [Section(board_set.title(board), rows)]
    return [Sheet("sps", "Semantic pattern similarity", columns, sections, _NOTES if same else _NOTES[:1], 2)]


def _claims(board: Board) -> Iterator[tuple[str, str, float, float | None]]:
    if row := plain_row(board, "majority"):
        yield "majority", "Accuracy, all questions", row.metrics["accuracy_all"], None
    for method, theirs in quoted.SPS_ALL_QUESTIONS.items():
        if row := plain_row(board, method):
            yield method, "Accuracy, all questions", row.metrics["accuracy_all"], theirs
    if row := plain_row(board, "sps"):
        at_beta, rejected = f"at β = {quoted.SPS_BETA}", _at_papers_beta(row, "rejected")
        yield "sps", "Accuracy, most confident 65%", row.metrics["accuracy_at_65"], quoted.SPS_ACCEPTED
        yield "sps", f"Accuracy {at_beta}", _at_papers_beta(row, "accuracy_accepted"), quoted.SPS_ACCEPTED
        yield "sps", f"Rejected {at_beta}", rejected, quoted.SPS_REJECTED
        if rejected:
            rightly = 1 - _at_papers_beta(row, "wrongly_rejected") / rejected
            yield "sps", "Of those, rightly rejected", rightly, quoted.SPS_RIGHTLY_REJECTED


def _at_papers_beta(row: Row, column: str) -> float:
    curves = [run.result.curves.beta_test for run in row.runs]
    seeds = [dict(zip(each.beta, getattr(each, column), strict=True)).get(quoted.SPS_BETA) for each in curves]
    return float(np.array(seeds, dtype=float).mean())
