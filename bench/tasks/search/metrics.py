"""Ranking metrics as trec_eval defines them, each averaged over all orders of tied scores."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.tasks.search.contract import Hits

DEPTH = 100  # no metric looks further down a ranking
TOP = 10
NAMES = (
    "ndcg_at_10",
    "precision_at_10",
    "recall_at_10",
    "recall_at_100",
    "map_at_10",
    "mean_precision_at_10",
)
_RANKS = np.arange(1, DEPTH + 1)
_DISCOUNTS = 1 / np.log2(_RANKS[:TOP] + 1)


class Judged(NamedTuple):
    """How good one ranking is."""

    metrics: dict[str, float]
    precision: Floats  # at each k from 1 to DEPTH
    recall: Floats


def judge(hits: Hits, relevant: Mapping[int, float], candidates: int) -> Judged:
    """Score one query's hits against its grades, of which there is one at least.

    `candidates` is the number of tables that could have been hits. Those that aren't tie for the last rank,
    so no hits at all score as a random order does. A tie that straddles DEPTH must be whole.
    """
    gains = np.array([relevant.get(position, 0.0) for position in hits.positions.tolist()])
    starts = np.flatnonzero(np.diff(hits.scores, prepend=np.inf))
    tie = np.searchsorted(starts, np.arange(len(gains)), side="right") - 1
    # For each tie, then for the tables left over, then for the empty ranks of a small lake:
    sizes = np.r_[np.diff(starts, append=len(gains)), candidates - len(gains), DEPTH]
    found = np.r_[np.bincount(tie, gains > 0), len(relevant) - np.count_nonzero(gains), 0]
    gained = np.r_[np.bincount(tie, gains), max(sum(relevant.values()) - gains.sum(), 0), 0]

    # For each rank: its tie's size and relevant tables, and what stands above that tie.
    at = np.searchsorted(np.cumsum(sizes), _RANKS)
    size, inside = sizes[at], found[at]
    ranks_above, found_above = np.cumsum(sizes)[at] - size, np.cumsum(found)[at] - inside
    chance = inside / size
    retrieved = np.cumsum(chance)
    precision, recall = retrieved / _RANKS, retrieved / len(relevant)
    # The precision at a rank, given that its table is relevant (McSherry and Najork, 2008).
    others = (_RANKS - ranks_above - 1) * (inside - 1) / np.maximum(size - 1, 1)
    precision_if_relevant = (found_above + others + 1) / _RANKS

    ideal = np.sort(list(relevant.values()))[::-1][:TOP]
    values = (
        (gained[at] / size)[:TOP] @ _DISCOUNTS / (ideal @ _DISCOUNTS[: len(ideal)]),
        precision[TOP - 1],
        recall[TOP - 1],
        recall[DEPTH - 1],
        (chance * precision_if_relevant)[:TOP].sum() / len(relevant),
        precision[:TOP].mean(),
    )
    return Judged(dict(zip(NAMES, map(float, values), strict=True)), precision, recall)


def perfect(relevant: Mapping[int, float]) -> Hits:
    """The ranking that scores each metric's ceiling."""
    return Hits.best(list(relevant.values()), len(relevant), np.array(list(relevant)))


def from_counts(counts: Mapping[str, Floats]) -> dict[str, Floats]:
    """Each metric's mean over queries, from its sums and the number of `queries`."""
    return {name: counts[name] / counts["queries"] for name in NAMES}
