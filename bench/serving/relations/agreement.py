"""Which columns agree in the rows that two tables seem to share, whatever their names."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.row_hash import Hashes, mixed, row_hashes
from twinbench.serving.relations.rows import occurring_once

# How many pairs of rows are compared cell by cell. Very wide tables get fewer, to bound the pairs of cells.
_MOST_ANCHORS, _FEWEST_ANCHORS, _CELL_PAIRS = 200, 20, 10**8


def agreements(left: Hashes, right: Hashes) -> Iterator[Floats]:
    """For each pair of columns, how far they agree beyond chance in rows that seem to be the same.

    That is Cohen's kappa, as (left columns, right columns). Rows are paired without knowing the columns,
    in three ways, so there are up to three answers. The arguments are the hashes of the tables' cells.
    """
    most = min(max(_CELL_PAIRS // (left.shape[1] * right.shape[1]), _FEWEST_ANCHORS), _MOST_ANCHORS)
    for keys in (_keys_by_whole_columns, _keys_in_any_order, _keys_by_rare_cells):
        (left_keys, left_rows), (right_keys, right_rows) = keys(left), keys(right)
        _, in_left, in_right = np.intersect1d(left_keys, right_keys, return_indices=True)
        if not len(in_left):
            continue
        # Keys are hashes, so the first are a fair sample.
        first, second = left[left_rows[in_left[:most]]], right[right_rows[in_right[:most]]]
        observed, by_chance = _equal_share(first, second), _equal_share(first, np.roll(second, 1, axis=0))
        yield np.where(observed == 1, 1, (observed - by_chance) / np.maximum(1 - by_chance, 1e-6))


def _equal_share(left: Hashes, right: Hashes) -> Floats:
    equal = np.zeros((left.shape[1], right.shape[1]), np.uint8)
    for first, second in zip(left, right, strict=True):
        equal += first[:, None] == second
    return equal / np.float32(len(left))


def _keys_in_any_order(cells: Hashes) -> tuple[Hashes, Ints]:
    return row_hashes(cells, np.ones(cells.shape[1], np.uint64)), np.arange(len(cells))


def _keys_by_whole_columns(cells: Hashes) -> tuple[Hashes, Ints]:
    """Row keys that know each column by its whole content, which tells rows apart even in a 0/1 matrix."""
    keys, rows = _keys_in_any_order(cells)
    for _ in range(2):
        keys = row_hashes(cells, mixed(row_hashes(cells.T, mixed(keys))))
    return keys, rows


def _keys_by_rare_cells(cells: Hashes) -> tuple[Hashes, Ints]:
    """The values that occur only once, as row keys. They pair rows even if columns were dropped or added."""
    values, positions = occurring_once(cells)
    return values, positions // cells.shape[1]
