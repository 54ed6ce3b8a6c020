"""Going through more items than fit in memory: lazily, in batches, or by a sample."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar, overload

import numpy as np

from twinbench.core.arrays import Ints

T = TypeVar("T")


class Lazy(Sequence[T]):
    """`item(position)` for each of `positions`, called on every access. A slice is as lazy."""

    def __init__(self, item: Callable[[int], T], positions: Ints | Sequence[int]) -> None:
        self._item, self._positions = item, positions

    def __len__(self) -> int:
        return len(self._positions)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Lazy[T]: ...
    def __getitem__(self, index: int | slice) -> T | Lazy[T]:
        if isinstance(index, slice):
            return Lazy(self._item, self._positions[index])
        return self._item(int(self._positions[index]))

    def __iter__(self) -> Iterator[T]:
        return (self._item(int(position)) for position in self._positions)


def batches(items: Sequence[T], size: int = 64) -> Iterator[list[T]]:
    """The items in order, in lists of at most `size`."""
    for start in range(0, len(items), size):
        yield list(items[start : start + size])


def position_batches(count: int, size: int) -> Iterator[Ints]:
    """The positions from 0 to `count`, in order, `size` at a time."""
    return (np.arange(start, min(start + size, count)) for start in range(0, count, size))


def batches_by_size(
    items: Iterable[T], size_of: Callable[[T], int], full_size: int, most_items: int | None = None
) -> Iterator[list[T]]:
    """The items in order, in lists that end once their sizes reach `full_size`, or at `most_items`."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= full_size or (most_items is not None and len(batch) >= most_items):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def sample(items: Sequence[T], most: int) -> Lazy[T]:
    """At most `most` items, evenly spaced. A lake is in the order of its digests, so this is fair."""
    count = min(most, len(items))
    return Lazy(items.__getitem__, np.arange(count) * len(items) // max(count, 1))
