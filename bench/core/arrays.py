"""The array types that the contracts use, and the operations that every task needs of them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def unit_rows(vectors: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def top_k(scores: Floats | Ints, k: int) -> Ints:
    """The positions of the k highest scores, the highest first. A tie goes to the lowest position."""
    best = near_top(scores, k)
    return best[np.argsort(-scores[best].astype(np.float64), kind="stable")[:k]]


def near_top(scores: Floats | Ints, k: int, slack: float = 0) -> Ints:
    """The positions, ascending, whose score is one of the k highest, or within `slack` of them."""
    if len(scores) <= k or k == 0:
        return np.arange(min(len(scores), k))
    if len(scores) < 400 * k:
        return np.flatnonzero(scores >= np.partition(scores, -k)[-k] - slack)
    # The k-th highest of a sample is a floor, and finding it costs far less than a partition of them all.
    sample = scores[:: len(scores) // (200 * k)]
    above = np.flatnonzero(scores >= np.partition(sample, -k)[-k] - slack)
    near: Ints = above[scores[above] >= np.partition(scores[above], -k)[-k] - slack]
    return near
