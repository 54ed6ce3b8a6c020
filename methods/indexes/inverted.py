"""An inverted index of sparse vectors, built in bounded memory and searched from mapped files."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.arrays import allocated, mapped

# A sparse vector is an array of these, with distinct features. Its bytes are a table's reading.
ENTRY = np.dtype([("feature", "<i8"), ("value", "<f4")])
Entries: TypeAlias = NDArray[Any]
_CHUNK_BYTES = 2**23


class Statistics(NamedTuple):
    """Of the whole lake."""

    tables: int
    mean_sum: float  # of a table's values


# Takes values, the table of each counted from 0, and how many of the lake's tables have each one's feature.
Weigh: TypeAlias = Callable[[Floats, Ints, Ints, Statistics], Floats]


def entries(features: Ints | Sequence[int], values: Floats | Sequence[float]) -> Entries:
    """A sparse vector."""
    vector = np.empty(len(features), ENTRY)
    vector["feature"], vector["value"] = features, values
    return vector


def chunks(readings: Sequence[bytes]) -> Iterator[tuple[int, Ints, Entries]]:
    """Whole tables, in bounded chunks: the first's position, each entry's table from 0, and entries."""
    held: list[bytes] = []
    size = 0
    for position, reading in enumerate(readings, 1):
        held.append(reading)
        size += len(reading)
        if size >= _CHUNK_BYTES or position == len(readings):
            tables = np.repeat(np.arange(len(held)), [len(each) // ENTRY.itemsize for each in held])
            yield position - len(held), tables, np.frombuffer(b"".join(held), ENTRY)
            held, size = [], 0


def write_inverted(folder: Path, readings: Sequence[bytes], weigh: Weigh | None = None) -> None:
    """Index the readings in two passes. `weigh` turns their values into those that are stored."""
    features, frequencies, total = _vocabulary(readings)
    statistics = Statistics(len(readings), total / len(readings))
    starts = np.r_[0, np.cumsum(frequencies)]
    postings, weights = (
        allocated(folder / f"{name}.npy", int(starts[-1]), kind)
        for name, kind in (("postings", np.int32), ("weights", np.float32))
    )
    free = starts[:-1].copy()
    for first, tables, chunk in chunks(readings):
        order = np.argsort(chunk["feature"], kind="stable")
        present, offsets, counts = np.unique(chunk["feature"][order], return_index=True, return_counts=True)
        terms = np.searchsorted(features, present)
        values = chunk["value"][order]
        if weigh:
            values = weigh(values, tables[order], np.repeat(frequencies[terms], counts), statistics)
        slots = np.repeat(free[terms] - offsets, counts) + np.arange(len(chunk))
        postings[slots], weights[slots] = first + tables[order], values
        free[terms] += counts
    postings.flush()
    weights.flush()
    for name, array in (("features", features), ("starts", starts), ("tables", np.array([len(readings)]))):
        np.save(folder / f"{name}.npy", array)


def _vocabulary(readings: Sequence[bytes]) -> tuple[Ints, Ints, float]:
    """The features, ascending; how many tables have each; and the sum of all values."""
    parts: list[tuple[Ints, Ints]] = []
    total = 0.0
    for _, _, chunk in chunks(readings):
        parts.append(np.unique(chunk["feature"], return_counts=True))
        total += float(chunk["value"].sum(dtype=np.float64))
        # Merging only when the newer parts outweigh the first keeps the time near linear.
        if sum(len(features) for features, _ in parts) > 2 * len(parts[0][0]):
            parts = [_merged(parts)]
    return *_merged(parts), total


def _merged(parts: Sequence[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    features, terms = np.unique(np.concatenate([each for each, _ in parts]), return_inverse=True)
    return features, np.bincount(terms, np.concatenate([counts for _, counts in parts])).astype(np.int64)


class InvertedIndex:
    """What write_inverted() stored, memory-mapped."""

    def __init__(self, folder: Path) -> None:
        self._features, self._starts, self._postings, self._weights, tables = (
            mapped(folder / f"{name}.npy") for name in ("features", "starts", "postings", "weights", "tables")
        )
        self.tables = int(tables[0])

    def frequencies(self, features: Ints) -> Ints:
        """How many tables have each feature."""
        return self._spans(features)[1]

    def products(self, features: Ints, values: Floats) -> Floats:
        """The inner product of a sparse vector with each table's."""
        starts, counts = self._spans(features)
        slots = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        weights = self._weights[slots] * np.repeat(values, counts)
        return np.bincount(self._postings[slots], weights, minlength=self.tables).astype(float, copy=False)

    def _spans(self, features: Ints) -> tuple[Ints, Ints]:
        """Where each feature's postings start, and how many there are."""
        starts, ends = (self._starts[np.searchsorted(self._features, features, side)] for side in _SIDES)
        return starts, ends - starts


_SIDES: tuple[Any, Any] = ("left", "right")
