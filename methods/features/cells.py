"""Cells in an order that depends on their content alone."""

from collections import Counter
from collections.abc import Iterable

from twinbench.methods.features.hashes import checksum


def ranked(cells: Iterable[str]) -> list[str]:
    """The distinct filled cells, the commonest first.

    A hash breaks ties, so tables that share cells tend to put the same ones first.
    """
    counts = Counter(filter(None, map(str.strip, cells)))
    return sorted(counts, key=lambda cell: (-counts[cell], checksum(cell), cell))


def clipped(text: str, words: int) -> str:
    """The first `words` space-separated words."""
    return " ".join(text.split(maxsplit=words)[:words])
