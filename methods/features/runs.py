"""Flat arrays that hold a run of entries for each row, as a sparse matrix does, without importing SciPy."""

import numpy as np

from twinbench.core.arrays import Floats, Ints


def offsets_of(lengths: Ints) -> Ints:
    """Where each run starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners_of(offsets: Ints) -> Ints:
    """The run that each entry is in."""
    return np.repeat(np.arange(len(offsets) - 1), offsets[1:] - offsets[:-1])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The concatenation of `arange(start, start + length)` for each pair."""
    offsets = offsets_of(lengths)
    positions: Ints = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return positions


def firsts_of(ordered: Ints) -> Ints:
    """Where each run of equal values starts."""
    new = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=new[1:])
    return np.flatnonzero(new)


def totals(keys: Ints, values: Floats) -> tuple[Ints, Floats]:
    """The distinct keys, rising, and the sum of each one's values, to 4 digits.

    Keys are below 2**43 and values aren't negative, so both fit in one integer: sorting those is several
    times faster than an argsort, and the sums don't depend on the order of the input.
    """
    packed = np.sort(keys.astype(np.int64, copy=False) << 20 | values.astype(np.float32).view(np.int32) >> 11)
    ordered = packed >> 20
    firsts = firsts_of(ordered)
    summands = ((packed & 0xFFFFF).astype(np.int32) << 11).view(np.float32)
    return ordered[firsts], np.add.reduceat(summands, firsts)


def largest(offsets: Ints, values: Floats, count: int) -> Ints:
    """The positions of each run's `count` largest values, which aren't negative, run by run."""
    lengths = offsets[1:] - offsets[:-1]
    position_bits, owner_bits = len(values).bit_length(), len(lengths).bit_length()
    value_bits = min(31, 63 - position_bits - owner_bits)
    falling = (0x7FFFFFFF - values.astype(np.float32, copy=False).view(np.int32)) >> (31 - value_bits)
    packed = np.sort((owners_of(offsets) << value_bits | falling) << position_bits | np.arange(len(values)))
    positions: Ints = packed[ranges(offsets[:-1], np.minimum(lengths, count))] & (1 << position_bits) - 1
    return positions


def highest(values: Floats, count: int) -> Ints:
    """The positions of the `count` highest values, in no order."""
    return np.argpartition(-values, count)[:count] if count < len(values) else np.arange(len(values))


def find(ordered: Ints, keys: Ints) -> Ints:
    """Each key's position in `ordered`, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    positions = np.minimum(np.searchsorted(ordered, keys.astype(ordered.dtype)), len(ordered) - 1)
    return np.where(ordered[positions] == keys, positions, -1)
