"""How alike two SQL skeletons are: the Jaccard index of their tokens as multisets, as in DAIL-SQL."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from twinbench.core.arrays import Floats


def occurrences(tokens: Iterable[str]) -> list[tuple[str, int]]:
    """Number each token's occurrences, such as the first and the second `and`, to make a multiset a set."""
    return [(token, nth) for token, count in Counter(tokens).items() for nth in range(count)]


def skeleton_vectors(skeletons: Sequence[str]) -> Floats:
    """A row of ones and zeros for each skeleton. The product of two rows counts the tokens they share."""
    columns: dict[tuple[str, int], int] = {}
    rows = [
        [columns.setdefault(one, len(columns)) for one in occurrences(each.split())] for each in skeletons
    ]
    vectors = np.zeros((len(rows), len(columns)), dtype=np.float32)
    for vector, filled in zip(vectors, rows, strict=True):
        vector[filled] = 1
    return vectors


def skeleton_similarities(first: Floats, second: Floats) -> Floats:
    """The similarity of each row of `first` to each row of `second`.

    Both must come from one call of `skeleton_vectors`. An empty skeleton has a similarity of 0 to any other.
    """
    shared = (first @ second.T).astype(float)
    similarities: Floats = shared / np.maximum(first.sum(axis=1)[:, None] + second.sum(axis=1) - shared, 1)
    return similarities
