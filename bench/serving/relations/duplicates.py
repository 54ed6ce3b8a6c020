"""Finding a lake's copies and near copies."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.table import Table
from twinbench.serving.relations.cells import Grid
from twinbench.serving.relations.explanation import NEAR_DUPLICATE, align
from twinbench.serving.relations.fingerprints import Fingerprints, neighbours
from twinbench.serving.relations.rows import shared_cells

_BANDS = 12
# Near copies share half their rows or more: a Jaccard index of a third, less the error of MinHash.
_LEAST_JACCARD = 0.2


def originals(prints: Fingerprints) -> Ints:
    """For each table, the first that has the very same rows. Tables without rows are copies of none."""
    _, firsts, which = np.unique(prints.content, return_index=True, return_inverse=True)
    return np.where(prints.row_counts > 0, firsts[which], np.arange(len(which)))


def near_originals(
    prints: Fingerprints, original: Ints, lake: Sequence[Table], advance: Callable[[float], None]
) -> Ints:
    """For each table, the longest of which it is a copy or near copy, or else itself.

    Each table is checked against that very one, so a chain of small changes never joins two that differ much.
    `advance` is told each share of the work that is done.
    """
    distinct, counts = np.unique(original), prints.row_counts
    candidates = []
    for band in range(_BANDS):
        left, right = neighbours(prints.rows, distinct, band, counts)
        alike = np.minimum(counts[left], counts[right]) >= NEAR_DUPLICATE * np.maximum(
            counts[left], counts[right]
        )
        left, right = left[alike], right[alike]
        alike = (prints.rows[left] == prints.rows[right]).mean(axis=1) >= _LEAST_JACCARD
        candidates.append(np.stack([left[alike], right[alike]], axis=1))
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    by_rank = np.argsort(rank)
    pairs = by_rank[np.unique(np.sort(rank[np.concatenate(candidates)], axis=1), axis=0)]

    @lru_cache(maxsize=256)
    def grid(position: int) -> Grid:
        return Grid.of(lake[position])

    # Pairs come by the rank of their first table, whose own leader is therefore settled.
    leader = np.arange(len(original))
    refused: set[tuple[int, int]] = set()
    for number, (earlier, later) in enumerate(pairs.tolist()):
        head = int(leader[earlier])
        if leader[later] == later and (head, later) not in refused:
            if _are_near(grid(head), grid(later)):
                leader[later] = head
            else:
                refused.add((head, later))
        if number % 1000 == 999:
            advance(1000 / len(pairs))
    return leader[original]


def _are_near(left: Grid, right: Grid) -> bool:
    if not (left.table.sampled_from or right.table.sampled_from):
        # Far quicker than aligning, and most candidates fail it. One row may have become a header.
        most = max(np.count_nonzero(left.cells), np.count_nonzero(right.cells))
        spare = 0 if left.rows[0] == right.rows[0] else left.cells.shape[1]
        if shared_cells(left.cells, right.cells) + spare < NEAR_DUPLICATE * most:
            return False
    return align(left.table, right.table).closeness >= NEAR_DUPLICATE
