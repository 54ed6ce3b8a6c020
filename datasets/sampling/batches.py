"""Rows from any reader as batches of clean cells, some thousands of rows at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from twinbench.core.arrays import Ints
from twinbench.core.table import clean
from twinbench.datasets import limits

_BATCH_CELLS = 2**17
_BATCH_CHARACTERS = 2**23


class RowBatch(NamedTuple):
    """Some rows. Most columns repeat their values, so that each is cleaned and hashed only once."""

    texts: Any  # an Arrow array of clean cells
    positions: NDArray[np.intp]  # of each cell in `texts`: (columns, rows)

    def grid(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each of `texts`, the value for each cell: (rows, columns)."""
        return values.take(self.positions, mode="wrap").T  # quicker than checking the bounds

    def select(self, rows: Ints) -> "RowBatch":
        """A batch of these rows, with only the texts that they use."""
        return RowBatch(self.texts, self.positions.take(rows, axis=1)).compacted()

    def compacted(self) -> "RowBatch":
        """The same rows, without the texts that no cell uses."""
        is_used = np.zeros(len(self.texts), bool)
        is_used[self.positions] = True
        texts = take(self.texts, np.flatnonzero(is_used))
        return RowBatch(texts, (np.cumsum(is_used) - 1)[self.positions])

    def tuples(self) -> list[tuple[str, ...]]:
        """The rows in Python. Equal cells of a column share one string."""
        columns = np.array(self.texts.to_pylist(), object)[self.positions].tolist()
        return list(zip(*columns, strict=True))


def row_batches(parts: Iterable[Any]) -> Iterator[RowBatch]:
    """Batches of rows and Arrow tables of text, in their order. Short rows are padded within a batch."""
    waiting = None  # a batch so small that it would cost more than its rows do
    for batch in _batches_as_read(parts):
        if waiting is not None and len(waiting.positions) == len(batch.positions):
            batch = _joined(waiting, batch)
        elif waiting is not None:
            yield waiting
        is_small = batch.positions.size < _BATCH_CELLS // 32 and batch.texts.nbytes < _BATCH_CELLS
        waiting = batch if is_small else None
        if not is_small:
            yield batch
    if waiting is not None:
        yield waiting


def _joined(first: RowBatch, second: RowBatch) -> RowBatch:
    positions = np.hstack([first.positions + len(second.texts), second.positions])
    return RowBatch(pa.concat_arrays([second.texts, first.texts]), positions)


def _batches_as_read(parts: Iterable[Any]) -> Iterator[RowBatch]:
    rows: list[Sequence[str]] = []
    width = characters = padding = 0
    part: Any
    for part in chain(parts, [None]):
        is_row = isinstance(part, list | tuple)
        if is_row:
            rows.append(part)
            width = max(width, len(part))
            characters += sum(map(len, part))

        is_full = len(rows) * width > _BATCH_CELLS or characters > _BATCH_CHARACTERS
        if width and (is_full or not is_row):
            limits.check_limit(width, limits.MAX_COLUMNS, "columns")
            padding = limits.excess_padding(padding, len(rows) * width, sum(map(len, rows)))
            yield batch_of_cells(chain.from_iterable(zip_longest(*rows, fillvalue="")), width)
            rows, width, characters = [], 0, 0

        if part is not None and not is_row and part.num_rows and part.num_columns:
            yield from map(_from_arrow, part.to_batches())


def batch_of_cells(cells: Iterable[str], width: int) -> RowBatch:
    """The batch of `width` equally long columns, whose cells are given one column after another."""
    encoded = text_array(cells).dictionary_encode()
    positions = np.from_dlpack(encoded.indices).astype(np.intp)
    return RowBatch(_cleaned(encoded.dictionary), positions.reshape(width, -1))


def _from_arrow(batch: Any) -> RowBatch:
    columns = [column.dictionary_encode() for column in batch.columns]
    texts = [column.dictionary for column in columns]
    positions = np.array([np.from_dlpack(column.indices) for column in columns], np.intp)
    positions += np.cumsum([0, *map(len, texts[:-1])])[:, None]
    return RowBatch(_cleaned(pa.concat_arrays(texts)), positions)


def _cleaned(texts: Any) -> Any:
    """What `clean` gives for each. Plain ASCII needs only trimming, which Arrow does."""
    texts = pc.utf8_trim_whitespace(texts)
    is_unusual = pc.invert(pc.ascii_is_printable(texts))
    unusual = texts.filter(is_unusual).to_pylist()
    cleaned = list(map(clean, unusual))
    return texts if cleaned == unusual else pc.replace_with_mask(texts, is_unusual, text_array(cleaned))


def text_array(texts: Iterable[str]) -> Any:
    """An Arrow array of strings. `pyarrow.array` would give the same, but it imports pandas."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.fromiter(accumulate(map(len, encoded), initial=0), np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def take(values: Any, positions: Ints) -> Any:
    """The items of an Arrow array at these positions, without importing pandas."""
    data = pa.py_buffer(np.ascontiguousarray(positions, np.int64))
    return values.take(pa.Array.from_buffers(pa.int64(), len(positions), [None, data]))
