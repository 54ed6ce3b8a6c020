"""What the samples of long tables show about their shared rows, and when all rows must be read."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.table import Table
from twinbench.serving.relations.grids import Grid
from twinbench.serving.relations.notations import format_signature

# Fewer shared rows than this in a sample don't show that a whole table is contained.
_FEWEST_SHARED_ROWS = 5
# With this many of one table's rows expected in the other's sample, their absence settles the matter.
_ENOUGH_EXPECTED_ROWS = 100
_ROWS_LOOKED_UP = 200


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


def estimated_shares(left: Grid, right: Grid, shared_rows: Ints) -> Shares:
    """Estimate the shares where either grid is a sample. `shared_rows` are positions in the left grid."""
    if not len(shared_rows):
        return Shares(0, 0, False, False)
    from twinbench.datasets.sampling.hashes import sample_keys

    # A sample holds the rows of smallest key, so its largest tells the rate at which it was drawn.
    keys = [np.unique(sample_keys(grid.table.body)) / 2**64 for grid in (left, right)]
    rates = [
        float(each[-1]) if grid.table.sampled_from else 1
        for each, grid in zip(keys, (left, right), strict=True)
    ]
    shared = len(np.unique(left.texts[shared_rows], axis=0))
    # A row whose key differs, by another column or spelling, is in both samples by chance alone.
    by_chance = max(shared - len(np.intersect1d(keys[0], keys[1], assume_unique=True)), 0)
    # How many of each sample's rows would be in the other sample if the other table held them all.
    if 2 * by_chance <= shared:
        first, second = (float(np.count_nonzero((each > 0) & (each <= min(rates)))) for each in keys)
        stands_for = 1 / max(rates)
        found, margin = shared + by_chance * (stands_for - 1), 2 * math.sqrt(by_chance) * (stands_for - 1)
    else:
        first, second = len(keys[0]) * rates[1], len(keys[1]) * rates[0]
        found, margin = shared, 2 * math.sqrt(shared)
    telling = shared >= _FEWEST_SHARED_ROWS
    sides = zip((left, right), keys, rates, strict=True)
    return Shares(
        found / max(first, found),
        found / max(second, found),
        telling and found + margin >= first,
        telling and found + margin >= second,
        any(grid.table.sampled_from and 2 * len(each) < rate * grid.row_count for grid, each, rate in sides),
    )


def samples_rule_out_copies(left: Grid, right: Grid, shared_rows: int) -> bool:
    """Whether the samples would share far more rows if either table were a copy or a part of the other."""
    shorter, longer = sorted((left, right), key=lambda grid: grid.row_count)
    expected = min(shorter.row_count * longer.height / longer.row_count, shorter.height)
    return (
        expected >= _ENOUGH_EXPECTED_ROWS
        and shared_rows < 0.4 * shorter.row_count
        and left.positions == right.positions == range(left.width)
        and _format_signatures(left) == _format_signatures(right)
    )


def meeting_samples(left: Grid, right: Grid) -> tuple[Grid, Grid]:
    """A few rows of the shorter table, and the rows of the longer that have most cells in common with them.

    Ordinary samples hold hardly any of the rows that a short extract shares with a very long table.
    """
    shorter, longer = sorted((left, right), key=lambda grid: grid.row_count)
    asked = list(zip(*shorter.columns, strict=True))[:_ROWS_LOOKED_UP]
    cells = {cell for row in asked for cell in row if cell}
    best: list[tuple[int, tuple[str, ...]]] = []
    for batch in longer.batches(range(longer.width)):
        counts = np.sum([np.fromiter(map(cells.__contains__, column), bool) for column in batch], axis=0)
        for row in np.argsort(-counts, kind="stable")[: 2 * _ROWS_LOOKED_UP].tolist():
            best.append((counts[row], tuple(column[row] for column in batch)))
        best = sorted(best, key=lambda each: -each[0])[: 2 * _ROWS_LOOKED_UP]
    found = _with_rows(shorter, asked), _with_rows(longer, [row for _, row in best])
    return found if shorter is left else found[::-1]


def without_other_rows(grid: Grid) -> Grid:
    """The grid as a mere sample, whose source won't be read."""
    return replace(grid, all_rows=None) if grid.all_rows else grid


def _format_signatures(grid: Grid) -> list[str]:
    return sorted(format_signature(grid, column) for column in range(grid.width))


def _with_rows(grid: Grid, rows: list[tuple[str, ...]]) -> Grid:
    return Grid.of(Table(grid.table.caption, (grid.header, *rows), delimiter=grid.table.delimiter), False)
