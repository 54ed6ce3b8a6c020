"""One pass over a long table, which gives its sample, its number of rows and its digest."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from twinbench.core.row_hash import ExactDigest, Hashes, column_hashes, header_hashes, mixed, row_hashes
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.sampling.batches import RowBatch, row_batches
from twinbench.datasets.sampling.hashes import exact_hashes, keys_of, value_hashes
from twinbench.datasets.sampling.margins import cropped, filled_columns
from twinbench.datasets.sampling.smallest import SmallestRows
from twinbench.datasets.sampling.spool import Spool, SpooledTable

LARGE_SAMPLE_ROWS = 10_000  # of a table that was wanted whole, but is too large
_LOW_BITS = np.uint64(2**32 - 1)


def sampled_table(
    parts: Iterable[Any], header_rows: Callable[[], list[Sequence[str]]], cap: Cap
) -> Table | None:
    """The table, whole if `cap` and the limits allow that, or else a sample. None if no cell has text.

    Args:
        parts: The body, as rows and Arrow tables of text.
        header_rows: Gives the header, and any further rows that belong to it, as far as they are known.
        cap: Which rows to keep.
    """
    sampler = _Sampler(cap)
    for batch in row_batches(parts):
        sampler.add(batch, next(iter(header_rows()), ()))
    return sampler.table(header_rows())


class _Sampler:
    def __init__(self, cap: Cap) -> None:
        self.cap = cap
        self.held = SmallestRows()
        self.digest = ExactDigest()
        self.spool = Spool() if cap.every_row else None
        self.row_count = 0
        self.is_whole = True
        self.column_hashes = np.zeros(0, np.uint64)
        self.filled_columns: set[int] = set()

    @property
    def most_rows(self) -> int:
        """How many rows may be held: the whole table's for as long as it fits, and then a sample's."""
        fitting = max(limits.MAX_CELLS // max(len(self.column_hashes), 1), 1)
        return min(self.cap.max_rows or (fitting if self.is_whole else LARGE_SAMPLE_ROWS), fitting)

    def add(self, batch: RowBatch, header: Sequence[str]) -> None:
        hashes = exact_hashes(batch.texts)
        cells = batch.grid(hashes)
        values = batch.grid(value_hashes(batch.texts, hashes))
        is_filled = cells != 0
        rows = np.flatnonzero(is_filled.any(axis=1))

        self.row_count += len(rows)
        self.filled_columns.update(np.flatnonzero(is_filled.any(axis=0)).tolist())
        self.digest.add(cells, header)
        self._add_to_checksum(values)
        if self.spool:
            self.spool.write(batch, rows)

        self.is_whole = self.is_whole and self.row_count <= self.most_rows
        keys = keys_of(values)
        if not self.is_whole:
            rows = rows[self.held.contenders(keys[rows], self.most_rows)]
        if len(rows):
            self.held.add(batch.select(rows), keys[rows], _tie_breakers(cells[rows], values[rows], header))

        held_bytes = self.held.bytes
        self.is_whole = self.is_whole and held_bytes <= limits.MAX_CHARACTERS
        is_crowded = len(self.held) > 2 * self.most_rows or held_bytes > 1.5 * limits.MAX_CHARACTERS
        if is_crowded and not self.is_whole:
            self.held.shrink(self.most_rows)

    def _add_to_checksum(self, values: Hashes) -> None:
        width = values.shape[1]
        if width > len(self.column_hashes):
            added = np.zeros(width - len(self.column_hashes), np.uint64)
            self.column_hashes = np.concatenate([self.column_hashes, added])
        self.column_hashes[:width] += column_hashes(values)

    def table(self, header_rows: list[Sequence[str]]) -> Table | None:
        columns = filled_columns(header_rows, self.filled_columns)
        if not columns:
            return None
        if self.is_whole:
            return Table("", cropped([*header_rows, *self.held.all_rows()], columns))

        header, *further_rows = header_rows or [()]
        for batch in row_batches(further_rows):
            self.digest.add(batch.grid(exact_hashes(batch.texts)), header)
        rows = cropped([header, *further_rows, *self.held.best_rows(self.most_rows)], columns)
        checksum = int(mixed(self.column_hashes).sum())
        sample = Table("", rows, self.row_count, checksum, whole_digest=self.digest.finish(header))
        if self.spool is None:
            return sample
        self.spool.finish(columns, rows[1 : len(header_rows)])
        return SpooledTable(**vars(sample), spool=self.spool)


def _tie_breakers(cells: Hashes, values: Hashes, header: Sequence[str]) -> Hashes:
    """Row hashes that order rows by their values under the headers, and only then by their spelling."""
    width = cells.shape[1]
    names = [*header[:width], *[""] * (width - len(header))]
    columns = header_hashes(name.lower() for name in names)
    return (row_hashes(values, columns) & ~_LOW_BITS) | (mixed(row_hashes(cells, columns)) & _LOW_BITS)
