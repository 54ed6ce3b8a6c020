"""Ranked lists as the run and qrels files that trec_eval reads."""

from __future__ import annotations

from fractions import Fraction
from math import lcm
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from twinbench.reports.tables.wording import slug
from twinbench.results.boards import Board
from twinbench.results.store import StoredRun

if TYPE_CHECKING:
    import pandas as pd

QRELS_FILE = "qrels.txt"


def write_trec(board: Board, folder: Path) -> list[Path]:
    """The qrels, then a run file for each row and seed. Nothing for a split that cuts up the lists."""
    runs = [run for row in board.rows for run in row.runs if not run.published and "ndcg_at_5" in run.metrics]
    files: dict[str, list[str]] = {}
    for run in runs:
        lists = _ranked_lists(run)
        if not files:
            files[QRELS_FILE] = _qrels(lists)
        tag = f"{slug(run.result.method.label)}-seed{run.result.seed}"
        # Two rows share a label if a default changed between them.
        tag += f"-{slug(run.result.id)}" if f"{tag}.run" in files else ""
        lines = lists[["query", "candidate", "place", "score"]].itertuples(index=False)
        files[f"{tag}.run"] = [
            f"{q} Q0 {table} {place} {score!r} {tag}\n" for q, table, place, score in lines
        ]
    for name, content in files.items():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("".join(content), encoding="ascii")
    return [folder / name for name in files]


def _ranked_lists(run: StoredRun) -> pd.DataFrame:
    judged = run.predictions()
    # Percent-encoded, since spaces separate the fields.
    queries, candidates = (judged[side].map(lambda name: quote(str(name))) for side in ("query", "candidate"))
    # Each fold has its own model, so scores from two folds don't make one list.
    in_one_fold = judged.groupby("query")["fold"].transform("nunique") == 1
    queries = queries.where(in_one_fold, queries + "@" + judged["fold"].astype(str))
    lists = judged.assign(query=queries, candidate=candidates)
    # As in our NDCG: trec_eval would count a list with nothing relevant as 0.
    lists = lists[lists.groupby("query")["grade"].transform("max") > 0]
    lists = lists.sort_values(["query", "score", "grade"], ascending=[True, False, False], kind="stable")
    lists = lists.drop_duplicates(["query", "candidate"])
    # trec_eval's own order for ties, so that the rank column neither disagrees with it nor favours anyone.
    lists = lists.sort_values(["query", "score", "candidate"], ascending=[True, False, False])
    return lists.assign(place=lists.groupby("query").cumcount() + 1)


def _qrels(lists: pd.DataFrame) -> list[str]:
    # Relevance must be whole. NDCG with linear gain is the same at any scale.
    scale = lcm(*(Fraction(grade).limit_denominator(1000).denominator for grade in lists["grade"].unique()))
    lines = lists.sort_values(["query", "candidate"])[["query", "candidate", "grade"]].itertuples(index=False)
    return [f"{query} 0 {table} {round(grade * min(scale, 1000))}\n" for query, table, grade in lines]
