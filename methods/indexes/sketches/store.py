"""The sketches of a lake, rounded to small whole numbers: by table, and inverted by slot."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.core.sequences import position_batches
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.inverted import InvertedIndex
from twinbench.methods.indexes.sketches.byte_vectors import ByteVectors
from twinbench.methods.indexes.sketches.sketches import SLOTS, Sketches
from twinbench.methods.indexes.updates import inside, spliced
from twinbench.tasks.search.contract import Previous

MOST_FOR_EXACT = 10_000  # tables
WEIGHT_STEPS = 1023  # a stored weight of 1
_INVERTED = "inverted"
_TABLES_AT_ONCE = 2048
_scratch = threading.local()


def quantised(sketches: Sketches) -> Sketches:
    """The sketches as a store would give them back, so that a query equals its copy in the lake."""
    return _dequantise(_quantise(sketches.sparse), ByteVectors.quantise(sketches.dense))


class SketchStore:
    """Sketches by position, mapped from a folder."""

    def __init__(self, folder: Path) -> None:
        self._sparse = ArrayStore(folder).matrix("sparse")
        self.dense = ByteVectors(folder)
        self.inverted = InvertedIndex(folder / _INVERTED)

    @classmethod
    def write(
        cls, folder: Path, batches: Iterable[Sketches], previous: Previous | None = None
    ) -> SketchStore:
        """Stream the sketches into `folder`. With `previous`, the batches hold only those that it lacks."""
        arrays = ArrayStore(folder)
        steps: Iterator[tuple[scipy.sparse.csr_array, Ints]]
        steps = ((_quantise(batch.sparse), ByteVectors.quantise(batch.dense)) for batch in batches)
        if previous:
            steps = cls(previous.folder)._with_added(list(steps), previous)

        def sparse_parts() -> Iterator[scipy.sparse.csr_array]:
            for sparse, dense in steps:
                ByteVectors.append(folder, dense)
                yield sparse

        arrays.write_matrix("sparse", sparse_parts())
        stored = arrays.matrix("sparse")
        new = np.flatnonzero(previous.positions < 0) if previous else np.arange(stored.shape[0])
        documents = (stored[new[batch]] for batch in position_batches(len(new), _TABLES_AT_ONCE))
        InvertedIndex.write(folder / _INVERTED, documents, inside(previous, _INVERTED))
        return cls(folder)

    def __len__(self) -> int:
        return len(self.dense.steps)

    def __getitem__(self, positions: Ints) -> Sketches:
        return _dequantise(self._sparse[positions], self.dense.steps[positions])

    @property
    def is_small(self) -> bool:
        """Whether every table can be scored for every query."""
        return len(self) <= MOST_FOR_EXACT

    @cached_property
    def all_dense(self) -> Floats:
        """Every table's dense part, in memory. Only a small lake asks for it."""
        return ByteVectors.dequantise(self.dense.steps)

    def all_products(self, query: Sketches) -> Floats:
        """The similarity of one sketch to every table."""
        dense = self.all_dense @ query.dense[0] if self.is_small else self.dense.products(query.dense[0])
        return dense + self.inverted.products(query.sparse.indices, query.sparse.data / WEIGHT_STEPS)

    def products(self, queries: Sketches, positions: Sequence[Ints]) -> list[Floats]:
        """For each query, its similarities to the tables at its own positions."""
        if not hasattr(_scratch, "weights"):  # allocating it costs more than a query does
            _scratch.weights = np.zeros(SLOTS, np.float32)
        products = []
        for row, tables in enumerate(positions):
            entries = slice(*queries.sparse.indptr[row : row + 2])
            slots = queries.sparse.indices[entries]
            try:
                _scratch.weights[slots] = queries.sparse.data[entries]
                sparse = self._sparse[tables] @ _scratch.weights
            finally:
                _scratch.weights[slots] = 0
            products.append(sparse / WEIGHT_STEPS + self.dense.products(queries.dense[row], tables))
        return products

    def _with_added(
        self, added: list[tuple[scipy.sparse.csr_array, Ints]], previous: Previous
    ) -> Iterator[tuple[scipy.sparse.csr_array, Ints]]:
        """The sketches of the new index, in its order and in batches."""
        sparse = scipy.sparse.vstack([self._sparse[:0], *(sparse for sparse, _ in added)], "csr")
        dense = np.vstack([self.dense.steps[:0], *(dense for _, dense in added)])
        used = 0
        for batch in position_batches(len(previous.positions), _TABLES_AT_ONCE):
            part = Previous(previous.folder, previous.positions[batch])
            is_new = part.positions < 0
            new = slice(used, used + int(is_new.sum()))
            rows, used = self._sparse[part.positions], new.stop
            if is_new.any():
                order = np.where(is_new, len(batch) + is_new.cumsum() - 1, np.arange(len(batch)))
                rows = scipy.sparse.vstack([rows, sparse[new]], "csr")[order]
            yield rows, spliced(self.dense.steps, dense[new], part)


def _quantise(sparse: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    steps = np.rint(sparse.data * WEIGHT_STEPS).astype(np.uint16)
    return scipy.sparse.csr_array((steps, sparse.indices, sparse.indptr), sparse.shape)


def _dequantise(sparse: scipy.sparse.csr_array, dense: Ints) -> Sketches:
    weights = sparse.data.astype(np.float32) / WEIGHT_STEPS
    return Sketches(
        scipy.sparse.csr_array((weights, sparse.indices, sparse.indptr), sparse.shape),
        ByteVectors.dequantise(dense),
    )
