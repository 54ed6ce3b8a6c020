"""The highest scores. Ties go to the lowest position, so that no answer depends on the machine."""

from itertools import pairwise

import numpy as np

from twinbench.core.arrays import Floats, Ints, near_top, top_k

__all__ = ["near_top", "top_k", "top_k_of_rows"]


def top_k_of_rows(offsets: Ints, values: Floats, k: int) -> Ints:
    """The entries, ascending, that are among the k highest of their row of a sparse matrix.

    `offsets` and `values` are the matrix's `indptr` and `data`.
    """
    kept = np.repeat(np.diff(offsets) <= k, np.diff(offsets))
    for start, end in pairwise(offsets.tolist()):
        if end - start > k:
            kept[start + top_k(values[start:end], k)] = True
    return np.flatnonzero(kept)
