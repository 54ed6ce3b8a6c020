"""The dense parts of sketches, quantised to one byte an entry."""

from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.arrays import ArrayStore

_BYTE_STEPS = 256  # the stored number that stands for 1
_SCANNED_AT_ONCE = 512


class ByteVectors:
    """Vectors with no entry beyond 0.5, at one byte an entry, mapped from a folder."""

    def __init__(self, folder: Path) -> None:
        self.steps: Ints = ArrayStore(folder)["steps"]

    @staticmethod
    def quantise(vectors: Floats) -> Ints:
        """The bytes that stand for vectors."""
        return np.asarray(np.rint(vectors * _BYTE_STEPS).clip(-127, 127), np.int8)

    @staticmethod
    def dequantise(steps: Ints) -> Floats:
        """The vectors that bytes stand for."""
        return steps.astype(np.float32) / _BYTE_STEPS

    @staticmethod
    def append(folder: Path, steps: Ints) -> None:
        """Store more vectors, given as `quantise` makes them."""
        ArrayStore(folder).append(steps=steps)

    def products(self, query: Floats, positions: Ints | None = None) -> Floats:
        """The query's inner product with the vectors at `positions`, or with all."""
        query = query.astype(np.float32) / _BYTE_STEPS
        if positions is not None:
            return np.asarray(self.steps.take(positions, axis=0).astype(np.float32) @ query)
        starts = range(0, len(self.steps), _SCANNED_AT_ONCE)
        return np.concatenate(
            [self.steps[start : start + _SCANNED_AT_ONCE].astype(np.float32) @ query for start in starts]
        )
