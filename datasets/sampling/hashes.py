"""Hashes of cells and rows. Indexes hold their sums, so they are the same in every release."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from twinbench.datasets.sampling.batches import Hashes, batches, int_array

_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_ODD, _LOWER_CASE = np.uint64(0x9E3779B97F4A7C15), np.uint64(0x2020202020202020)
_MISSING = np.array([b"na", b"n/a", b"nan", b"null", b"none"], "S8").view("<u8")


def row_hashes(rows: Iterable[Sequence[str]]) -> Hashes:
    """What rows are sampled by. A sample holds a row for every hash of the whole table up to its largest.

    The order of cells, missing values (empty, NA, NaN, null...), the case of ASCII letters, the zeros that
    end a decimal, and midnight after a date make no difference.
    """
    sums = [batch.row_sums(cell_hashes(batch.texts)) for batch in batches(rows)]
    return np.concatenate([np.zeros(0, np.uint64), *sums])


def cell_hashes(cells: Any, *, exact: bool = False) -> Hashes:
    """Of each cell, eight bytes at a time, straight from Arrow's buffers. An empty cell gives 0."""
    edges = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1).astype(np.intp)
    starts, lengths = edges[:-1], np.diff(edges)
    data = b"".join([cells.buffers()[2], bytes(8)])
    words_at = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))

    def words(positions: NDArray[np.intp], sizes: NDArray[np.intp]) -> Hashes:
        found: Hashes = words_at[positions] | (0 if exact else _LOWER_CASE)
        return found & _FIRST_BYTES.take(sizes, mode="clip")

    if not exact and len(zeros := np.flatnonzero(np.frombuffer(data, np.uint8)[edges[1:] - 1] == ord("0"))):
        ending = cells.take(int_array(zeros))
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
        hashes[long] += np.add.reduceat(mixed(rest + steps.astype(np.uint64) * _ODD), firsts)
    return mixed(hashes)


def mixed(values: Hashes) -> Hashes:
    """So that each bit depends on all. It overwrites `values`."""
    for _ in range(2):
        values *= _ODD
        values ^= values >> np.uint64(32)
    return values
