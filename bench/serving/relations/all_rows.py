"""Readers for all the rows of a long table, of which only a sample is in memory."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import SAMPLE_ROWS
from twinbench.serving.relations.coded_columns import CodedColumn
from twinbench.serving.relations.grids import AllRows, Columns


@dataclass
class _SourceRows:
    """Reads the source at the first call, and keeps its rows in a temporary file for the next."""

    sample: Table
    read: Callable[[Cap], Table]

    @cached_property
    def _table(self) -> Table:
        with guessed_encodings():  # the first reading has already reported any guess
            table = self.read(Cap(SAMPLE_ROWS, every_row=True))
        if (table.header, table.row_count) != (self.sample.header, self.sample.row_count):
            raise UserError("A table changed while it was being compared. Run this again.")
        return table

    def __call__(self, positions: Sequence[int]) -> Iterator[Columns]:
        return _columns_of(self._table, positions)


def spooled_rows(table: Table) -> AllRows | None:
    """A reader for all rows of a sample that was read with `every_row`, or None for any other table."""
    if not table.sampled_from:
        return None
    from twinbench.datasets.sampling.spool import SpooledTable

    return partial(_columns_of, table) if isinstance(table, SpooledTable) and table.spool else None


def rows_behind(sample: Table, read: Callable[[Cap], Table]) -> AllRows | None:
    """A reader that gets all rows of a sample's table from `read`, or None if the table is whole."""
    return _SourceRows(sample, read) if sample.sampled_from else None


def _columns_of(table: Table, positions: Sequence[int]) -> Iterator[Columns]:
    from twinbench.datasets.sampling.spool import all_batches  # Arrow is slow to import

    for batch in all_batches(table, positions):
        texts = np.array(batch.texts.to_pylist(), object)
        yield [CodedColumn.of(texts, codes) for codes in batch.positions]
