"""Answering one query: by scoring every table, or only those that its terms and their neighbours lead to."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import find
from twinbench.methods.indexes.sketches.candidates import Effort, candidates
from twinbench.methods.indexes.sketches.graph import NEIGHBOURS, Graph, expanded, link_weights
from twinbench.methods.indexes.sketches.postings import MOST_FOR_EXACT, Postings
from twinbench.methods.indexes.sketches.sketches import Sketches
from twinbench.methods.indexes.sketches.store import Store
from twinbench.tasks.search.contract import Hits

_COPY = 0.995  # a table this similar to the query is the query, not a neighbour
_EFFORT = Effort(slots=48, depth=1024, shortlist=800, kept=140)
_HOP = 8  # of the best candidates have their neighbours scored at once
# Then, this many times, so do the k best by their scores so far and a few more.
_ROUNDS, _LEADERS = 1, 6
_UNSCORED = 0.9  # until a neighbour is scored, it is taken to be this near, beside its table


class Lake:
    """An index that is open for queries."""

    def __init__(self, folder: Path) -> None:
        self.store, self.postings, self.graph = Store(folder), Postings(folder), Graph(folder)

    def search(self, query: Sketches, k: int, exact: bool, expand: bool) -> Hits:
        """The k best tables for one sketch. A small lake is always searched exactly."""
        # Rounding leaves a sketch a little off unit length, but its copy must score 1.
        query = query.scaled(1 / (query.weights @ query.weights + np.square(query.vectors).sum()))
        if exact or len(self.store) <= MOST_FOR_EXACT:
            return self._exactly(query, k, expand)
        return self._approximately(query, k, expand)

    def _exactly(self, query: Sketches, k: int, expand: bool) -> Hits:
        similarities = self._all_products(query)
        if not expand:
            return Hits.best(similarities.clip(0, 1), k)
        positions = np.arange(len(self.store))
        to_context = self._all_products(self._context(positions, similarities))
        around = (similarities + to_context)[self.graph.neighbours]
        return Hits.best(self._scores(positions, similarities, to_context, around), k)

    def _approximately(self, query: Sketches, k: int, expand: bool) -> Hits:
        """Tables that share telling terms with the query, then the neighbours of those that lead."""
        effort = _EFFORT._replace(shortlist=_EFFORT.shortlist + 4 * k, kept=_EFFORT.kept + k)
        (found,) = candidates(query, self.store, self.postings, effort)
        block = self.store.block(found)
        products = block.products(query)
        more = np.setdiff1d(self.graph.neighbours[Hits.best(products, _HOP, found).positions], found)
        further = self.store.block(more)
        positions, similarities = np.append(found, more), np.append(products, further.products(query))
        if not (expand and len(positions)):
            return Hits.best(similarities.clip(0, 1), k, positions)

        context = self._context(positions, similarities)
        to_context = np.append(block.products(context), further.products(context))
        for rounds_left in reversed(range(_ROUNDS + 1)):
            order = np.argsort(positions)
            positions, similarities, to_context = positions[order], similarities[order], to_context[order]
            neighbours, sums = self.graph.neighbours[positions], similarities + to_context
            rows = find(positions, neighbours.ravel()).reshape(neighbours.shape)
            scores = self._scores(
                positions, similarities, to_context, np.where(rows < 0, _UNSCORED * sums[:, None], sums[rows])
            )
            leaders = Hits.best(scores, k + _LEADERS).positions
            more = np.unique(
                neighbours[leaders][(rows[leaders] < 0) & (self.graph.links[positions[leaders]] > 0)]
            )
            if not (rounds_left and len(more)):
                break
            block = self.store.block(more)
            positions, similarities = (
                np.append(positions, more),
                np.append(similarities, block.products(query)),
            )
            to_context = np.append(to_context, block.products(context))
        return Hits.best(scores, k, positions)

    def _all_products(self, query: Sketches) -> Floats:
        if len(self.store) > MOST_FOR_EXACT:
            return np.concatenate([self.store.block(batch).products(query) for batch in self.store.batches()])
        dense: Floats = self.store.vectors @ query.vectors[0]
        return dense + self.postings.sparse_products(query, len(self.store))

    def _context(self, positions: Ints, similarities: Floats) -> Sketches:
        """The weighted sum of the query's neighbours."""
        nearest = Hits.best(np.where(similarities < _COPY, similarities.clip(0), 0), NEIGHBOURS, positions)
        padded = np.zeros((2, NEIGHBOURS), np.float32)
        padded[:, : len(nearest.scores)] = nearest.scores, self.graph.hubness[nearest.positions]
        weights = link_weights(*padded)
        linked = np.flatnonzero(weights)
        return self.store.take(nearest.positions[linked]).blended(weights[linked])

    def _scores(self, positions: Ints, similarities: Floats, to_context: Floats, around: Floats) -> Floats:
        """`around` is the similarity of each table's neighbours to the query, plus that to its context."""
        support = to_context + (self.graph.links[positions] * around).sum(axis=1)
        return expanded(similarities, support, self.graph.hubness[positions], len(self.store))
