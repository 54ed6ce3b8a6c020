"""A sketch: a sparse and a dense vector, of unit length together. Similarity is their inner product."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import find, offsets_of, owners_of, ranges, totals

SLOT_BITS = 22  # of the sparse vector's dimensions
SLOT_MASK = 2**SLOT_BITS - 1
_PAIRS_AT_ONCE = 256


@dataclass(frozen=True)
class Sketches:
    """Sketch `i` has the slots from `offsets[i]` to `offsets[i + 1]`, at least one, rising."""

    offsets: Ints
    slots: Ints
    weights: Floats  # of each slot; never negative
    vectors: Floats  # (sketches, dimensions)

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: Ints) -> Sketches:
        """The sketches at `rows`."""
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        entries = ranges(self.offsets[rows], lengths)
        return Sketches(offsets_of(lengths), self.slots[entries], self.weights[entries], self.vectors[rows])

    def __getitem__(self, row: int) -> Sketches:
        start, end = self.offsets[row : row + 2]
        entries, offsets = slice(start, end), np.array([0, end - start])
        return Sketches(offsets, self.slots[entries], self.weights[entries], self.vectors[row : row + 1])

    def scaled(self, factor: float) -> Sketches:
        """Every sketch times `factor`."""
        return Sketches(self.offsets, self.slots, self.weights * factor, self.vectors * factor)

    def blended(self, shares: Floats) -> Sketches:
        """One sketch: the sum of these, each times its share."""
        slots, weights = totals(self.slots, self.weights * shares[owners_of(self.offsets)])
        return Sketches(np.array([0, len(slots)]), slots, weights, (shares @ self.vectors)[None])

    def products(self, sides: Ints) -> Floats:
        """The similarity of each pair of rows, given as (pairs, 2)."""
        products = np.zeros(len(sides))
        for start in range(0, len(sides), _PAIRS_AT_ONCE):
            left, right = map(self.take, sides[start : start + _PAIRS_AT_ONCE].T)
            pairs = owners_of(left.offsets)
            found = find(owners_of(right.offsets) << SLOT_BITS | right.slots, pairs << SLOT_BITS | left.slots)
            shared = np.flatnonzero(found >= 0)
            sparse = np.bincount(
                pairs[shared], left.weights[shared] * right.weights[found[shared]], len(left)
            )
            products[start : start + len(left)] = sparse + (left.vectors * right.vectors).sum(axis=1)
        return products
