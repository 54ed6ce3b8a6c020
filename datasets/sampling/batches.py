"""Rows as Arrow arrays, some thousands at a time."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from twinbench.core.table import clean
from twinbench.datasets import limits

Hashes: TypeAlias = NDArray[np.uint64]

_BATCH_CELLS = 2**17


class Batch(NamedTuple):
    """Some rows. Most columns repeat their values, and each value is cleaned and hashed once."""

    texts: Any  # an Arrow array of clean cells
    positions: NDArray[np.intp]  # in `texts`: (columns, rows)

    def row_sums(self, values: NDArray[Any]) -> Hashes:
        """From a number for each of `texts`, the sum for each row."""
        sums: Hashes = values.take(self.positions, mode="wrap").sum(0, np.uint64)
        return sums

    def rows(self, chosen: NDArray[np.intp]) -> Any:
        """As an Arrow array of lists."""
        cells = self.texts.take(int_array(self.positions.T[chosen]))
        return pa.ListArray.from_arrays(int_array(np.arange(len(chosen) + 1) * len(self.positions)), cells)


def batches(parts: Iterable[Any]) -> Iterator[Batch]:
    """From rows and Arrow tables of text, in their order. Short rows are padded within a batch."""
    repetitive = True  # until a long batch shows that finding the repeats doesn't pay
    for cells, width in _by_column(parts):
        if repetitive:
            encoded = cells.dictionary_encode()
            texts, positions = encoded.dictionary, np.from_dlpack(encoded.indices).astype(np.intp)
            repetitive = 2 * len(texts) < len(cells) or len(cells) < _BATCH_CELLS // 16
        else:
            texts, positions = cells, np.arange(len(cells))
        yield Batch(_cleaned(texts), positions.reshape(width, -1))


def _by_column(parts: Iterable[Any]) -> Iterator[tuple[Any, int]]:
    """Cells in one Arrow array, a column after another, with the number of columns."""
    rows: list[Sequence[str]] = []
    width = size = padding = 0
    for part in chain(parts, [None]):
        if is_row := isinstance(part, list | tuple):
            rows.append(part)
            width, size = max(width, len(part)), size + sum(map(len, part))
        if width and (not is_row or len(rows) * width > _BATCH_CELLS or size > 64 * _BATCH_CELLS):
            limits.check_limit(width, limits.MAX_COLUMNS, "columns")
            padding = max(padding + len(rows) * width - 100 * sum(map(len, rows)), 0)
            limits.check_limit(padding, limits.MAX_CELLS, "cells that only pad short rows")
            yield text_array(chain.from_iterable(zip_longest(*rows, fillvalue=""))), width
            rows, width, size = [], 0, 0
        if part is not None and not is_row and part.num_rows:
            chunks = [chunk for column in part.columns for chunk in column.chunks]
            yield pa.concat_arrays(chunks), part.num_columns


def text_array(texts: Iterable[str]) -> Any:
    """As `pyarrow.array` would give it, but that imports pandas."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def int_array(positions: NDArray[Any]) -> Any:
    """As `text_array`, for positions. It is flat."""
    return pa.Array.from_buffers(pa.int32(), positions.size, [None, pa.py_buffer(positions.astype(np.int32))])


def _cleaned(cells: Any) -> Any:
    codes = np.frombuffer(cells.buffers()[2], np.uint8)
    unusual = codes[codes.view(np.int8) < 0].tobytes().decode()
    composed = unicodedata.is_normalized("NFC", unusual) and not any(map(unicodedata.combining, set(unusual)))
    if not composed or ord("\r") in codes:
        return text_array(map(clean, cells.to_pylist()))
    return pc.utf8_trim_whitespace(cells) if unusual else pc.ascii_trim_whitespace(cells)
