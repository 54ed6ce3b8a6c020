"""A sketch: a sparse and a dense vector, of unit length together. Similarity is their inner product."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import offsets_of, owners_of, totals

SLOTS = 2**22  # the dimensions of the sparse vector
_PAIRS_AT_ONCE = 256


@dataclass(frozen=True)
class Sketches:
    """Several sketches, one a row."""

    sparse: scipy.sparse.csr_array  # (sketches, SLOTS): never negative, with at least one entry a row
    dense: Floats  # (sketches, dimensions)

    @classmethod
    def of(cls, lengths: Ints, slots: Ints, weights: Floats, dense: Floats) -> Sketches:
        """Build sketches from each one's number of entries, the entries of all, and the dense parts."""
        parts = weights, slots.astype(np.int32), offsets_of(lengths).astype(np.int32)
        return cls(scipy.sparse.csr_array(parts, (len(lengths), SLOTS)), dense)

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Ints | slice) -> Sketches:
        return Sketches(self.sparse[rows], self.dense[rows])

    def blended(self, shares: Floats) -> Sketches:
        """One sketch: the sum of these, each times its share."""
        slots, weights = totals(self.sparse.indices, self.sparse.data * shares[owners_of(self.sparse.indptr)])
        return Sketches.of(np.array([len(slots)]), slots, weights, (shares @ self.dense)[None])

    def products(self, sides: Ints) -> Floats:
        """The similarity of each pair of rows, given as (pairs, 2)."""
        products = np.zeros(len(sides))
        for start in range(0, len(sides), _PAIRS_AT_ONCE):
            batch = slice(start, start + _PAIRS_AT_ONCE)
            left, right = self[sides[batch, 0]], self[sides[batch, 1]]
            shared = (left.sparse * right.sparse).astype(np.float64)
            products[batch] = shared.sum(axis=1) + (left.dense * right.dense).sum(axis=1)
        return products
