"""Finding every table's neighbours, in time that grows with the lake rather than with its square."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.sequences import position_batches
from twinbench.methods.indexes.neighbours import NEIGHBOURS, NeighbourGraph, neighbour_list
from twinbench.methods.indexes.sketches.candidates import Effort, neighbour_candidates
from twinbench.methods.indexes.sketches.sketches import Sketches
from twinbench.methods.indexes.sketches.store import WEIGHT_STEPS, SketchStore
from twinbench.methods.indexes.top_k import top_k, top_k_of_rows
from twinbench.methods.indexes.updates import new_positions
from twinbench.tasks.search.contract import Previous

# How hard to look for a table's neighbours in a small lake:
_SMALL_SLOTS = 256  # entries of its sparse vector that are looked up
_SMALL_DEPTH = 128  # tables that are read of each entry's posting list
_SMALL_KEPT = 48  # tables that are then scored in full
_LARGE_EFFORT, _LARGE_DEPTH = Effort(postings=2048, shortlist=72, kept=22), 256
_TABLES_AT_ONCE = 256


def write_graph(folder: Path, store: SketchStore, previous: Previous | None = None) -> None:
    """Link the store's tables. With `previous`, only those whose neighbours may have changed."""
    finder = _NeighbourFinder(store)
    neighbours: Ints = np.zeros((len(store), NEIGHBOURS), np.int32)
    similarities: Floats = np.zeros(neighbours.shape, np.float16)
    due: Bools = np.ones(len(store), bool)
    if previous:
        old = NeighbourGraph(previous.folder)
        neighbours = new_positions(previous, len(old.neighbours))[old.neighbours[previous.positions]]
        similarities = old.similarities[previous.positions]
        # An added table is due, and so is one that has lost a neighbour, or gains the added one.
        due = (previous.positions < 0) | (neighbours < 0).any(axis=1)
        for _, others, products in finder.nearest(np.flatnonzero(previous.positions < 0)):
            due[others[products > similarities[others, -1]]] = True
    for position, others, products in finder.nearest(np.flatnonzero(due)):
        neighbours[position], similarities[position] = neighbour_list(position, others, products)
    NeighbourGraph.write(folder, neighbours, similarities)


class _NeighbourFinder:
    def __init__(self, store: SketchStore) -> None:
        self._store = store

    def nearest(self, positions: Ints) -> Iterator[tuple[int, Ints, Floats]]:
        """Each position, with the tables that are likely to be nearest to it, and their similarities."""
        for rows in position_batches(len(positions), _TABLES_AT_ONCE):
            batch = positions[rows]
            sketches = self._store[batch]
            if self._store.is_small:
                found = [top_k(estimates, _SMALL_KEPT) for estimates in self._estimates(sketches)]
            else:
                found = list(neighbour_candidates(batch, sketches, self._store, _LARGE_EFFORT, _LARGE_DEPTH))
            yield from zip(batch.tolist(), found, self._store.products(sketches, found), strict=True)

    def _estimates(self, sketches: Sketches) -> Floats:
        """(sketches, tables): the dense parts' products, and the part of the sparse ones that tells most."""
        inverted, sparse = self._store.inverted, sketches.sparse
        rows = inverted.rows(sparse.indices)
        lengths = inverted.lengths(rows)
        # A slot tells less if its list is cut short, or holds no other table.
        worth = sparse.data * np.sqrt(_SMALL_DEPTH / np.maximum(lengths, _SMALL_DEPTH), dtype=np.float32)
        worth[lengths == 1] /= 2
        by_list = scipy.sparse.csr_array(
            (sparse.data / WEIGHT_STEPS, rows.astype(np.int32), sparse.indptr),
            (len(sketches), len(inverted.terms) + 1),
        )
        sums = _only(by_list, top_k_of_rows(sparse.indptr, worth, _SMALL_SLOTS)) @ self._heaviest_postings
        return np.asarray(sketches.dense @ self._store.all_dense.T + sums.toarray())

    @cached_property
    def _heaviest_postings(self) -> scipy.sparse.csr_array:
        postings = self._store.inverted.postings
        return _only(postings, top_k_of_rows(postings.indptr, postings.data, _SMALL_DEPTH))


def _only(matrix: scipy.sparse.csr_array, entries: Ints) -> scipy.sparse.csr_array:
    """The matrix with no entries but these, which ascend."""
    offsets = np.searchsorted(entries, matrix.indptr).astype(np.int32)
    parts = matrix.data[entries].astype(np.float32), matrix.indices[entries], offsets
    return scipy.sparse.csr_array(parts, matrix.shape)
