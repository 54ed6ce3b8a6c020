"""What is known of English words before any table is seen: their vectors, rarity, synonyms and antonyms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Self

from twinbench.core.arrays import Floats, unit_rows
from twinbench.methods.features.columns.wordnet import ANTONYMS_FILE, SYNONYMS_FILE, WordList
from twinbench.methods.features.rarity import word_rarities

_RARE_DIGITS = 6  # a number this long is as rare as an unknown word
_LEAST_NAME_WEIGHT = 0.25


class Lexicon:
    """English words with their vectors, rarity and relatives. Copies of a method share one lexicon.

    Attributes:
        senses: The meanings of each lower-case noun. Synonyms have one in common.
        antonyms: The opposites of each lower-case word.
    """

    def __init__(self, lookup: Callable[[Sequence[str]], Floats], pieces: Sequence[str]) -> None:
        """`lookup` gives the vectors of any words, and `pieces` is BERT's uncased vocabulary."""
        self._lookup = lookup
        self._rarities = word_rarities(pieces)
        self.senses = WordList(SYNONYMS_FILE)
        self.antonyms = WordList(ANTONYMS_FILE)

    def vectors(self, words: Sequence[str]) -> Floats:
        """The words' unit vectors, (words, dimensions)."""
        return unit_rows(self._lookup(words))

    def rarity(self, text: str) -> float:
        """How much a lower-case word or value says: about 0.1 for "the" or "1", and 1 for an unknown one."""
        if text.isdecimal():
            return min(len(text) / _RARE_DIGITS, 1)
        return self._rarities.get(text, 1) if text.isascii() else 1

    def weight_in_name(self, word: str) -> float:
        """How much a word counts in a column's name. Rare words count more, but every word counts."""
        return _LEAST_NAME_WEIGHT + self.rarity(word)

    def __deepcopy__(self, memo: object) -> Self:
        return self
