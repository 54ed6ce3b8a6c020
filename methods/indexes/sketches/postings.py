"""The inverted index: for each slot, the tables that fill it, the heaviest first.

A small lake's is complete, and gives exact similarities. A large lake's keeps a bounded number of slots a
table and of tables a slot, so finding candidates costs the same whatever the lake's size.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import find, firsts_of, largest, owners_of, ranges, totals
from twinbench.methods.indexes.sketches.appended import AppendedArrays
from twinbench.methods.indexes.sketches.sketches import SLOT_BITS, Sketches
from twinbench.methods.indexes.sketches.store import WEIGHT_BITS, WEIGHT_STEPS, Store

MOST_FOR_EXACT = 10_000  # tables
_SLOTS_A_TABLE, _TABLES_A_SLOT = 48, 1024
_PIECE = 2**20
_TYPES = {"slots": "<i4", "fills": "<u4", "holders": "<u4", "weights": "<u2", "starts": "<i8"}


class Postings:
    """Mapped from a folder."""

    def __init__(self, folder: Path) -> None:
        arrays = AppendedArrays(folder, _TYPES)
        self._slots, self._starts = arrays["slots"], arrays["starts"]
        self._fills = arrays["fills"]  # how many tables fill each slot, listed or not
        self._holders, self._weights = arrays["holders"], arrays["weights"]

    @classmethod
    def write(cls, folder: Path, store: Store) -> Postings:
        """Invert the store."""
        complete = len(store) <= MOST_FOR_EXACT
        fills = np.zeros(2**SLOT_BITS, np.int64)
        for positions in store.batches():
            np.add.at(fills, store.take(positions).slots, 1)
        arrays, written = AppendedArrays(folder, _TYPES), 0
        arrays.append(starts=np.zeros(1))
        for piece in _pieces(_sorted_postings(store, None if complete else fills)):
            slots = (piece >> 32 + WEIGHT_BITS).view(np.int64)
            firsts = firsts_of(slots)
            lengths = np.diff(firsts, append=len(piece)).clip(max=len(store) if complete else _TABLES_A_SLOT)
            kept = piece[ranges(firsts, lengths)]
            arrays.append(slots=slots[firsts], fills=fills[slots[firsts]], starts=written + lengths.cumsum())
            arrays.append(holders=kept & 0xFFFFFFFF, weights=~kept >> 32 & WEIGHT_STEPS)
            written += len(kept)
        return cls(folder)

    def sparse_products(self, query: Sketches, tables: int) -> Floats:
        """The sparse part of one sketch's similarity to each of a small lake's tables."""
        lists = find(self._slots, query.slots)
        known = lists >= 0
        _, holders, terms = self._walk(lists[known], query.weights[known], tables)
        return np.asarray(np.bincount(holders, terms, tables), np.float64)

    def estimates(self, queries: Sketches, slots: int, depth: int) -> tuple[Ints, Ints, Floats]:
        """Parts of sparse similarities, from the first `depth` tables of each query's most telling `slots`.

        Returns the query, the table and the sum for each pair that is met, by query.
        """
        lists = find(self._slots, queries.slots)
        promise = np.where(lists >= 0, _promise(queries.weights, self._fills[lists], depth), 0)
        chosen = largest(queries.offsets, promise, slots)
        chosen = chosen[lists[chosen] >= 0]
        lengths, holders, terms = self._walk(lists[chosen], queries.weights[chosen], depth)
        keys, sums = totals(np.repeat(owners_of(queries.offsets)[chosen] << 32, lengths) | holders, terms)
        return keys >> 32, keys & 0xFFFFFFFF, sums

    def _walk(self, lists: Ints, weights: Floats, depth: int) -> tuple[Ints, Ints, Floats]:
        starts = self._starts[lists]
        lengths = np.minimum(self._starts[lists + 1] - starts, depth)
        entries = ranges(starts, lengths)
        terms = np.repeat(weights / WEIGHT_STEPS, lengths) * self._weights.take(entries)
        return lengths, self._holders.take(entries), terms


def _promise(weights: Floats, fills: Ints, depth: int) -> Floats:
    """What a slot is worth for finding a table: less if its list is cut short, or links to no other."""
    promise: Floats = weights * np.sqrt(depth / np.maximum(fills, depth), dtype=np.float32)
    promise[fills == 1] /= 2
    return promise


def _sorted_postings(store: Store, fills: Ints | None) -> Ints:
    """Slot, falling weight and position, in one integer each. With `fills`, only each table's best."""
    postings = np.empty(store.entries if fills is None else _SLOTS_A_TABLE * len(store), np.uint64)
    count = 0
    for positions in store.batches():
        batch = store.take(positions)
        lightness = WEIGHT_STEPS - np.rint(batch.weights * WEIGHT_STEPS).astype(np.int64)
        packed = (batch.slots << WEIGHT_BITS | lightness) << 32 | positions[owners_of(batch.offsets)]
        if fills is not None:
            promise = _promise(batch.weights, fills[batch.slots], _TABLES_A_SLOT)
            packed = packed[largest(batch.offsets, promise, _SLOTS_A_TABLE)]
        postings[count : count + len(packed)] = packed.view(np.uint64)
        count += len(packed)
    postings[:count].sort()
    return postings[:count]


def _pieces(postings: Ints) -> Iterator[Ints]:
    """Cut between slots, so that no working copy is as large as the whole."""
    slots = np.unique(postings[_PIECE::_PIECE] >> 32 + WEIGHT_BITS)
    return filter(len, np.split(postings, np.searchsorted(postings, slots << 32 + WEIGHT_BITS)))
