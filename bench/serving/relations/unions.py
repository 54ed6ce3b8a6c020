"""Finding the groups of a lake's tables that could be stacked."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.serving.relations.cells import mixed
from twinbench.serving.relations.columns import matching, similarities, unionability
from twinbench.serving.relations.fingerprints import Fingerprints, neighbours

# Two groups are joined where a table of each is this unionable with the other, and their leaders
# nearly so. The first is stricter than for one pair, since a lake offers many chances to be wrong.
# The second stops chains that lead from one kind of table to another in small steps.
JOINING, LEADERS = 0.6, 0.55
# Weaker pairs wait until all have been seen, so that a table joins the group that suits it best.
_CERTAIN = 0.8
_BANDS, _MOST_ROUNDS = 6, 200
_COLUMN_PAIRS_AT_ONCE = 50_000


def union_leaders(prints: Fingerprints, copy_of: Ints, advance: Callable[[float], None]) -> Ints:
    """For each table, the widest of its unionable group, which may be itself.

    `copy_of` has each table's original. `advance` is told each share of the work that is done.
    """
    leader = copy_of
    # One table stands for its copies, but for those under other headers.
    headers = np.ascontiguousarray(prints.names[:, :4]).view(np.uint64)[:, 0]
    tables = np.unique(mixed(leader.astype(np.uint64)) ^ headers, return_index=True)[1]
    rank = np.argsort(np.lexsort((-prints.row_counts, -prints.widths)))
    doubtful = []
    for band in range(_BANDS):
        for min_hashes in (prints.names, prints.words):
            pairs = np.stack(neighbours(min_hashes, tables, band))
            # One try a band for each pair of groups.
            low, high = np.sort(leader[pairs], axis=0)
            tried = np.unique(low * len(leader) + high, return_index=True)[1]
            pairs = pairs[:, tried[low[tried] != high[tried]]]
            scores = pair_unionability(prints, pairs[0], pairs[1])
            leader = _joined(
                prints, copy_of, leader, rank, pairs[:, scores >= _CERTAIN], scores[scores >= _CERTAIN]
            )
            waiting = (scores >= JOINING) & (scores < _CERTAIN)
            doubtful.append((pairs[:, waiting], scores[waiting]))
            advance(1 / (2 * _BANDS))
    all_pairs, all_scores = (np.hstack(each) for each in zip(*doubtful, strict=True))
    return _joined(prints, copy_of, leader, rank, all_pairs, all_scores)


def _joined(
    prints: Fingerprints, copy_of: Ints, leader: Ints, rank: Ints, pairs: Ints, scores: Floats
) -> Ints:
    """Join groups along pairs of tables, the best first. In a round, a group either moves or is moved to."""
    left, right = pairs[:, np.argsort(-scores, kind="stable")]
    for turn in range(_MOST_ROUNDS):
        apart = leader[left] != leader[right]
        left, right = left[apart], right[apart]
        if not len(left):
            break
        first, second = leader[left], leader[right]
        moving, staying = np.where(rank[first] > rank[second], [first, second], [second, first])
        heads = mixed(np.stack([moving, staying]).astype(np.uint64), turn) % np.uint64(2) == 0
        ready = np.flatnonzero(
            np.where(np.isin(moving, staying), heads[0], True) & (~heads[1] | ~np.isin(staying, moving))
        )
        ready = ready[np.unique(moving[ready], return_index=True)[1]]
        # A copy of a leader speaks for it, since the leader's own headers may have been renamed.
        ends = np.stack([left[ready], right[ready]])
        speakers = np.where(copy_of[ends] == leader[ends], ends, leader[ends])
        checked = np.flatnonzero((speakers != ends).any(axis=0))
        refused = ready[
            checked[pair_unionability(prints, speakers[0, checked], speakers[1, checked]) < LEADERS]
        ]
        ready = np.setdiff1d(ready, refused, assume_unique=True)
        moved = np.arange(len(leader))
        moved[moving[ready]] = staying[ready]
        leader, left, right = moved[leader], np.delete(left, refused), np.delete(right, refused)
    return leader


def pair_unionability(prints: Fingerprints, left: Ints, right: Ints) -> Floats:
    """Of each pair of tables, given by position."""
    starts, found = np.cumsum(prints.widths) - prints.widths, np.zeros(len(left), np.float32)
    shapes = prints.widths[left] * (prints.widths.max() + 1) + prints.widths[right]
    order = np.argsort(shapes, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1) if len(order) else ():
        m, n = prints.widths[left[alike[0]]], prints.widths[right[alike[0]]]
        for pairs in np.array_split(alike, min(len(alike), 1 + len(alike) * m * n // _COLUMN_PAIRS_AT_ONCE)):
            first = prints.columns.take(starts[left[pairs], None] + np.arange(m))
            second = prints.columns.take(starts[right[pairs], None] + np.arange(n))
            found[pairs] = unionability(matching(similarities(first, second))[1], m, n)
    return found
