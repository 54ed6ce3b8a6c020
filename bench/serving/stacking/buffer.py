"""A buffer for the rows of the stacked tables. None can be written until all their columns are known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twinbench.core.spill import Spill
from twinbench.core.table import Table
from twinbench.datasets.sampling.batches import RowBatch, row_batches, take
from twinbench.datasets.sampling.spool import all_batches

_MOST_BYTES_IN_MEMORY = 2**27


class DictionaryColumn(NamedTuple):
    """A dictionary-encoded column of a chunk. Most repeat their values, so checks look only at `texts`.

    Attributes:
        texts: An Arrow array. Each of its texts is in some row.
        codes: For each row, the position of its cell in `texts`.
    """

    texts: Any
    codes: NDArray[np.integer[Any]]

    @classmethod
    def of(cls, batch: RowBatch, column: int) -> DictionaryColumn:
        """Take one column from a reader's batch, which has one array for the texts of all its columns."""
        texts, positions = batch.texts, batch.positions[column]
        start, stop = positions.min(), positions.max() + 1
        if stop - start > len(positions):  # quicker than going through the other columns' texts
            texts, codes = take(texts, positions), np.arange(len(positions))
        else:
            texts, (codes,) = RowBatch(texts[start:stop], positions[None] - start).compacted()
        return cls(texts, codes.astype(np.min_scalar_type(len(texts))))

    @property
    def nbytes(self) -> int:
        """The column's size in memory."""
        return int(self.texts.get_total_buffer_size() + self.codes.nbytes)


class Chunk(NamedTuple):
    """Some rows of one table. Tables are known by their order, from 0."""

    table: int
    height: int
    columns: dict[int, DictionaryColumn]  # by their place in the output


class RowBuffer:
    """All rows so far, in chunks: the first in memory, and the others in a temporary file.

    Once all are added, several threads may read them.

    Args:
        folder: Where the temporary file goes. By default that is the system's temporary folder.

    Attributes:
        labels: The name of each table, as the output's last column gives it.
    """

    def __init__(self, folder: Path | None) -> None:
        self.labels: list[str] = []
        self.row_count = 0
        self._bytes = 0
        self._held: list[Chunk] = []
        self._spilled: Spill[Chunk] = Spill(folder)
        self._spill_lock = Lock()
        self._is_closed = False
        self._starts = [0]  # the number of each table's first chunk

    def add(self, table: Table, label: str, targets: Sequence[int | None], header_is_row: bool) -> None:
        """Add every row of a table, each column under its target."""
        first_row = row_batches([table.header] if header_is_row else [])
        for batch in chain(first_row, all_batches(table, range(len(targets)))):
            columns = {
                target: DictionaryColumn.of(batch, at)
                for at, target in enumerate(targets)
                if target is not None
            }
            self._append(Chunk(len(self.labels), batch.positions.shape[1], columns))
        self.labels.append(label)
        self._starts.append(len(self._held) + len(self._spilled))

    def of_table(self, table: int) -> Iterator[Chunk]:
        """One table's chunks, in order."""
        return map(self._chunk, range(self._starts[table], self._starts[table + 1]))

    def __iter__(self) -> Iterator[Chunk]:
        return map(self._chunk, range(self._starts[-1]))

    def close(self) -> None:
        """Stop any thread that still reads the rows: its next chunk raises `ValueError`."""
        self._is_closed = True

    def _append(self, chunk: Chunk) -> None:
        self.row_count += chunk.height
        self._bytes += sum(cells.nbytes for cells in chunk.columns.values())
        if self._bytes <= _MOST_BYTES_IN_MEMORY:
            self._held.append(chunk)
        else:
            self._spilled.append(chunk)

    def _chunk(self, number: int) -> Chunk:
        if self._is_closed:
            raise ValueError("The rows are closed.")
        if number < len(self._held):
            return self._held[number]
        with self._spill_lock:
            return self._spilled[number - len(self._held)]
