"""Which rows of one table are which of another, from the hashes of their cells."""

from __future__ import annotations

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.row_hash import Hashes, mixed, row_hashes


def equal_rows(left: Hashes, right: Hashes) -> tuple[Ints, Ints]:
    """The positions of rows with equal hashes, paired one to one, in the left table's order.

    A row that occurs twice in both tables gives two pairs. An empty row, whose hash is 0, gives none.
    """
    _, in_left, in_right = np.intersect1d(
        _numbered(left), _numbered(right), assume_unique=True, return_indices=True
    )
    order = np.argsort(in_left)
    order = order[left[in_left[order]] != 0]
    return in_left[order], in_right[order]


def _numbered(hashes: Hashes) -> Hashes:
    """Distinct hashes, in which repeats are told apart by their number. Sets of them act as multisets."""
    order = np.argsort(hashes, kind="stable")
    repeat = np.empty(len(hashes), np.uint64)
    repeat[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
    return hashes + mixed(repeat)


def edited_rows(left: Hashes, right: Hashes, key: int | None) -> tuple[Ints, Ints]:
    """The positions of unequal rows that are versions of one record, paired one to one.

    They agree in the `key` column, or in all columns but one, and no other row does.

    Args:
        left: The hashes of the cells of rows that the other table lacks: (rows, columns).
        right: The same for the right table.
        key: A column that is different in every row of each table, if there is one.
    """
    partners, width = np.full(len(left), -1), left.shape[1]
    right_is_free = np.ones(len(right), bool)

    def pair(in_left: Ints, in_right: Ints) -> None:
        free = (partners[in_left] < 0) & right_is_free[in_right]
        partners[in_left[free]] = in_right[free]
        right_is_free[in_right[free]] = False

    if key is not None:
        in_left, in_right = _unique_in_both(left[:, key], right[:, key])
        # A later column may have no repeats by luck, as prices often do.
        sure = (key == 0) | (2 * (left[in_left] == right[in_right]).sum(axis=1) >= width)
        pair(in_left[sure], in_right[sure])
    column_hashes = mixed(np.arange(1, width + 1, dtype=np.uint64))
    totals = row_hashes(left, column_hashes), row_hashes(right, column_hashes)
    for column in range(width):
        if partners.min(initial=0) >= 0 or not right_is_free.any():
            break
        only = slice(column, column + 1)
        others = [
            total - row_hashes(cells[:, only], column_hashes[only])
            for total, cells in zip(totals, (left, right), strict=True)
        ]
        pair(*_unique_in_both(*others))
    return np.flatnonzero(partners >= 0), partners[partners >= 0]


def _unique_in_both(left: Hashes, right: Hashes) -> tuple[Ints, Ints]:
    """The positions of the hashes other than 0 that occur once in each."""
    (left_hashes, left_rows), (right_hashes, right_rows) = occurring_once(left), occurring_once(right)
    _, in_left, in_right = np.intersect1d(left_hashes, right_hashes, assume_unique=True, return_indices=True)
    return left_rows[in_left], right_rows[in_right]


def occurring_once(hashes: Hashes) -> tuple[Hashes, Ints]:
    """The hashes other than 0 that occur once, rising, and their flat positions."""
    distinct, positions, counts = np.unique(hashes, return_index=True, return_counts=True)
    single = (counts == 1) & (distinct != 0)
    return distinct[single], positions[single]
