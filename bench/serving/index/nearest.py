"""The nearest stored vectors: by exact search while that is fast, through a usearch graph beyond."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats, Ints

# Exact search reads every vector, and at this many it takes a few milliseconds.
MOST_FOR_EXACT = 50_000
_GRAPH_BREADTH = 128
_VECTORS, _KEYS, _OFFSETS, _GRAPH = "vectors.npy", "keys.npy", "offsets.npy", "graph.usearch"


def write_vectors(
    folder: Path, keys: Ints, chunks: Iterable[Floats], metric: str, previous: Path | None = None
) -> None:
    """`keys` rise, and `chunks` hold their vectors in that order. A `previous` graph is extended."""
    vectors, offsets, filled = None, np.zeros(len(keys), dtype=np.float32), 0
    for chunk in chunks:
        if vectors is None:
            vectors = np.lib.format.open_memmap(
                folder / _VECTORS, "w+", np.float32, (len(keys), chunk.shape[1])
            )
        vectors[filled : filled + len(chunk)] = chunk
        # The nearest by distance has the largest inner product less half its own squared length.
        if metric == "euclidean":
            offsets[filled : filled + len(chunk)] = np.square(chunk).sum(axis=1) / 2
        filled += len(chunk)
    assert vectors is not None  # an index is never empty
    vectors.flush()
    np.save(folder / _KEYS, keys)
    np.save(folder / _OFFSETS, offsets)
    if len(keys) > MOST_FOR_EXACT:
        _graph(keys, vectors, metric, previous).save(folder / _GRAPH)


def _graph(keys: Ints, vectors: Floats, metric: str, previous: Path | None) -> Any:
    from usearch.index import Index

    graph = Index(ndim=vectors.shape[1], metric="l2sq" if metric == "euclidean" else "ip", dtype="f32")
    present = keys[:0]
    # Stale keys stay in the graph, and are passed over, until they are a tenth and it is built anew.
    if previous and (previous / _GRAPH).exists():
        graph.load(previous / _GRAPH)
        present = np.asarray(graph.keys[:]).astype(np.int64)
        if np.count_nonzero(~np.isin(present, keys)) > len(keys) / 10:
            return _graph(keys, vectors, metric, None)
    missing = np.flatnonzero(~np.isin(keys, present))
    for start in range(0, len(missing), 10_000):
        rows = missing[start : start + 10_000]
        graph.add(keys[rows].astype(np.uint64), vectors[rows])
    return graph


class NearestVectors:
    def __init__(self, folder: Path) -> None:
        self.vectors: Floats = np.asarray(np.load(folder / _VECTORS, mmap_mode="r"))
        self.keys: Ints = np.load(folder / _KEYS)
        self._offsets: Floats = np.load(folder / _OFFSETS)
        self._graph = None
        if (folder / _GRAPH).exists():
            from usearch.index import Index

            self._graph = Index.restore(folder / _GRAPH, view=True)
            self._graph.expansion_search = _GRAPH_BREADTH

    def rows(self, query: Floats, count: int) -> Ints:
        """Of the `count` nearest vectors, in no order."""
        if self._graph is not None:
            found = self._graph.search(query, max(2 * count, _GRAPH_BREADTH)).keys.astype(np.int64)
            rows = np.minimum(np.searchsorted(self.keys, found), len(self.keys) - 1)
            current: Ints = rows[self.keys[rows] == found]
            if len(current) >= count:
                return current[:count]
        return self.exact_rows(query, count)

    def exact_rows(self, query: Floats, count: int) -> Ints:
        remoteness = self._offsets - self.vectors @ query.astype(np.float32)
        return np.argpartition(remoteness, min(count, len(remoteness)) - 1)[:count]
