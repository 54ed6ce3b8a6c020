"""Readings of two parts, for a retriever that keeps two indexes of the same tables."""

import struct
from collections.abc import Sequence

from twinbench.core.sequences import Lazy

_LENGTH = struct.Struct("<I")  # of a reading's first part


def joined(first: bytes, second: bytes) -> bytes:
    """Join two readings into one, which `parts_of` splits again."""
    return _LENGTH.pack(len(first)) + first + second


def parts_of(readings: Sequence[bytes]) -> tuple[Sequence[bytes], Sequence[bytes]]:
    """The first and the second parts of joined readings, lazily."""

    def split(position: int) -> tuple[bytes, bytes]:
        reading = readings[position]
        end = _LENGTH.size + _LENGTH.unpack_from(reading)[0]
        return reading[_LENGTH.size : end], reading[end:]

    positions = range(len(readings))
    first_parts = Lazy(lambda position: split(position)[0], positions)
    second_parts = Lazy(lambda position: split(position)[1], positions)
    return first_parts, second_parts
