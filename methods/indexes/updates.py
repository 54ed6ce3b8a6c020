"""What an index takes over from the one that it replaces."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from twinbench.core.arrays import Ints
from twinbench.core.sequences import Lazy
from twinbench.tasks.search.contract import Previous

T = TypeVar("T")


def added(items: Sequence[T], previous: Previous | None) -> Sequence[T]:
    """The new index's items that the previous one lacks, lazily. Without a previous index, that is all."""
    return Lazy(items.__getitem__, np.flatnonzero(previous.positions < 0)) if previous else items


def inside(previous: Previous | None, name: str) -> Previous | None:
    """The previous index's part that is in its subfolder `name`."""
    return previous and replace(previous, folder=previous.folder / name)


def new_positions(previous: Previous, count: int) -> Ints:
    """For each of the previous index's `count` items, its position in the new one, or -1."""
    positions = np.full(count, -1, np.int32)
    kept = np.flatnonzero(previous.positions >= 0)
    positions[previous.positions[kept]] = kept
    return positions


def spliced(old: NDArray[Any], new: NDArray[Any], previous: Previous) -> NDArray[Any]:
    """A row for each item of the new index: from `old`, or for an added item the next of `new`."""
    rows = old.take(previous.positions, axis=0)
    rows[previous.positions < 0] = new
    return rows
