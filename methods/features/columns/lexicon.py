"""What is known of English words before any table is seen: their vectors, rarity and synonyms."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from twinbench.core.arrays import Floats, unit_rows

SYNONYMS_FILE = Path(__file__).parent / "wordnet" / "synonyms.txt"
# BERT's vocabulary lists single characters first, and then whole words by falling frequency.
_FIRST_WORD = 1900
_COMMONEST, _RAREST = 100, 90_000  # ranks; the last is that of a word which the vocabulary lacks
_RARE_DIGITS = 6  # a number this long is as rare as an unknown word


class Lexicon:
    """Immutable, so copies of a method share one."""

    def __init__(self, lookup: Callable[[Sequence[str]], Floats], pieces: Sequence[str]) -> None:
        """From a function that gives any words' vectors, and BERT's uncased vocabulary."""
        self._lookup = lookup
        self._ranks = dict(zip(pieces[_FIRST_WORD:], range(len(pieces)), strict=False))
        self._synonym_lines = SYNONYMS_FILE.read_text(encoding="ascii").splitlines()

    def vectors(self, words: Sequence[str]) -> Floats:
        """Unit vectors, (words, dimensions)."""
        return unit_rows(self._lookup(words))

    def rarity(self, text: str) -> float:
        """How much a lower-case word or value says: about 0.1 for "the" or "1", and 1 for an unknown one."""
        if text.isdecimal():
            return min(len(text) / _RARE_DIGITS, 1)
        rank = _COMMONEST if len(text) == 1 and text.isascii() else self._ranks.get(text)
        if rank is None:
            return 1
        # By Zipf's law, the logarithm of a word's rank stands in for its idf in English at large.
        return math.log(2 * max(rank, _COMMONEST) / _COMMONEST) / math.log(2 * _RAREST / _COMMONEST)

    def senses(self, phrase: str) -> list[str]:
        """The ids of a lower-case noun's meanings in WordNet. Synonyms have one in common."""
        start = f"{phrase}\t"
        position = bisect_left(self._synonym_lines, start)
        lines = self._synonym_lines[position : position + 1]
        return lines[0].removeprefix(start).split() if lines and lines[0].startswith(start) else []

    def __deepcopy__(self, memo: object) -> Self:
        return self
