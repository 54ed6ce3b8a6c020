"""A sample of a table's rows that depends on neither their order, the columns' order nor the file's format.

Rows with the smallest hashes are kept (a bottom-k sample), so two tables keep the same of the rows that
they share. No function here makes a Python string for a row that isn't kept, or lets Arrow import pandas.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Hashes: TypeAlias = NDArray[np.uint64]
Columns: TypeAlias = list[Any]  # Arrow arrays of text without nulls, equally long

_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_LOWER_CASE = np.uint64(0x2020202020202020)


def row_hashes(rows: Iterable[Sequence[str]]) -> Hashes:
    """What rows are sampled by. A sample holds a row for every hash of the whole table up to its largest.

    The order of cells, missing values (empty, NA, NaN, null...), outer space, the case of ASCII letters and
    the zeros that end a decimal make no difference.
    """
    return _row_hashes(text_columns(rows))


def text_columns(rows: Iterable[Sequence[str]]) -> Columns:
    """Equally long rows, as Arrow's columns."""
    columns = []
    for cells in zip(*rows, strict=True):
        encoded = [cell.encode(errors="replace") for cell in cells]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
        columns.append(pa.StringArray.from_buffers(len(cells), *buffers))
    return columns


def _row_hashes(columns: Columns) -> Hashes:
    total = np.zeros(len(columns[0]) if columns else 0, np.uint64)
    for column in columns:
        hashes = _cell_hashes(_plain(column), _LOWER_CASE)
        for missing in _MISSING:
            hashes[hashes == missing] = 0
        total += hashes
    return total


def _plain(column: Any) -> Any:
    column = pc.ascii_trim_whitespace(column)
    if b"." not in bytes(column.buffers()[2] or b""):
        return column
    shortest = pc.ascii_rtrim(pc.ascii_rtrim(column, "0"), ".")
    return pc.if_else(pc.match_substring(column, "."), shortest, column)


def _cell_hashes(column: Any, ignored_bits: np.uint64) -> Hashes:
    """Eight bytes at a time, straight from Arrow's buffers. An empty cell gives 0."""
    _, offsets, data = column.buffers()
    edges = np.frombuffer(offsets, np.int32, len(column) + 1, 4 * column.offset).astype(np.intp)
    starts, lengths = edges[:-1], np.diff(edges)
    padded = bytes(data or b"") + bytes(8)
    words_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))

    def words(positions: NDArray[np.intp], sizes: NDArray[np.intp]) -> Hashes:
        return (words_at[positions] | ignored_bits) & _FIRST_BYTES.take(sizes, mode="clip")

    hashes = _mixed(words(starts, lengths))
    if len(long := np.flatnonzero(lengths > 8)):
        counts = (lengths[long] - 1) >> 3
        firsts = np.cumsum(counts) - counts
        steps = 8 * (np.arange(1, firsts[-1] + counts[-1] + 1) - np.repeat(firsts, counts))
        rest = words(np.repeat(starts[long], counts) + steps, np.repeat(lengths[long], counts) - steps)
        hashes[long] += np.add.reduceat(_mixed(rest + steps.view(np.uint64) * _ODD), firsts)
    return _mixed(hashes)


def _mixed(values: Hashes) -> Hashes:
    """In place."""
    for _ in range(2):
        values *= _ODD
        values ^= values >> np.uint64(32)
    return values


_MISSING = _cell_hashes(*text_columns([["na"], ["n/a"], ["nan"], ["null"], ["none"]]), _LOWER_CASE)
