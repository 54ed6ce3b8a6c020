"""Readings as bytes: sparse vectors, which are an inverted index's documents, and readings of two parts."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import offsets_of
from twinbench.methods.indexes.inverted import TERMS
from twinbench.tasks.search.lake import Lazy

_ENTRY = np.dtype([("term", "<i8"), ("value", "<f4")])
_BYTES_AT_ONCE = 2**22
_LENGTH = struct.Struct("<I")  # of a reading's first part


def pack(terms: Ints | Sequence[int], values: Floats | Sequence[float]) -> bytes:
    """A document, from its distinct terms and their values."""
    entries = np.empty(len(terms), _ENTRY)
    entries["term"], entries["value"] = terms, values
    return entries.tobytes()


def unpack(documents: Sequence[bytes]) -> scipy.sparse.csr_array:
    """(documents, TERMS), from what pack() gave."""
    entries = np.frombuffer(b"".join(documents), _ENTRY)
    offsets = offsets_of(np.array([len(each) // _ENTRY.itemsize for each in documents], np.int64))
    parts = entries["value"].copy(), entries["term"].copy(), offsets
    return scipy.sparse.csr_array(parts, (len(documents), TERMS))


def unpack_in_batches(documents: Iterable[bytes]) -> Iterator[scipy.sparse.csr_array]:
    """unpack(), in bounded memory."""
    held, size = [], 0
    for document in documents:
        held.append(document)
        size += len(document)
        if size >= _BYTES_AT_ONCE:
            yield unpack(held)
            held, size = [], 0
    if held:
        yield unpack(held)


def joined(first: bytes, second: bytes) -> bytes:
    """One reading of two parts."""
    return _LENGTH.pack(len(first)) + first + second


def parts_of(readings: Sequence[bytes]) -> tuple[Sequence[bytes], Sequence[bytes]]:
    """The first and the second parts of joined readings, lazily."""

    def split(position: int) -> tuple[bytes, bytes]:
        reading = readings[position]
        end = _LENGTH.size + _LENGTH.unpack_from(reading)[0]
        return reading[_LENGTH.size : end], reading[end:]

    positions = range(len(readings))
    return Lazy(lambda position: split(position)[0], positions), Lazy(
        lambda position: split(position)[1], positions
    )
