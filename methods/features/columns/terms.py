"""Sparse vectors of weighted terms, and their inner products.

Two small tables are compared in microseconds here. Building a SciPy matrix for each pair would take longer.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.hashes import checksums
from twinbench.methods.features.runs import ranges

# A term that more of a table's columns hold tells none of them apart, and would make products slow.
_MOST_HOLDERS = 256


@dataclass(frozen=True)
class TermVectors:
    """A sparse vector for each item (a column or a word) in each view (such as its cells, or its 3-grams).

    The arrays have one entry for each term of each item, and are sorted by `keys`.

    Attributes:
        keys: The view's number in the upper 32 bits, and the term's hash in the lower.
        items: The item that holds the term.
        weights: The term's weight in that item.
        shape: The numbers of views and of items.
    """

    keys: Ints
    items: Ints
    weights: Floats
    shape: tuple[int, int]

    @classmethod
    def of(cls, views: Sequence[Sequence[Mapping[str, float]]]) -> TermVectors:
        """Build the vectors from the terms and weights of each item, view by view."""
        shape = len(views), len(views[0])
        vectors = list(chain.from_iterable(views))
        terms = list(chain.from_iterable(vectors))
        view, items = np.divmod(np.repeat(np.arange(len(vectors)), list(map(len, vectors))), shape[1])
        keys = view << 32 | np.fromiter(checksums(terms), np.int64, len(terms))
        weights = np.fromiter(chain.from_iterable(each.values() for each in vectors), np.float32, len(terms))
        order = np.argsort(keys)
        return cls(keys[order], items[order].astype(np.int32), weights[order], shape)

    def weighted_by_idf(self) -> TermVectors:
        """Lower the weights of terms that many items hold. A term of one item alone keeps its weight."""
        _, counts = np.unique(self.keys, return_counts=True)
        holders = np.repeat(counts, counts)
        kept = holders <= _MOST_HOLDERS
        weights = self.weights * idf(holders, self.shape[1])
        return TermVectors(self.keys[kept], self.items[kept], weights[kept].astype(np.float32), self.shape)

    def as_one_view(self, roles: Sequence[int]) -> TermVectors:
        """Merge the views, each of which has a role from 0 to 3. Equal terms match only in the same role."""
        keys = (self.keys & 0xFFFF_FFFC) | np.array(roles)[self.keys >> 32]
        order = np.argsort(keys)
        return TermVectors(keys[order], self.items[order], self.weights[order], (1, self.shape[1]))

    def squared_lengths(self) -> Floats:
        """The squared length of each vector, (views, items)."""
        vector = (self.keys >> 32) * self.shape[1] + self.items
        squares = np.bincount(vector, self.weights**2, self.shape[0] * self.shape[1])
        return squares.reshape(self.shape).astype(np.float32)

    def products(self, other: TermVectors, rows: slice) -> Floats:
        """Inner products of the items in `rows` with all of the other's: (views, ours, theirs)."""
        start, stop = rows.start, rows.stop
        keys, items, weights = self.keys, self.items, self.weights
        if stop - start < self.shape[1]:
            chosen = (items >= start) & (items < stop)
            keys, items, weights = keys[chosen], items[chosen] - start, weights[chosen]

        # Join the two lists on their keys: each of our entries meets a run of theirs.
        first = other.keys.searchsorted(keys, "left")
        counts = other.keys.searchsorted(keys, "right") - first
        ours = np.arange(len(keys)).repeat(counts)
        theirs = ranges(first, counts)

        views, height, width = self.shape[0], stop - start, other.shape[1]
        cells = ((keys[ours] >> 32) * height + items[ours]) * width + other.items[theirs]
        sums = np.bincount(cells, weights[ours] * other.weights[theirs], views * height * width)
        return sums.reshape(views, height, width).astype(np.float32)


def idf(holders: Ints, items: int) -> Floats:
    """The idf of terms that `holders` of the items hold: 1 for a single holder, and less for more."""
    # As if there were more items: two columns of three may well share a word by chance.
    smoothed = items + 10
    return np.asarray(np.log(smoothed / holders) / np.log(smoothed))
