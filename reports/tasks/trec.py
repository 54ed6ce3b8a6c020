"""Ranked lists as the run and qrels files that trec_eval reads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from math import lcm
from typing import TYPE_CHECKING

from twinbench.reports.tables.wording import slug
from twinbench.results.boards import Board
from twinbench.results.store import StoredRun

if TYPE_CHECKING:
    import pandas as pd

QRELS_FILE = "qrels.txt"


@dataclass(frozen=True)
class RankedLists:
    """Two frames with the columns `query` and `candidate`, percent-encoded since spaces separate fields."""

    judgments: pd.DataFrame  # with `grade`
    hits: pd.DataFrame  # with `score`


def trec_files(
    board: Board, lists_of: Callable[[StoredRun], RankedLists | None], under: str = ""
) -> dict[str, str]:
    """The text of the qrels, and of a run file for each row and seed, by their paths in `under`."""
    files: dict[str, str] = {}
    for row in board.rows:
        for run in row.runs:
            if not run.published and (lists := lists_of(run)):
                tag = f"{slug(row.plain_label)}-seed{run.result.seed}"
                files = files or {under + QRELS_FILE: _qrels(lists.judgments)}
                files[f"{under}{tag}.run"] = _run(lists.hits, tag)
    return files


def _run(hits: pd.DataFrame, tag: str) -> str:
    # Ties are in trec_eval's own order, so that the rank column agrees with it and favours nobody.
    hits = hits.sort_values(["query", "score", "candidate"], ascending=[True, False, False])
    ranks = hits.groupby("query").cumcount() + 1
    lines = zip(
        *(each.tolist() for each in (hits["query"], hits["candidate"], ranks, hits["score"])), strict=True
    )
    return "".join(f"{query} Q0 {table} {rank} {score!r} {tag}\n" for query, table, rank, score in lines)


def _qrels(judged: pd.DataFrame) -> str:
    # Relevance must be whole. NDCG with linear gain is the same at any scale.
    scale = lcm(*(Fraction(grade).limit_denominator(1000).denominator for grade in judged["grade"].unique()))
    lines = judged.sort_values(["query", "candidate"])[["query", "candidate", "grade"]].itertuples(
        index=False
    )
    return "".join(f"{query} 0 {table} {round(grade * min(scale, 1000))}\n" for query, table, grade in lines)
