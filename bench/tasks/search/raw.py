"""Rankings as a data frame that grows with the queries alone, however large a tie is."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from twinbench.tasks.search.contract import Hits
from twinbench.tasks.search.metrics import DEPTH
from twinbench.tasks.search.types import JudgedQuery, SearchCorpus

_OTHERS = -1  # the position of a row that stands for several irrelevant tables


def frame_of(rankings: Iterable[Hits], corpus: SearchCorpus) -> pd.DataFrame:
    """A row for each of a query's first DEPTH hits.

    Where a tie runs on past them, its relevant tables get a row each, and one further row counts the others.
    """
    parts = [_rows(item, hits, corpus.queries[item]) for item, hits in enumerate(rankings)]
    columns = (np.concatenate(column) for column in zip(*parts, strict=True))
    return pd.DataFrame(dict(zip(("item", "position", "score", "tables"), columns, strict=True)))


def _rows(item: int, hits: Hits, query: JudgedQuery) -> tuple[np.ndarray, ...]:
    positions, scores = hits.positions[:DEPTH], hits.scores[:DEPTH]
    tables = np.ones(len(positions), dtype=np.int64)
    if len(hits.scores) > DEPTH and hits.scores[DEPTH] == scores[-1]:
        tied = hits.positions[DEPTH:][hits.scores[DEPTH:] == scores[-1]]
        relevant = tied[np.isin(tied, list(query.relevant))]
        positions = np.r_[positions, relevant, _OTHERS]
        scores = np.r_[scores, np.full(len(relevant) + 1, scores[-1])]
        tables = np.r_[tables, np.ones_like(relevant), len(tied) - len(relevant)]
    return np.full(len(positions), item), positions, scores, tables


def rankings_in(frame: pd.DataFrame, corpus: SearchCorpus) -> Iterator[Hits]:
    """Rankings that score as those that frame_of() was given, and have the same first DEPTH hits."""
    positions, scores, tables = (frame[name].to_numpy() for name in ("position", "score", "tables"))
    bounds = np.searchsorted(frame["item"].to_numpy(), np.arange(len(corpus.queries) + 1))
    for rows in map(slice, bounds[:-1], bounds[1:]):
        yield Hits(positions[rows].repeat(tables[rows]), scores[rows].repeat(tables[rows]))
