"""The nearest stored vectors: by exact search while that is fast, through a usearch graph beyond."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.indexes.updates import new_positions
from twinbench.tasks.search.contract import Previous

# Exact search reads every vector, and at this many it takes a few milliseconds.
MOST_FOR_EXACT = 50_000
_GRAPH_BREADTH = 128
_ADDED_AT_ONCE = 10_000
_COPY_WINDOW = 32  # vectors on either side of the query, in the order of their projections
_GRAPH = "graph.usearch"


def write_vectors(
    folder: Path, chunks: Iterable[Floats], metric: str, previous: Previous | None = None
) -> None:
    """Store the vectors that `chunks` hold, in order. `metric` is "dot" or "euclidean".

    A `previous` graph is extended, not built anew.
    """
    arrays = ArrayStore(folder)
    for chunk in chunks:
        arrays.append(vectors=chunk.astype(np.float32, copy=False))
    vectors = arrays["vectors"]
    offsets = np.zeros(len(vectors), np.float32)
    # The nearest by distance has the largest inner product less half its own squared length.
    if metric == "euclidean":
        offsets = np.einsum("ij,ij->i", vectors, vectors) / 2
    arrays.append(offsets=offsets)
    if len(vectors) > MOST_FOR_EXACT:
        graph, positions = _graph(vectors, metric, previous)
        graph.save(folder / _GRAPH)
        projections = vectors @ _direction(vectors.shape[1])
        order = np.argsort(projections)
        arrays.append(positions=positions, projections=projections[order], by_projection=order)


def _direction(dimensions: int) -> Floats:
    """A fixed line to project on. A graph can miss a query's copy, but here the two lie side by side."""
    return np.sin(np.square(np.arange(1, dimensions + 1))).astype(np.float32)


def _graph(vectors: Floats, metric: str, previous: Previous | None) -> tuple[Any, Ints]:
    """The graph, whose keys count from 0, and each key's position: -1 where its table has gone."""
    from usearch.index import Index

    graph = Index(ndim=vectors.shape[1], metric="l2sq" if metric == "euclidean" else "ip", dtype="f32")
    positions: Ints = np.zeros(0, dtype=np.int64)
    if previous and (previous.folder / _GRAPH).exists():
        old = ArrayStore(previous.folder)
        moved = np.append(new_positions(previous, len(old["vectors"])), -1)[old["positions"]]
        # Stale keys stay in the graph, and are passed over, until they are a tenth and it is built anew.
        if np.count_nonzero(moved < 0) <= len(vectors) / 10:
            graph.load(previous.folder / _GRAPH)
            if np.any((moved < 0) & (old["positions"] >= 0)):
                _overwrite(graph, np.flatnonzero(moved < 0).astype(np.uint64))
            positions = moved
    missing = np.setdiff1d(np.arange(len(vectors)), positions)
    for start in range(0, len(missing), _ADDED_AT_ONCE):
        rows = missing[start : start + _ADDED_AT_ONCE]
        keys = len(positions) + start + np.arange(len(rows), dtype=np.uint64)
        # On several threads the graph, and so the answers, would differ from run to run.
        graph.add(keys, vectors[rows], threads=1)
    return graph, np.r_[positions, missing]


def _overwrite(graph: Any, stale: Ints) -> None:
    """Give each stale key the vector of its nearest current one.

    usearch keeps a removed vector on the disk, and a far one in its place would mislead the searches.
    """
    vectors = np.vstack(graph.get(stale))
    graph.remove(stale, threads=1)
    nearest = [graph.get(int(graph.search(vector, 1).keys[0])) for vector in vectors]
    graph.add(stale, np.vstack(nearest), threads=1)


class NearestVectors:
    """Searches the vectors that write_vectors() stored, which are mapped from their folder."""

    def __init__(self, folder: Path) -> None:
        arrays = ArrayStore(folder)
        self.vectors: Floats = arrays["vectors"]
        self._offsets: Floats = arrays["offsets"]
        self._graph = None
        if (folder / _GRAPH).exists():
            from usearch.index import Index

            self._graph = Index.restore(folder / _GRAPH, view=True)
            if self._graph is None:
                raise ValueError(f"{_GRAPH} is damaged")
            self._graph.expansion_search = _GRAPH_BREADTH
            self._positions: Ints = arrays["positions"]
            self._projections, self._by_projection = arrays["projections"], arrays["by_projection"]

    def positions(self, query: Floats, count: int) -> Ints:
        """The positions of the `count` nearest vectors. Beyond MOST_FOR_EXACT, only a copy is certain."""
        if self._graph is not None and count < len(self.vectors) / 100:
            keys = self._graph.search(query, max(2 * count, _GRAPH_BREADTH)).keys.astype(np.int64)
            found = self._positions[keys]
            current: Ints = found[found >= 0]
            if len(current) >= count:
                return self._nearest(query, np.union1d(current[:count], self._beside(query)), count)
        return self.exact_positions(query, count)

    def exact_positions(self, query: Floats, count: int) -> Ints:
        """The positions of the `count` nearest vectors, from comparing the query with every one."""
        return top_k(self.vectors @ query.astype(np.float32) - self._offsets, count)

    def _nearest(self, query: Floats, positions: Ints, count: int) -> Ints:
        return positions[top_k(self.vectors[positions] @ query - self._offsets[positions], count)]

    def _beside(self, query: Floats) -> Ints:
        place = int(np.searchsorted(self._projections, np.float32(query @ _direction(len(query)))))
        return self._by_projection[max(place - _COPY_WINDOW, 0) : place + _COPY_WINDOW]
