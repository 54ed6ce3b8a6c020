"""The rows that two tables share, and the columns that those rows show to be the same."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.serving.relations.cells import Hashes, mixed

_ANCHORS = 200


def row_hashes(cells: Hashes) -> Hashes:
    """A hash for each row that depends on the order of the columns."""
    weights = mixed(np.arange(cells.shape[1], dtype=np.uint64)) | np.uint64(1)
    return cells @ weights


def agreements(left: Hashes, right: Hashes) -> Iterator[Floats]:
    """(left columns, right columns): the share of equal cells in rows that seem to be the same.

    Rows are paired without knowing the columns, in three ways, so there are up to three answers.
    """
    for keys in (_refined_keys, _unordered_keys, _rare_cell_keys):
        (left_keys, left_rows), (right_keys, right_rows) = keys(left), keys(right)
        _, in_left, in_right = np.intersect1d(left_keys, right_keys, return_indices=True)
        if len(in_left):
            # Keys are hashes, so the first are a fair sample.
            pairs = list(zip(left_rows[in_left[:_ANCHORS]], right_rows[in_right[:_ANCHORS]], strict=True))
            equal = np.zeros((left.shape[1], right.shape[1]), np.float32)
            for first, second in pairs:
                equal += left[first, :, None] == right[second]
            yield equal / len(pairs)


def _unordered_keys(cells: Hashes) -> tuple[Hashes, Ints]:
    return cells.sum(axis=1), np.arange(len(cells))


def _refined_keys(cells: Hashes) -> tuple[Hashes, Ints]:
    """Each cell is marked by its whole column, which tells rows apart even in a copy of a 0/1 matrix."""
    columns = mixed(cells ^ mixed(cells.sum(axis=1, keepdims=True))).sum(axis=0)
    return mixed(cells ^ columns).sum(axis=1), np.arange(len(cells))


def _rare_cell_keys(cells: Hashes) -> tuple[Hashes, Ints]:
    """A value that occurs once in each table, which also pairs rows where columns were dropped or added."""
    values, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
    return values[counts == 1], firsts[counts == 1] // cells.shape[1]


@dataclass(frozen=True)
class Overlap:
    """Of two tables' rows, in columns that are aligned. A row that occurs twice in both counts twice."""

    left: Bools  # whether each row is shared
    right: Bools

    @classmethod
    def of(cls, left: Hashes, right: Hashes) -> Overlap:
        """From the hashes of two (rows, columns) grids. A row with nothing in it is shared with none."""
        first, second = _numbered(row_hashes(left)), _numbered(row_hashes(right))
        return cls(np.isin(first, second) & left.any(axis=1), np.isin(second, first) & right.any(axis=1))

    @property
    def count(self) -> int:
        """The number of shared rows."""
        return int(self.left.sum())


def _numbered(hashes: Hashes) -> Hashes:
    """Repeats are told apart by their number, so that sets of these behave as multisets."""
    order = np.argsort(hashes, kind="stable")
    repeat = np.empty(len(hashes), np.uint64)
    repeat[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
    return mixed(hashes) + repeat


def changed_rows(left: Hashes, right: Hashes, overlap: Overlap) -> int:
    """Unshared rows that differ in one cell, where the other cells identify the row in both tables."""
    if left.shape[1] < 2 or overlap.left.all() or overlap.right.all():
        return 0
    weights = row_hashes(np.eye(left.shape[1], dtype=np.uint64))
    totals = row_hashes(left), row_hashes(right)
    unpaired = ~overlap.left, ~overlap.right
    for column, weight in enumerate(weights):
        sides = []
        for cells, total, free in zip((left, right), totals, unpaired, strict=True):
            rest, rows, counts = np.unique(
                total - cells[:, column] * weight, return_index=True, return_counts=True
            )
            usable = (counts == 1) & free[rows] & (rest != 0)
            sides.append((rest[usable], rows[usable]))
        _, first, second = np.intersect1d(sides[0][0], sides[1][0], assume_unique=True, return_indices=True)
        unpaired[0][sides[0][1][first]] = unpaired[1][sides[1][1][second]] = False
    return int(np.count_nonzero(~overlap.left & ~unpaired[0]))
