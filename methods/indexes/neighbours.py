"""Expansion by neighbours: a table's score rises if its neighbours are near the query or the query's.

A hub, which is near to many tables, says little by being near to one more. So a table's similarities are
raised to an exponent that grows with the mean similarity of its neighbours: 0 and 1 stay, and all else falls.

It works on any similarities from 0 to 1.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.sequences import position_batches
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.top_k import top_k
from twinbench.tasks.search.contract import Hits

NEIGHBOURS = 16  # the number that are stored for each table
# A table that wasn't scored is given this share of the similarity of a comparable table that was.
UNSCORED = 0.9
_LINKS = 10  # the most neighbours of a table that count towards its score
_NEAR = 0.2  # a neighbour that is less similar counts for less
COPY = 0.995  # a table this similar to the query is the query, not a neighbour
_NEAR_COPY = 0.8  # a table this similar to the query never ranks below a less similar one
_SLIGHTLY = 1e-6
_GRID = np.linspace(0, 1, 257)
_TABLES_AT_ONCE = 2**14


class NeighbourGraph:
    """Each table's nearest neighbours, mapped from a folder.

    Attributes:
        neighbours: Their positions, (tables, NEIGHBOURS), the nearest first. A table that has too few lists
            itself for the rest.
        similarities: The table's similarity to each neighbour, or 0 where it lists itself.
        links: How much each neighbour counts.
        hubness: Each table's mean similarity to its neighbours, less the mean of that over all tables.
    """

    def __init__(self, folder: Path) -> None:
        arrays = ArrayStore(folder)
        self.neighbours: Ints = arrays["neighbours"]
        self.similarities: Floats = arrays["similarities"]
        self.links: Floats = arrays["links"]
        self.hubness: Floats = arrays["hubness"]

    @staticmethod
    def write(folder: Path, neighbours: Ints, similarities: Floats) -> None:
        """Store the graph, from each table's `neighbour_list`."""
        arrays, similarities = ArrayStore(folder), similarities.astype(np.float16)
        hubness = similarities.mean(axis=1, dtype=np.float32)
        hubness -= hubness.mean()
        arrays.append(neighbours=neighbours.astype(np.int32), similarities=similarities, hubness=hubness)
        for batch in position_batches(len(neighbours), _TABLES_AT_ONCE):
            links = _link_weights(similarities[batch].astype(np.float32), hubness[neighbours[batch]])
            arrays.append(links=links.astype(np.float16))

    def query_links(self, positions: Ints, similarities: Floats) -> tuple[Ints, Floats]:
        """A query's neighbours among these tables, and how much each counts."""
        nearest = Hits.best(np.where(similarities < COPY, similarities.clip(0), 0), NEIGHBOURS, positions)
        padded = np.zeros((2, NEIGHBOURS), np.float32)
        padded[:, : len(nearest.scores)] = nearest.scores, self.hubness[nearest.positions]
        weights = _link_weights(*padded)
        linked = np.flatnonzero(weights)
        return nearest.positions[linked], weights[linked]

    def scores(self, positions: Ints, to_query: Floats, to_context: Floats, of_neighbours: Floats) -> Floats:
        """The expanded scores of tables, from 0 to 1, which only a copy of the query reaches.

        A table keeps its similarity if its hubness is 0 and every similarity below equals its own.

        Args:
            positions: The positions of the tables to score.
            to_query: Each table's similarity to the query.
            to_context: Its similarities to the query's neighbours, weighted as `query_links` says.
            of_neighbours: The sum of those two for each of its own neighbours, (tables, NEIGHBOURS).
        """
        support = to_context + (self.links[positions] * of_neighbours).sum(axis=1)
        # In a lake of a few tables, being a neighbour means little.
        trust = len(self.hubness) / (len(self.hubness) + NEIGHBOURS)

        def raised(similarities: Floats, support: Floats) -> Floats:
            return np.asarray(1 - (1 - similarities) * np.exp(-trust * support))

        scores = raised(to_query.clip(0, 1), support.clip(0)) ** np.exp(2 * trust * self.hubness[positions])
        return _with_near_copies_ahead(np.interp(scores, raised(_GRID, 3 * _GRID), _GRID), to_query)

    def all_scores(self, to_query: Floats, to_context: Floats) -> Floats:
        """The expanded scores of the whole lake, from the similarities of every table."""
        return self.scores(
            np.arange(len(to_query)), to_query, to_context, (to_query + to_context)[self.neighbours]
        )


def neighbour_list(position: int, others: Ints, similarities: Floats) -> tuple[Ints, Floats]:
    """A table's row of the graph's `neighbours` and `similarities`, from its similarities to some tables."""
    is_other = others != position
    others, similarities = others[is_other], similarities[is_other]
    best = top_k(similarities, NEIGHBOURS)
    neighbours, nearness = np.full(NEIGHBOURS, position, np.int32), np.zeros(NEIGHBOURS, np.float32)
    neighbours[: len(best)], nearness[: len(best)] = others[best], similarities[best]
    return neighbours, nearness.clip(0, 1)


def _with_near_copies_ahead(scores: Floats, to_query: Floats) -> Floats:
    """The scores, with each near copy's raised just past those of all less similar tables.

    Among many tables that are much alike, the neighbours would otherwise outvote the one that is nearest.
    """
    is_near = to_query >= _NEAR_COPY
    near = np.flatnonzero(is_near)
    near = near[np.lexsort((-scores[near], to_query[near]))]
    highest = np.maximum.accumulate(np.maximum(scores[near], scores.max(initial=0, where=~is_near)))
    scores[near] = highest + _SLIGHTLY * (1 - highest) * to_query[near]
    return scores


def _link_weights(similarities: Floats, hubness: Floats) -> Floats:
    """The weight of each neighbour along the last axis, by its margin over the best unlinked one."""
    fair = similarities ** np.exp(hubness)
    margins = np.maximum(fair - np.sort(fair)[..., -_LINKS - 1, None], 0)
    shares = margins / np.maximum(margins.sum(axis=-1, keepdims=True), 1e-6)
    weights: Floats = shares * np.minimum(similarities / _NEAR, 1)
    return weights
