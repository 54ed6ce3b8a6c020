"""Each table's nearest neighbours, and how they bear on its score.

A hub, which is near to many tables, says little by being near to one more. So a table's similarities are
raised to an exponent that grows with the mean similarity of its neighbours: 0 and 1 stay, and all else falls.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import highest
from twinbench.methods.indexes.sketches.appended import AppendedArrays
from twinbench.methods.indexes.sketches.candidates import Effort, candidates
from twinbench.methods.indexes.sketches.postings import MOST_FOR_EXACT, Postings
from twinbench.methods.indexes.sketches.store import Store

NEIGHBOURS, LINKS = 16, 10
_NEAR = 0.2  # a neighbour that is less similar counts for less
_GRID = np.linspace(0, 1, 257)
_TYPES = {"neighbours": "<i4", "similarities": "<f2", "links": "<f2", "hubness": "<f4"}
# A small lake has all its dense parts compared.
_SMALL_EFFORT, _LARGE_EFFORT = Effort(256, 128, MOST_FOR_EXACT, 48), Effort(24, 64, 72, 22)
_BATCH = 64


class Graph:
    """Mapped from a folder. A table that has too few neighbours lists itself, with a similarity of 0."""

    def __init__(self, folder: Path) -> None:
        arrays = AppendedArrays(folder, _TYPES)
        # Each is (tables, NEIGHBOURS), the nearest first.
        self.neighbours: Ints = arrays["neighbours"].reshape(-1, NEIGHBOURS)
        self.similarities: Floats = arrays["similarities"].reshape(-1, NEIGHBOURS)
        self.links: Floats = arrays["links"].reshape(-1, NEIGHBOURS)
        self.hubness: Floats = arrays["hubness"]  # 0 for the average table

    @classmethod
    def write(cls, folder: Path, store: Store, postings: Postings) -> Graph:
        """Find every table's neighbours, in time that grows with the lake rather than with its square."""
        arrays = AppendedArrays(folder, _TYPES)
        for positions in store.batches(_BATCH):
            neighbours, similarities = _nearest(positions, store, postings)
            arrays.append(neighbours=neighbours, similarities=similarities)
        neighbours, similarities = (arrays[name].reshape(-1, NEIGHBOURS) for name in list(_TYPES)[:2])
        hubness = similarities.mean(axis=1, dtype=np.float32)
        hubness -= hubness.mean()
        arrays.append(hubness=hubness)
        for positions in store.batches():
            links = link_weights(similarities[positions].astype(np.float32), hubness[neighbours[positions]])
            arrays.append(links=links)
        return cls(folder)


def link_weights(similarities: Floats, hubness: Floats) -> Floats:
    """How much each of NEIGHBOURS counts, along the last axis: by its margin over the first that doesn't."""
    fair = similarities ** np.exp(hubness)
    margins = np.maximum(fair - np.sort(fair)[..., -LINKS - 1, None], 0)
    shares = margins / np.maximum(margins.sum(axis=-1, keepdims=True), 1e-6)
    weights: Floats = shares * np.minimum(similarities / _NEAR, 1)
    return weights


def expanded(similarities: Floats, support: Floats, hubness: Floats, tables: int) -> Floats:
    """Scores from 0 to 1, which only a copy reaches.

    `support` is the sum of three similarities: of the query's neighbours to the table, of the query to the
    table's neighbours, and of both sets of neighbours. A table keeps its similarity if each of those equals
    it and its hubness is 0. In a lake of a few tables, being a neighbour means little.
    """
    trust = tables / (tables + NEIGHBOURS)

    def raised(similarities: Floats, support: Floats) -> Floats:
        return np.asarray(1 - (1 - similarities) * np.exp(-trust * support))

    scores = raised(similarities.clip(0, 1), support.clip(0)) ** np.exp(2 * trust * hubness)
    return np.asarray(np.interp(scores, raised(_GRID, 3 * _GRID), _GRID))


def _nearest(positions: Ints, store: Store, postings: Postings) -> tuple[Ints, Floats]:
    queries = store.take(positions)
    if len(store) <= MOST_FOR_EXACT:
        owners, holders, sums = postings.estimates(queries, _SMALL_EFFORT.slots, _SMALL_EFFORT.depth)
        estimates = queries.vectors @ store.vectors.T
        estimates[owners, holders] += sums
        found = [highest(row, _SMALL_EFFORT.kept) for row in estimates]
    else:
        found = list(candidates(queries, store, postings, _LARGE_EFFORT))
    neighbours = np.repeat(positions[:, None], NEIGHBOURS, axis=1)
    similarities = np.zeros(neighbours.shape, np.float32)
    for row, others in enumerate(found):
        others = others[others != positions[row]]
        products = store.block(others).products(queries[row])
        best = np.argsort(-products, kind="stable")[:NEIGHBOURS]
        neighbours[row, : len(best)], similarities[row, : len(best)] = others[best], products[best]
    return neighbours, similarities.clip(0, 1)
