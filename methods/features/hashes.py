"""Hashes of single texts. Saved models and indexes hold their values, so they never change."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import methodcaller

import numpy as np

from twinbench.core.arrays import Floats, Ints


def checksum(text: str) -> int:
    """A 32-bit hash that is the same in every process."""
    return zlib.crc32(text.encode(errors="replace"))


def checksums(texts: Iterable[str]) -> Iterator[int]:
    """The `checksum` of each text. This takes half the time of calling it on each."""
    return map(zlib.crc32, map(methodcaller("encode", "utf-8", "replace"), texts))


def word_counts(words: Sequence[str] | Counter[str]) -> tuple[Ints, Floats]:
    """The words' distinct hashes, ascending, and how often each occurs."""
    counts = Counter(words)
    terms, merged = np.unique(np.fromiter(checksums(counts), np.int64, len(counts)), return_inverse=True)
    return terms, np.bincount(merged, list(counts.values())).astype(np.float64)
