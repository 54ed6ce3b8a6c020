"""Comparing every row of two tables in their matching columns. Long ones are streamed, at 8 bytes a row."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import SupportsInt

import numpy as np

from twinbench.core.arrays import Bools, Ints
from twinbench.core.row_hash import Hashes, row_hashes
from twinbench.methods.features.values import Notation, values_in
from twinbench.serving.relations.coded_columns import converted, picked
from twinbench.serving.relations.grids import Columns, Grid, hashed
from twinbench.serving.relations.notations import agreed_notations, format_signature, hashed_values
from twinbench.serving.relations.rows import edited_rows, equal_rows

_MOST_CELLS_HELD = 2_000_000  # of the rows that differ, for each table
_REFORMATTED_HELD = 20_000


@dataclass(frozen=True)
class RowPairs:
    """Rows of the two tables, paired one to one, with their text in the matching columns.

    Attributes:
        count: The number of all such pairs. If there are very many, only the first are held.
        left_rows: The positions of the held rows in the left grid.
        right_rows: The positions of their partners in the right grid.
        left: The text of the left rows, column by column.
        right: The text of their partners.
        unequal: Which cells have different values: (pairs, columns).
    """

    count: int
    left_rows: Ints
    right_rows: Ints
    left: Columns
    right: Columns
    unequal: Bools

    @property
    def is_partial(self) -> bool:
        """Whether only some of the pairs are held."""
        return self.count > len(self.left_rows)

    def scaled(self, found: SupportsInt) -> int:
        """Extrapolate a count from the pairs that are held to all pairs."""
        return round(int(found) * self.count / max(len(self.left_rows), 1))


class RowComparison:
    """Finds the rows that two grids share. Rows are equal if their text is, or else if their values are.

    Attributes:
        hashes: For each table, the hash of each row. Equal rows have equal hashes.
        shared: The positions in each table of the equal rows, paired one to one.
    """

    def __init__(self, left: Grid, right: Grid, pairs: dict[int, int]) -> None:
        self.grids, self.pairs = (left, right), pairs
        self._columns = list(pairs), list(pairs.values())
        self._most_rows = max(_MOST_CELLS_HELD // len(pairs), 1)
        self.hashes = self._text_hashes(0), self._text_hashes(1)
        self.shared = equal_rows(*self.hashes)
        self._reformatted = self.shared[0][:0], self.shared[1][:0]
        if all(self.count < len(hashes) for hashes in self.hashes):
            self._pair_by_values()

    @property
    def count(self) -> int:
        """The number of shared rows."""
        return len(self.shared[0])

    @property
    def is_in_order(self) -> bool:
        """Whether the shared rows come in the same order in both tables."""
        return bool((np.diff(self.shared[1]) > 0).all())

    def unshared(self, side: int) -> Ints:
        """The positions of the other rows of the left (0) or the right (1) table."""
        return np.delete(np.arange(len(self.hashes[side])), self.shared[side])

    def text(self, side: int, rows: Ints) -> Columns:
        """The matching columns of some rows, in the order given."""
        order = np.argsort(rows)
        parts = list(self._batches_at(side, rows[order]))
        columns = [list(chain.from_iterable(part[at] for part in parts)) for at in range(len(self.pairs))]
        ranks = np.argsort(order).tolist()
        return [[column[rank] for rank in ranks] for column in columns]

    @cached_property
    def reformatted(self) -> RowPairs:
        """The shared rows whose text differs."""
        left_rows, right_rows = (
            rows[: min(self._most_rows, _REFORMATTED_HELD)] for rows in self._reformatted
        )
        unequal = np.zeros((len(left_rows), len(self.pairs)), bool)
        texts = self.text(0, left_rows), self.text(1, right_rows)
        return RowPairs(len(self._reformatted[0]), left_rows, right_rows, *texts, unequal)

    @cached_property
    def edited(self) -> RowPairs:
        """The rows that aren't shared, but are versions of one record. See `edited_rows`."""
        unshared = self.unshared(0), self.unshared(1)
        candidates = min(map(len, unshared)) if self.count else 0
        if not candidates:
            no_rows, no_text = self.shared[0][:0], [()] * len(self.pairs)
            return RowPairs(0, no_rows, no_rows, no_text, no_text, np.zeros((0, len(self.pairs)), bool))
        held = [rows[: self._most_rows] for rows in unshared]
        texts = [self.text(side, held[side]) for side in (0, 1)]
        values = [self._value_hashes(side, texts[side]) for side in (0, 1)]
        in_left, in_right = edited_rows(values[0], values[1], self.key)
        left, right = _picked(texts[0], in_left), _picked(texts[1], in_right)
        unequal = (values[0][in_left] != values[1][in_right]) & (hashed(left) != hashed(right))
        count = round(len(in_left) * candidates / min(map(len, held)))
        return RowPairs(count, held[0][in_left], held[1][in_right], left, right, unequal)

    @cached_property
    def key(self) -> int | None:
        """The first of the matching columns that is different in every row, in both tables."""
        left, right = self.grids
        for at, (i, j) in enumerate(self.pairs.items()):
            if len(set(left.columns[i])) == left.height and len(set(right.columns[j])) == right.height:
                return at
        return None

    @cached_property
    def notations(self) -> tuple[list[Notation], list[Notation]]:
        """For each table, the notation of each of its matching columns."""
        return agreed_notations(*self.grids, self.pairs)

    def _text_hashes(self, side: int) -> Hashes:
        grid, columns = self.grids[side], self._columns[side]
        if grid.all_rows is None:
            return row_hashes(grid.texts[:, columns])
        return _joined(row_hashes(hashed(batch)) for batch in grid.batches(columns))

    def _pair_by_values(self) -> None:
        unshared = self.unshared(0), self.unshared(1)
        as_text = set()
        # Values take ten times as long as text, so long tables are read by value only where formats differ.
        if max(map(len, unshared)) > self._most_rows:
            as_text = {
                at
                for at, (i, j) in enumerate(self.pairs.items())
                if format_signature(self.grids[0], i) == format_signature(self.grids[1], j)
            }
            if len(as_text) == len(self.pairs):
                return
        left, right = (self._hashes_by_value(side, rows, as_text) for side, rows in enumerate(unshared))
        in_left, in_right = equal_rows(left, right)
        self._reformatted = unshared[0][in_left], unshared[1][in_right]
        for hashes, rows, values in zip(self.hashes, unshared, (left, right), strict=True):
            hashes[rows] = values
        left_rows, right_rows = map(np.concatenate, zip(self.shared, self._reformatted, strict=True))
        self.shared = np.sort(left_rows), right_rows[np.argsort(left_rows)]

    def _hashes_by_value(self, side: int, rows: Ints, as_text: set[int]) -> Hashes:
        """The hashes of some rows by their values, except in the columns `as_text`."""
        grid = self.grids[side]
        if grid.all_rows is None and not as_text:  # the grid has read these values already
            return row_hashes(hashed_values(grid, self._columns[side], self.notations[side])[rows])
        batches = self._batches_at(side, rows)
        return _joined(row_hashes(self._value_hashes(side, batch, as_text)) for batch in batches)

    def _value_hashes(self, side: int, columns: Columns, as_text: Container[int] = ()) -> Hashes:
        readers = [partial(values_in, notation=notation) for notation in self.notations[side]]
        return hashed(
            [cells if at in as_text else converted(cells, readers[at]) for at, cells in enumerate(columns)]
        )

    def _batches_at(self, side: int, rows: Ints) -> Iterator[Columns]:
        """The rows at these rising positions."""
        start = 0
        for batch in self.grids[side].batches(self._columns[side]) if len(rows) else ():
            stop = start + len(batch[0])
            wanted = rows[np.searchsorted(rows, start) : np.searchsorted(rows, stop)] - start
            if len(wanted):
                yield batch if len(wanted) == stop - start else _picked(batch, wanted)
            if stop > rows[-1]:
                return
            start = stop


def _picked(columns: Columns, rows: Ints) -> Columns:
    return [picked(column, rows) for column in columns]


def _joined(parts: Iterable[Hashes]) -> Hashes:
    return np.concatenate([np.zeros(0, np.uint64), *parts])
