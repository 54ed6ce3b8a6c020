"""A sample of a table's rows that depends on neither their order, the columns' order nor the file's format.

Rows with the smallest hashes are kept (a bottom-k sample), so two tables keep the same of the rows that
they share. Python strings are made only for rows that are kept. Nothing here lets Arrow import pandas.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from twinbench.datasets.readers import limits
from twinbench.datasets.readers.cells import clean
from twinbench.datasets.readers.limits import Cap

Hashes: TypeAlias = NDArray[np.uint64]

LARGE_SAMPLE_ROWS = 10_000  # of a table that was wanted whole, but is too large
_BATCH_CELLS = 2**17
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_ODD, _LOWER_CASE = np.uint64(0x9E3779B97F4A7C15), np.uint64(0x2020202020202020)
_MISSING = np.array([b"na", b"n/a", b"nan", b"null", b"none"], "S8").view("<u8")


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
        cells = self.texts.take(_array(self.positions.T[chosen]))
        return pa.ListArray.from_arrays(_array(np.arange(len(chosen) + 1) * len(self.positions)), cells)


def row_hashes(rows: Iterable[Sequence[str]]) -> Hashes:
    """What rows are sampled by. A sample holds a row for every hash of the whole table up to its largest.

    The order of cells, missing values (empty, NA, NaN, null...), the case of ASCII letters, the zeros that
    end a decimal, and midnight after a date make no difference.
    """
    sums = [batch.row_sums(_hashes(batch.texts)) for batch in _batches(rows)]
    return np.concatenate([np.zeros(0, np.uint64), *sums])


def sample_rows(parts: Iterable[Any], cap: Cap) -> tuple[list[tuple[str, ...]], int | None, int | None]:
    """The rows to keep of clean rows and Arrow tables. If that isn't all, also their count and checksum."""
    held = []  # Arrow lists of cells
    keys = np.zeros((2, 0), np.uint64)  # the hash and the bytes of each
    ceiling, total, checksum, widest, size, whole = 2**64 - 1, 0, 0, 1, 0, True
    for batch in _batches(parts):
        hashes = batch.row_sums(_hashes(batch.texts))
        sizes = batch.row_sums(np.from_dlpack(pc.binary_length(batch.texts)).astype(np.uint64))
        total, size = total + int(np.count_nonzero(sizes)), size + int(sizes.sum())
        checksum, widest = (checksum + int(hashes.sum())) % 2**64, max(widest, len(batch.positions))
        fitting = max(limits.MAX_CELLS // widest, 1)
        whole = total <= min(cap.max_rows or total, fitting) and size <= limits.MAX_CHARACTERS
        most = min(cap.max_rows or LARGE_SAMPLE_ROWS, fitting)
        wanted = (sizes > 0) & (hashes <= ceiling) & (cap.only is None or np.isin(hashes, cap.only))
        if not whole:
            known = np.sort(np.concatenate([keys[0], hashes[wanted]]))
            distinct = known[1:][known[1:] != known[:-1]]
            wanted &= hashes <= (ceiling := int(distinct[most]) if len(distinct) > most else ceiling)
        rows = np.flatnonzero(wanted)
        held.append(batch.rows(rows))
        keys = np.hstack([keys, [hashes[rows], sizes[rows]]])
        if not whole and (keys.shape[1] > 2 * most or keys[1].sum() > 1.5 * limits.MAX_CHARACTERS):
            kept = _best(every := pa.concat_arrays(held), keys, most)
            lost = keys[0, keys[0] > keys[0, kept].max()] if len(kept) else keys[0]
            held, keys = [every.take(_array(kept))], keys[:, kept]
            ceiling = int(lost.min()) - 1 if len(lost) else ceiling
    if not held or (whole and keys.shape[1] == total):
        return [row for rows in held for row in _tuples(rows)], None, None
    kept = _best(every := pa.concat_arrays(held), keys, total if whole else most)
    return _tuples(every.take(_array(kept))), total, checksum


def _tuples(rows: Any) -> list[tuple[str, ...]]:
    """Equal cells share one string."""
    encoded = rows.values.dictionary_encode()
    texts = np.array(encoded.dictionary.to_pylist(), object)
    cells = tuple(texts[np.from_dlpack(encoded.indices)].tolist())
    return [cells[start:end] for start, end in pairwise(rows.offsets.to_pylist())]


def _best(rows: Any, keys: Hashes, most: int) -> NDArray[np.intp]:
    """One row for each hash, then other distinct rows, then copies: repeats mustn't fill the sample."""
    order = np.argsort(keys[0])
    hashes, exact = keys[0, order], np.zeros(len(order), np.uint64)
    if len(tied := np.flatnonzero((hashes == np.roll(hashes, 1)) | (hashes == np.roll(hashes, -1)))):
        edges = np.from_dlpack((alike := rows.take(_array(order[tied]))).offsets).astype(np.intp)
        columns = (np.arange(edges[-1]) - np.repeat(edges[:-1], np.diff(edges))).astype(np.uint64)
        cells = _mixed(_hashes(alike.values, exact=True) * (2 * columns + 1))
        exact[tied] = np.add.reduceat(cells, edges[:-1])
        order, exact = order[by_both := np.lexsort((exact, hashes))], exact[by_both]
    distinct = np.cumsum((hashes != np.roll(hashes, 1)) | (exact != np.roll(exact, 1)))
    copies = np.arange(len(order)) - np.searchsorted(distinct, distinct)
    order = order[np.lexsort((distinct - distinct[np.searchsorted(hashes, hashes)], copies))][:most]
    return order[np.cumsum(keys[1, order]) <= limits.MAX_CHARACTERS]


def _batches(parts: Iterable[Any]) -> Iterator[Batch]:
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


def _array(positions: NDArray[Any]) -> Any:
    return pa.Array.from_buffers(pa.int32(), positions.size, [None, pa.py_buffer(positions.astype(np.int32))])


def _cleaned(cells: Any) -> Any:
    codes = np.frombuffer(cells.buffers()[2], np.uint8)
    unusual = codes[codes.view(np.int8) < 0].tobytes().decode()
    composed = unicodedata.is_normalized("NFC", unusual) and not any(map(unicodedata.combining, set(unusual)))
    if not composed or ord("\r") in codes:
        return text_array(map(clean, cells.to_pylist()))
    return pc.utf8_trim_whitespace(cells) if unusual else pc.ascii_trim_whitespace(cells)


def _hashes(cells: Any, *, exact: bool = False) -> Hashes:
    """Of each cell, eight bytes at a time, straight from Arrow's buffers. An empty cell gives 0."""
    edges = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1).astype(np.intp)
    starts, lengths = edges[:-1], np.diff(edges)
    data = b"".join([cells.buffers()[2], bytes(8)])
    words_at = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))

    def words(positions: NDArray[np.intp], sizes: NDArray[np.intp]) -> Hashes:
        found: Hashes = words_at[positions] | (0 if exact else _LOWER_CASE)
        return found & _FIRST_BYTES.take(sizes, mode="clip")

    if not exact and len(zeros := np.flatnonzero(np.frombuffer(data, np.uint8)[edges[1:] - 1] == ord("0"))):
        ending = cells.take(_array(zeros))
        shortest = np.from_dlpack(pc.binary_length(pc.ascii_rtrim(pc.ascii_rtrim(ending, "0"), ".")))
        lengths[zeros] = np.where(
            np.from_dlpack(pc.find_substring(ending, ".")) > 0, shortest, lengths[zeros]
        )
        times = zeros[lengths[zeros] == len("2020-01-02 00:00:00")]
        lengths[times[words_at[starts[times] + 11] == int.from_bytes(b"00:00:00", "little")]] = 10
    hashes = words(starts, lengths)
    if not exact and len(short := np.flatnonzero(hashes.astype(np.uint8) == ord("n"))):
        hashes[short[(hashes[short] == _MISSING[:, None]).any(0)]] = 0
    if len(long := np.flatnonzero(lengths > 8)):
        counts = (lengths[long] - 1) >> 3
        firsts = np.cumsum(counts) - counts
        steps = 8 * (np.arange(1, firsts[-1] + counts[-1] + 1) - np.repeat(firsts, counts))
        rest = words(np.repeat(starts[long], counts) + steps, np.repeat(lengths[long], counts) - steps)
        hashes[long] += np.add.reduceat(_mixed(rest + steps.astype(np.uint64) * _ODD), firsts)
    return _mixed(hashes)


def _mixed(values: Hashes) -> Hashes:
    for _ in range(2):
        values *= _ODD
        values ^= values >> np.uint64(32)
    return values
