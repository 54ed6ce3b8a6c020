"""Expansion by neighbours for any retriever, from the hits that it gives each table of the lake."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.neighbours import COPY, NEIGHBOURS, UNSCORED, NeighbourGraph, neighbour_list
from twinbench.tasks.search.contract import Hits

LISTED = 32  # the number of hits that are stored for each table
# Scores are rescaled so that the median table has this similarity to its neighbour of this rank.
_TYPICAL_SIMILARITY, _TYPICAL_RANK = 0.3, 10
_TIE_BREAK = 1e-9


@dataclass(frozen=True)
class SimilarityScale:
    """Turns a retriever's scores into similarities from 0 to 1, in the same order.

    Unrelated tables score 0.05 by one method and 0.7 by another, and some scores have no bounds. Expansion
    needs them on one scale, so each lake sets its own.

    Attributes:
        is_distance: Whether a score is `highest` less a distance, as negative ones for near tables show.
        highest: The highest of all scores in the lake.
        exponent: The power that brings the typical neighbour to _TYPICAL_SIMILARITY.
    """

    is_distance: bool
    highest: float
    exponent: float

    @classmethod
    def of(cls, lists: Sequence[Hits]) -> SimilarityScale:
        """Fit the scale to the hits of every table of the lake."""
        highest = max(float(hits.scores.max(initial=0)) for hits in lists)
        full = [hits.scores for hits in lists if len(hits.scores) > _TYPICAL_RANK]
        is_distance = any(hits.scores[: _TYPICAL_RANK + 1].min(initial=0) < 0 for hits in lists)
        unscaled = cls(is_distance, highest, 1.0)
        if not full:
            return unscaled
        typical = np.median([unscaled._logarithms(scores)[_TYPICAL_RANK] for scores in full])
        if not -np.inf < typical < 0:
            return unscaled
        return cls(is_distance, highest, float(np.log(_TYPICAL_SIMILARITY) / typical))

    def similarities(self, scores: Floats) -> Floats:
        """Rescale one query's scores. If they exceed 1, as BM25's do, they count as shares of the best."""
        return np.asarray(np.exp(self.exponent * self._logarithms(scores)))

    def _logarithms(self, scores: Floats) -> Floats:
        if self.is_distance:
            return np.asarray(scores - scores.max(initial=self.highest))
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(scores.clip(0) / scores.max(initial=1)))


class HitLists:
    """Each table's best hits and the graph of the nearest of those, mapped from a folder."""

    def __init__(self, folder: Path) -> None:
        arrays = ArrayStore(folder)
        self._positions: Ints = arrays["hit_positions"]
        self._similarities: Floats = arrays["hit_similarities"]
        self._best_scores: Floats = arrays["best_scores"]
        is_distance, highest, exponent = arrays["scale"].tolist()
        self._scale = SimilarityScale(bool(is_distance), highest, exponent)
        self._graph = NeighbourGraph(folder)

    def __len__(self) -> int:
        return len(self._positions)

    @staticmethod
    def write(folder: Path, lists: Sequence[Hits]) -> None:
        """Store the lists and their graph, from up to LISTED hits of each table, in the lake's order."""
        scale = SimilarityScale.of(lists)
        # A table that has too few hits lists itself for the rest, with a similarity of 0.
        positions = np.repeat(np.arange(len(lists), dtype=np.int32)[:, None], LISTED, axis=1)
        similarities = np.zeros(positions.shape, np.float32)
        for row, (found, scores) in enumerate(lists):
            positions[row, : len(found)] = found
            similarities[row, : len(found)] = scale.similarities(scores)
        rows = map(_graph_row, range(len(lists)), positions, similarities)
        ArrayStore(folder).append(
            hit_positions=positions,
            hit_similarities=similarities,
            best_scores=np.array([hits.scores.max(initial=0) for hits in lists], float),
            scale=np.array(astuple(scale), float),
        )
        NeighbourGraph.write(folder, *map(np.array, zip(*rows, strict=True)))

    def expand(self, hits: Hits, k: int, *, is_cut: bool, is_reranked: bool = False) -> Hits:
        """The k best of a query's hits and of its neighbours', with scores from 0 to 1.

        Args:
            hits: The query's hits, as the retriever gave them.
            k: The most hits to return.
            is_cut: Whether the retriever had further hits.
            is_reranked: Whether another method scored them than the one that made the lists.
        """
        similarities = _on_their_own_scale(hits) if is_reranked else self._scale.similarities(hits.scores)
        to_query = self._to_every_table(hits.positions, similarities, similarities[-1] if is_cut else 0)
        to_context, positions = np.zeros(len(self)), hits.positions
        untied = np.where(_ties_at_the_cut(similarities, similarities < COPY), 0, similarities)
        for neighbour, weight in zip(*self._graph.query_links(hits.positions, untied), strict=True):
            nearness = self._similarities[neighbour]
            is_clear = nearness > nearness[-1]  # unlisted tables may tie with the last
            found = self._positions[neighbour][is_clear]
            to_context += weight * self._to_every_table(found, nearness[is_clear], nearness[-1])
            positions = np.union1d(positions, found)
        of_neighbours = (to_query + to_context)[self._graph.neighbours[positions]]
        scores = self._graph.scores(positions, to_query[positions], to_context[positions], of_neighbours)

        # Hits that end up equal, as far ones do at 0, keep the retriever's order.
        order = np.zeros(len(self))
        order[hits.positions] = 1 / (1 + np.unique(-hits.scores, return_inverse=True)[1])
        best = Hits.best(scores + _TIE_BREAK * (order[positions] - scores), k, positions)
        return Hits(best.positions, best.scores * self._share_of_a_copy(hits, is_reranked))

    def _share_of_a_copy(self, hits: Hits, is_reranked: bool) -> float:
        """How near the best hit really is, where scores were taken as shares of it. Otherwise 1.

        Without this factor, the best hit of a query that resembles nothing would score as a copy does.
        """
        best = float(hits.scores.max(initial=0))
        if is_reranked:
            return best if 0 < best < 1 else 1.0
        if self._scale.is_distance:
            return 1.0
        of_a_copy = self._best_scores[hits.positions[hits.scores == best]].max(initial=1)
        return float(min(max(best, 1) / of_a_copy, 1) ** self._scale.exponent)

    def _to_every_table(self, found: Ints, similarities: Floats, last: float) -> Floats:
        """A similarity for every table. One that wasn't found gets a little less than the `last` hit."""
        every = np.full(len(self), UNSCORED * float(last))
        every[found] = similarities
        return every


def _on_their_own_scale(hits: Hits) -> Floats:
    """A re-ranker's scores as similarities: shares of the best, on a scale fitted to this query alone."""
    shares = hits.scores / (hits.scores.max(initial=0) or 1)
    return SimilarityScale.of([Hits(hits.positions, shares)]).similarities(shares)


def _graph_row(position: int, others: Ints, similarities: Floats) -> tuple[Ints, Floats]:
    """A table's neighbours and their similarities.

    Neighbours that tie at the cut were chosen by their place in the lake, so the table itself replaces them.
    """
    neighbours, nearness = neighbour_list(position, others, similarities)
    is_arbitrary = np.isin(neighbours, others[_ties_at_the_cut(similarities, others != position)])
    return np.where(is_arbitrary, position, neighbours), nearness


def _ties_at_the_cut(similarities: Floats, is_eligible: Bools) -> Bools:
    """Which of the sorted similarities tie with the best eligible table that is not a neighbour."""
    return np.isin(similarities, similarities[is_eligible][NEIGHBOURS : NEIGHBOURS + 1])
