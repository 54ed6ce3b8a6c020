"""From the rows that two samples share to those that their whole tables do."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import compress

import numpy as np

from twinbench.serving.relations.cells import Grid
from twinbench.serving.relations.rows import Overlap

# Fewer shared rows than this in a sample don't show that a whole table is contained.
_LEAST_WITNESSES = 5


@dataclass(frozen=True)
class Shares:
    """How much of each table the other one holds, from 0 to 1."""

    left: float
    right: float
    # Whether all of that table's rows are in the other, as far as can be told.
    all_left: bool
    all_right: bool
    # Whether a sample stands for rows that mostly repeat. It doesn't tell how often each does.
    repeats_unknown: bool = False


def shares(left: Grid, right: Grid, overlap: Overlap) -> Shares:
    """Exact for whole tables, and estimated where either is a sample."""
    if not overlap.count:
        return Shares(0, 0, False, False)
    if not (left.table.sampled_from or right.table.sampled_from):
        first, second = float(overlap.left.mean()), float(overlap.right.mean())
        return Shares(first, second, first == 1, second == 1)
    from twinbench.datasets.sampling.hashes import sample_keys

    # A sample holds the rows of smallest hash, so its largest tells the rate at which it was drawn.
    hashes = [np.unique(sample_keys(grid.table.body)) / 2**64 for grid in (left, right)]
    rates = [
        float(each[-1]) if grid.table.sampled_from else 1
        for each, grid in zip(hashes, (left, right), strict=True)
    ]
    shared = len(set(map(tuple, compress(left.rows[1:], overlap.left))))
    # A row whose hash differs, by another column or spelling, is in both samples by chance alone.
    by_chance = max(shared - len(np.intersect1d(hashes[0], hashes[1], assume_unique=True)), 0)
    # How many of each sample's rows would be in the other sample if the other table held them all.
    if 2 * by_chance <= shared:
        first, second = (float(np.count_nonzero((each > 0) & (each <= min(rates)))) for each in hashes)
        stands_for = 1 / max(rates)
        found, margin = shared + by_chance * (stands_for - 1), 2 * math.sqrt(by_chance) * (stands_for - 1)
    else:
        first, second = len(hashes[0]) * rates[1], len(hashes[1]) * rates[0]
        found, margin = shared, 2 * math.sqrt(shared)
    telling = shared >= _LEAST_WITNESSES
    sides = zip((left, right), hashes, rates, strict=True)
    return Shares(
        found / max(first, found),
        found / max(second, found),
        telling and found + margin >= first,
        telling and found + margin >= second,
        any(grid.table.sampled_from and 2 * len(each) < rate * grid.row_count for grid, each, rate in sides),
    )
