"""Operations on flat arrays that hold runs of entries, such as the words of many texts."""

import numpy as np

from twinbench.core.arrays import Floats, Ints

_SIGNIFICANT_BITS = 13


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
    """The distinct keys, ascending, and the sum of each one's values, which aren't negative.

    Values are cut to _SIGNIFICANT_BITS first. Their sums are then exact, and so the same in any order.
    """
    fractions, exponents = np.frexp(values.astype(np.float32, copy=False))
    summands = np.ldexp(np.floor(fractions * 2**_SIGNIFICANT_BITS), exponents - _SIGNIFICANT_BITS)
    distinct, groups = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(groups, summands).astype(np.float32)


def group_means(matrix: Floats | Ints, rows: Ints, counts: Ints) -> Floats:
    """The float32 mean of each run of `counts` entries of `matrix[rows]`. An empty run gives zeros."""
    means = np.zeros((len(counts), matrix.shape[1]), np.float32)
    starts, shares = counts.cumsum() - counts, (1 / np.maximum(counts, 1)).astype(np.float32)
    for offset in range(counts.max(initial=0)):
        groups = np.flatnonzero(counts > offset)
        means[groups] += matrix[rows[starts[groups] + offset]] * shares[groups, None]
    return means


def find(ordered: Ints, keys: Ints) -> Ints:
    """Each key's position in `ordered`, or -1."""
    if not len(ordered):
        return np.full(keys.shape, -1)
    positions = np.minimum(np.searchsorted(ordered, keys.astype(ordered.dtype)), len(ordered) - 1)
    return np.where(ordered[positions] == keys, positions, -1)
