"""Finding a lake's copies and near copies."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.table import Table
from twinbench.serving.relations.explanation import NEAR_DUPLICATE, align
from twinbench.serving.relations.fingerprints import Fingerprints, neighbours

_BANDS = 12
# Near copies share half their rows or more: a Jaccard index of a third, less the error of MinHash.
_LEAST_JACCARD = 0.2
# Of long tables of one size: so few are all aligned, and otherwise each is weighed against so many.
_FEW_OF_A_SIZE, _MOST_OF_A_SIZE = 6, 64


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
    candidates = [
        _plausible(prints, *neighbours(prints.rows, distinct, band, counts)) for band in range(_BANDS)
    ]
    candidates.append(_of_one_size(prints, distinct[prints.sampled[distinct]]))
    by_rank = np.argsort(-counts, kind="stable")
    pairs = by_rank[np.unique(np.sort(np.argsort(by_rank)[np.concatenate(candidates)], axis=1), axis=0)]

    # Pairs come by the rank of their first table, whose own leader is therefore settled.
    leader = np.arange(len(original))
    tried: set[tuple[int, int]] = set()
    for earlier, later in pairs.tolist():
        head = int(leader[earlier])
        if leader[later] == later and (head, later) not in tried:
            tried.add((head, later))
            if align(lake[head], lake[later]).closeness >= NEAR_DUPLICATE:
                leader[later] = head
        advance(1 / len(pairs))
    return leader[original]


def _plausible(prints: Fingerprints, left: Ints, right: Ints) -> Ints:
    """The pairs, as (pairs, 2), that are worth aligning: few are, and aligning one takes a millisecond."""
    fewer, more = np.sort(prints.row_counts[[left, right]], axis=0)
    kept = np.flatnonzero(fewer >= NEAR_DUPLICATE * more)
    kept = kept[(prints.rows[left[kept]] == prints.rows[right[kept]]).mean(axis=1) >= _LEAST_JACCARD]
    left, right = left[kept], right[kept]
    # At least this many of each table's cells have no equal in the other.
    common = np.minimum(prints.cells[left], prints.cells[right])
    unequal = np.maximum(*((prints.cells[side] - common).sum(axis=1) for side in (left, right)))
    cells = more[kept] * prints.widths[[left, right]].max(axis=0)
    return np.stack([left, right], axis=1).compress(cells - unequal >= NEAR_DUPLICATE * cells, axis=0)


def _of_one_size(prints: Fingerprints, sampled: Ints) -> Ints:
    """Pairs of long tables that may be copies although their samples hardly meet.

    Row numbers, or dates in another spelling, change the hashes by which rows are sampled.
    """
    sizes = prints.row_counts[sampled] * (prints.widths.max() + 1) + prints.widths[sampled]
    order = np.argsort(sizes, kind="stable")
    tables, sizes = sampled[order], sizes[order]
    few = np.searchsorted(sizes, sizes, "right") - np.searchsorted(sizes, sizes) <= _FEW_OF_A_SIZE
    pairs = []
    for step in range(1, _MOST_OF_A_SIZE + 1):
        alike = np.flatnonzero(sizes[step:] == sizes[:-step])
        left, right = tables[alike], tables[alike + step]
        meet = (prints.rows[left] == prints.rows[right]).any(axis=1)
        pairs.append(np.stack([left, right], axis=1)[few[alike] | meet])
    return np.concatenate(pairs)
