"""Every row of a table of any length, for uses that a sample can't serve.

Read the table with `Cap(every_row=True)`, and pass it to `all_rows`. The rows of a long table wait in a
temporary file, so its source is read only once, and its header is complete before the first row is used.
"""

from __future__ import annotations

import pickle
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from tempfile import TemporaryFile, gettempdir
from typing import Any

import numpy as np
import pyarrow as pa

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.sampling.batches import RowBatch, row_batches, take, text_array


class Spool:
    """Batches of rows in a temporary file that has no name, and goes when this object does."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115  # it outlives this call
        weakref.finalize(self, self._file.close)
        self._offsets: list[int] = []
        self._columns = range(0)
        self._first_rows: Sequence[Sequence[str]] = ()

    def write(self, batch: RowBatch, rows: Ints) -> None:
        """Append these rows of a batch."""
        if not len(rows):
            return
        self._offsets.append(self._file.tell())
        positions = batch.positions[:, rows].astype(np.min_scalar_type(len(batch.texts)))
        try:
            pickle.dump((batch.texts, positions), self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            cure = "Free some space there, or set TMPDIR to another folder."
            raise UserError(f"Its rows can't be kept in {gettempdir()} ({error.strerror}). {cure}") from error

    def finish(self, columns: range, first_rows: Sequence[Sequence[str]]) -> None:
        """Say which columns the table has, and which rows of just those columns go before the others."""
        self._columns = columns
        self._first_rows = first_rows

    def __iter__(self) -> Iterator[Any]:
        yield from _in_arrow(self._first_rows)
        for offset in self._offsets:
            self._file.seek(offset)
            yield _arrow_table(RowBatch(*pickle.load(self._file)), self._columns)


@dataclass(frozen=True, eq=False)
class SpooledTable(Table):
    """A sample that can still give every row of its table."""

    spool: Spool | None = field(default=None, repr=False)


def all_rows(table: Table) -> Iterator[Any]:
    """Every row below the header, in order, as Arrow tables of text. It may be called again and again.

    Their columns are those of `table`, by position. A sample must have been read with `every_row`.
    """
    if not table.sampled_from:
        return _in_arrow(table.body)
    if isinstance(table, SpooledTable) and table.spool:
        return iter(table.spool)
    raise UserError(f"A Table holds only a sample of its {table.row_count:,} rows. Give its file instead.")


def _in_arrow(rows: Sequence[Sequence[str]]) -> Iterator[Any]:
    for batch in row_batches(rows):
        yield _arrow_table(batch, range(len(batch.positions)))


def _arrow_table(batch: RowBatch, columns: range) -> Any:
    width, height = batch.positions.shape
    arrays = [take(batch.texts, batch.positions[column]) for column in columns if column < width]
    if len(arrays) < len(columns):
        arrays += [text_array([""] * height)] * (len(columns) - len(arrays))
    return pa.Table.from_arrays(arrays, names=[str(position) for position in range(len(columns))])
