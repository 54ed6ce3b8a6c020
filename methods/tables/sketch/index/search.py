"""Answering one query: by scoring every table, or only those that its terms and their neighbours lead to."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.tables.sketch.index.graph import NEIGHBOURS, Graph, candidates, expanded, link_weights
from twinbench.methods.tables.sketch.index.postings import MOST_FOR_EXACT, Postings
from twinbench.methods.tables.sketch.index.store import Store
from twinbench.methods.tables.sketch.sketches import Sketches
from twinbench.tasks.search.contract import Hits

_COPY = 0.995  # a table this similar to the query is the query, not a neighbour
_SLOTS, _DEPTH = 64, 256
# Beyond k: tables that are scored in full, and those of them whose neighbours are scored too.
_CANDIDATES, _FINALISTS = 96, 20


class Lake:
    """An index that is open for queries."""

    def __init__(self, folder: Path) -> None:
        self.store, self.postings, self.graph = Store(folder), Postings(folder), Graph(folder)

    def search(self, query: Sketches, k: int, exact: bool, expand: bool) -> Hits:
        """The k best tables for one sketch. A small lake is always searched exactly."""
        exact = exact or len(self.store) <= MOST_FOR_EXACT
        if exact:
            positions, products = np.arange(len(self.store)), self._all_products(query)
        else:
            positions, products = self._candidates(query, k + _CANDIDATES)
        # Rounding leaves a sketch a little off unit length.
        similarities = products / (query.weights @ query.weights + np.square(query.vectors).sum())
        if not (expand and len(positions)):
            return Hits.best(similarities.clip(0, 1), k, positions)

        context = self._context(positions, similarities)
        if exact:
            to_context = self._all_products(context)
            from_neighbours = (similarities + to_context)[self.graph.neighbours]
        else:
            to_context = self.store.products(context, positions)
            kept = Hits.best(similarities + to_context, k + _FINALISTS).positions
            from_neighbours = self._of_neighbours(query, context, positions, similarities + to_context, kept)
            positions, similarities, to_context = positions[kept], similarities[kept], to_context[kept]
        support = to_context + (self.graph.links[positions] * from_neighbours).sum(axis=1)
        scores = expanded(similarities, support, self.graph.hubness[positions], len(self.store))
        return Hits.best(scores, k, positions)

    def _all_products(self, query: Sketches) -> Floats:
        if len(self.store) > MOST_FOR_EXACT:
            return np.concatenate([self.store.products(query, batch) for batch in self.store.batches()])
        dense: Floats = self.store.vectors @ query.vectors[0]
        return dense + self.postings.sparse_products(query, len(self.store))

    def _candidates(self, query: Sketches, count: int) -> tuple[Ints, Floats]:
        """Tables that share telling terms with the query, the neighbours of the best, and their products."""
        (found,) = candidates(query, self.postings, _SLOTS, _DEPTH, count)
        products = self.store.products(query, found)
        best = Hits.best(products, NEIGHBOURS // 2, found).positions
        more = np.setdiff1d(self.graph.neighbours[best], found)
        return np.concatenate([found, more]), np.concatenate([products, self.store.products(query, more)])

    def _context(self, positions: Ints, similarities: Floats) -> Sketches:
        """The weighted sum of the query's neighbours."""
        nearest = Hits.best(np.where(similarities < _COPY, similarities.clip(0), 0), NEIGHBOURS, positions)
        padded = np.zeros((2, NEIGHBOURS), np.float32)
        padded[:, : len(nearest.scores)] = nearest.scores, self.graph.hubness[nearest.positions]
        weights = link_weights(*padded)
        linked = np.flatnonzero(weights)
        return self.store.take(nearest.positions[linked]).blended(weights[linked])

    def _of_neighbours(
        self, query: Sketches, context: Sketches, scored: Ints, sums: Floats, kept: Ints
    ) -> Floats:
        """The products of query and context with each neighbour of `scored[kept]`. `sums` are of `scored`."""
        neighbours, linked = self.graph.neighbours[scored[kept]], self.graph.links[scored[kept]] > 0
        more = np.setdiff1d(neighbours[linked], scored)
        known = np.concatenate([scored, more])
        sums = np.concatenate([sums, self.store.products(query, more) + self.store.products(context, more)])
        order = np.argsort(known)
        # An unlinked neighbour gets some other table's sum, which its weight of 0 then cancels.
        products: Floats = sums[order[np.searchsorted(known, neighbours, sorter=order) % len(known)]]
        return products
