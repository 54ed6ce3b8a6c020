"""The nearest stored vectors: by exact search while that is fast, through a usearch graph beyond."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.arrays import mapped, write_rows
from twinbench.tasks.search.contract import Previous

# Exact search reads every vector, and at this many it takes a few milliseconds.
MOST_FOR_EXACT = 50_000
_GRAPH_BREADTH = 128
_ADDED_AT_ONCE = 10_000
_VECTORS, _OFFSETS, _GRAPH, _POSITIONS = "vectors.npy", "offsets.npy", "graph.usearch", "graph-positions.npy"


def write_vectors(
    folder: Path, count: int, chunks: Iterable[Floats], metric: str, previous: Previous | None = None
) -> None:
    """Store `count` vectors, which `chunks` hold in order. `metric` is "dot" or "euclidean".

    A `previous` graph is extended, not built anew.
    """
    write_rows(folder / _VECTORS, count, (chunk.astype(np.float32, copy=False) for chunk in chunks))
    vectors, offsets = mapped(folder / _VECTORS), np.zeros(count, dtype=np.float32)
    # The nearest by distance has the largest inner product less half its own squared length.
    if metric == "euclidean":
        offsets = np.einsum("ij,ij->i", vectors, vectors) / 2
    np.save(folder / _OFFSETS, offsets)
    if count > MOST_FOR_EXACT:
        graph, positions = _graph(vectors, metric, previous)
        graph.save(folder / _GRAPH)
        np.save(folder / _POSITIONS, positions)


def _graph(vectors: Floats, metric: str, previous: Previous | None) -> tuple[Any, Ints]:
    """The graph, whose keys count from 0, and each key's position: -1 where its table has gone."""
    from usearch.index import Index

    graph = Index(ndim=vectors.shape[1], metric="l2sq" if metric == "euclidean" else "ip", dtype="f32")
    positions: Ints = np.zeros(0, dtype=np.int64)
    if previous and (previous.folder / _GRAPH).exists():
        old = np.load(previous.folder / _POSITIONS)
        moved = np.full(len(old) + 1, -1)  # by old position, with the last entry for -1
        kept = np.flatnonzero(previous.positions >= 0)
        moved[previous.positions[kept]] = kept
        # Stale keys stay in the graph, and are passed over, until they are a tenth and it is built anew.
        if np.count_nonzero(moved[old] < 0) <= len(vectors) / 10:
            graph.load(previous.folder / _GRAPH)
            positions = moved[old]
    missing = np.setdiff1d(np.arange(len(vectors)), positions)
    for start in range(0, len(missing), _ADDED_AT_ONCE):
        rows = missing[start : start + _ADDED_AT_ONCE]
        keys = len(positions) + start + np.arange(len(rows), dtype=np.uint64)
        # On several threads the graph, and so the answers, would differ from run to run.
        graph.add(keys, vectors[rows], threads=1)
    return graph, np.r_[positions, missing]


class NearestVectors:
    """What write_vectors() stored, memory-mapped."""

    def __init__(self, folder: Path) -> None:
        self.vectors: Floats = mapped(folder / _VECTORS)
        self._offsets: Floats = mapped(folder / _OFFSETS)
        self._graph = None
        if (folder / _GRAPH).exists():
            from usearch.index import Index

            self._graph = Index.restore(folder / _GRAPH, view=True)
            if self._graph is None:
                raise ValueError(f"{_GRAPH} is damaged")
            self._graph.expansion_search = _GRAPH_BREADTH
            self._positions: Ints = mapped(folder / _POSITIONS)

    def positions(self, query: Floats, count: int) -> Ints:
        """Of the `count` nearest vectors, in no order. It is approximate beyond MOST_FOR_EXACT."""
        if self._graph is not None and count < len(self.vectors) / 100:
            keys = self._graph.search(query, max(2 * count, _GRAPH_BREADTH)).keys.astype(np.int64)
            found = self._positions[keys]
            current: Ints = found[found >= 0]
            if len(current) >= count:
                return current[:count]
        return self.exact_positions(query, count)

    def exact_positions(self, query: Floats, count: int) -> Ints:
        """Of the `count` nearest vectors, in no order, from reading them all."""
        remoteness = self._offsets - self.vectors @ query.astype(np.float32)
        return np.argpartition(remoteness, min(count, len(remoteness)) - 1)[:count]
