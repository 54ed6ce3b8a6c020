"""The sketches of a lake, rounded to 4 bytes a slot and one a dimension."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import offsets_of, ranges
from twinbench.methods.indexes.sketches.appended import AppendedArrays
from twinbench.methods.indexes.sketches.sketches import SLOT_BITS, Sketches

WEIGHT_BITS = 32 - SLOT_BITS
WEIGHT_STEPS = 2**WEIGHT_BITS - 1
_VECTOR_STEPS = 256
_TYPES = {"offsets": "<i8", "entries": "<u4", "vectors": "i1"}
_BATCH = 512
_scratch = threading.local()


def rounded(sketches: Sketches) -> Sketches:
    """As a store gives them back, so that a query equals its copy in the lake."""
    weights = np.rint(sketches.weights * WEIGHT_STEPS) / WEIGHT_STEPS
    vectors = np.rint(sketches.vectors * _VECTOR_STEPS).clip(-127, 127) / _VECTOR_STEPS
    return Sketches(sketches.offsets, sketches.slots, weights, vectors)


@dataclass(frozen=True)
class Block:
    """Stored sketches, with weights and vectors still in whole steps."""

    starts: Ints
    slots: Ints
    weights: Floats
    vectors: Floats

    def products(self, query: Sketches) -> Floats:
        """The similarity of one sketch to each of these."""
        if not hasattr(_scratch, "weights"):  # allocating it costs more than a query does
            _scratch.weights = np.zeros(2**SLOT_BITS, np.float32)
        try:
            _scratch.weights[query.slots] = query.weights
            terms = _scratch.weights.take(self.slots)
        finally:
            _scratch.weights[query.slots] = 0
        terms *= self.weights
        sparse, dense = np.add.reduceat(terms, self.starts), self.vectors @ query.vectors[0]
        products: Floats = sparse / WEIGHT_STEPS + dense / _VECTOR_STEPS
        return products


class Store:
    """Sketches by position, mapped from a folder."""

    def __init__(self, folder: Path) -> None:
        arrays = AppendedArrays(folder, _TYPES)
        self._offsets, self._entries = arrays["offsets"], arrays["entries"]
        self._vectors = arrays["vectors"].reshape(len(self), -1)

    @classmethod
    def write(cls, folder: Path, batches: Iterable[Sketches]) -> Store:
        """Stream the sketches into `folder`."""
        arrays, written = AppendedArrays(folder, _TYPES), 0
        arrays.append(offsets=np.zeros(1))
        for batch in map(rounded, batches):
            entries = batch.slots << WEIGHT_BITS | np.rint(batch.weights * WEIGHT_STEPS).astype(np.int64)
            vectors = batch.vectors * _VECTOR_STEPS
            arrays.append(offsets=written + batch.offsets[1:], entries=entries, vectors=vectors)
            written += len(entries)
        return cls(folder)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @property
    def entries(self) -> int:
        """How many slots all sketches fill."""
        return len(self._entries)

    def batches(self, size: int = _BATCH) -> Iterator[Ints]:
        """All positions, in order, `size` at a time."""
        return (np.arange(start, min(start + size, len(self))) for start in range(0, len(self), size))

    def take(self, positions: Ints) -> Sketches:
        """The sketches at `positions`."""
        offsets, entries = self._gather(positions)
        weights = (entries & WEIGHT_STEPS).astype(np.float32) / WEIGHT_STEPS
        vectors = self._vectors[positions].astype(np.float32) / _VECTOR_STEPS
        return Sketches(offsets, (entries >> WEIGHT_BITS).astype(np.int64), weights, vectors)

    def block(self, positions: Ints) -> Block:
        """The sketches at `positions`, to be compared with queries."""
        offsets, entries = self._gather(positions)
        slots, steps = (entries >> WEIGHT_BITS).astype(np.intp), (entries & WEIGHT_STEPS).astype(np.float32)
        return Block(offsets[:-1], slots, steps, self._vectors.take(positions, axis=0).astype(np.float32))

    def dense_products(self, vector: Floats, positions: Ints) -> Floats:
        """The dense part alone of a sketch's similarity to those at `positions`."""
        products: Floats = self._vectors.take(positions, axis=0).astype(np.float32) @ vector / _VECTOR_STEPS
        return products

    @cached_property
    def vectors(self) -> Floats:
        """Every dense part, in memory: for small lakes only."""
        return self._vectors.astype(np.float32) / _VECTOR_STEPS

    def _gather(self, positions: Ints) -> tuple[Ints, Ints]:
        starts = self._offsets[positions]
        lengths = self._offsets[positions + 1] - starts
        return offsets_of(lengths), self._entries.take(ranges(starts, lengths))
