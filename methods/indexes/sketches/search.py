"""Answering one query: by scoring every table, or only those that its terms and their neighbours lead to."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import find
from twinbench.methods.indexes.neighbours import UNSCORED, NeighbourGraph
from twinbench.methods.indexes.sketches.candidates import Effort, query_candidates
from twinbench.methods.indexes.sketches.linking import write_graph
from twinbench.methods.indexes.sketches.sketches import Sketches
from twinbench.methods.indexes.sketches.store import SketchStore, quantised
from twinbench.tasks.search.contract import Hits, Previous

_EFFORT = Effort(postings=50_000, shortlist=800, kept=140)
# An answer stands if, of its _CHECKED best hits, at least _FEWEST_FAVOURITES were early favourites.
_CHECKED, _FEWEST_FAVOURITES = 10, 8
_WIDENING = 6  # each further try takes this many times the effort
_LONGEST_SHORTLIST = 0.1  # of the lake; beyond it, scoring every table costs little more
_HOP = 8  # the neighbours of this many of the best candidates are scored too
_LEADERS = 6  # after expansion, so are the neighbours of the k best tables and of this many more


class SketchIndex:
    """The sketches of a lake and their neighbours, mapped from a folder."""

    def __init__(self, folder: Path) -> None:
        self.store, self.graph = SketchStore(folder), NeighbourGraph(folder)

    @classmethod
    def write(
        cls, folder: Path, batches: Iterable[Sketches], previous: Previous | None = None
    ) -> SketchIndex:
        """Index the sketches. With `previous`, the batches hold only those that it lacks."""
        write_graph(folder, SketchStore.write(folder, batches, previous), previous)
        return cls(folder)

    def search(self, query: Sketches, k: int, exact: bool, expand: bool) -> Hits:
        """The k best tables for one sketch. A small lake is always searched exactly.

        In a large one, an answer stands only if its best hits were early favourites among the candidates.
        Otherwise the postings that were read didn't tell the tables apart, as when all share one header, and
        better ones have probably been missed. The search then widens, in the end to every table.
        """
        query = quantised(query)
        if exact or self.store.is_small:
            return self._exactly(query, k, expand)
        wanted = max(k, _CHECKED)
        effort = Effort(_EFFORT.postings, _EFFORT.shortlist + 4 * wanted, _EFFORT.kept + wanted)
        while effort.shortlist <= _LONGEST_SHORTLIST * len(self.store):
            candidates = query_candidates(query, self.store, effort)
            if len(candidates.tables) >= wanted:
                positions, scores = self._among(candidates.tables, query, wanted, expand)
                if np.isin(positions[:_CHECKED], candidates.favourites).sum() >= _FEWEST_FAVOURITES:
                    return Hits(positions[:k], scores[:k])
            effort = effort.times(_WIDENING)
        return self._exactly(query, k, expand)

    def _exactly(self, query: Sketches, k: int, expand: bool) -> Hits:
        to_query = self.store.all_products(query) / _squared_length(query)
        if not expand:
            return Hits.best(to_query.clip(0, 1), k)
        to_context = self.store.all_products(self._context(np.arange(len(to_query)), to_query))
        return Hits.best(self.graph.all_scores(to_query, to_context), k)

    def _among(self, candidates: Ints, query: Sketches, k: int, expand: bool) -> Hits:
        """The best of the candidates, and of the neighbours of those that lead."""

        def similarities(sketch: Sketches, positions: Ints) -> Floats:
            return self.store.products(sketch, [positions])[0]

        length = _squared_length(query)
        to_query = similarities(query, candidates) / length
        nearest = Hits.best(to_query, _HOP, candidates).positions
        more = np.setdiff1d(self.graph.neighbours[nearest], candidates)
        positions = np.append(candidates, more)
        to_query = np.append(to_query, similarities(query, more) / length)
        if not expand:
            return Hits.best(to_query.clip(0, 1), k, positions)

        context = self._context(positions, to_query)
        to_context = similarities(context, positions)
        scores = self._expanded(positions, to_query, to_context)
        leaders = Hits.best(scores, k + _LEADERS, positions).positions
        more = np.setdiff1d(self.graph.neighbours[leaders][self.graph.links[leaders] > 0], positions)
        positions = np.append(positions, more)
        to_query = np.append(to_query, similarities(query, more) / length)
        to_context = np.append(to_context, similarities(context, more))
        return Hits.best(self._expanded(positions, to_query, to_context), k, positions)

    def _context(self, positions: Ints, to_query: Floats) -> Sketches:
        """The weighted sum of the query's neighbours."""
        neighbours, weights = self.graph.query_links(positions, to_query)
        return self.store[neighbours].blended(weights)

    def _expanded(self, positions: Ints, to_query: Floats, to_context: Floats) -> Floats:
        """The expanded scores of the tables that have been scored."""
        order, sums = np.argsort(positions), to_query + to_context
        rows = find(positions[order], self.graph.neighbours[positions])
        of_neighbours = np.where(rows < 0, UNSCORED * sums[:, None], sums[order][rows])
        return self.graph.scores(positions, to_query, to_context, of_neighbours)


def _squared_length(sketch: Sketches) -> float:
    """Rounding leaves a sketch a little off unit length, but its copy must score 1."""
    return float(sketch.sparse.data @ sketch.sparse.data + np.square(sketch.dense).sum())
