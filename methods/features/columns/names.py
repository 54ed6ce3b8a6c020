"""Column names compared word by word: a word is found again as itself, shortened, or as a synonym."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import TypeAlias

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints, unit_rows
from twinbench.methods.features.columns.headers import FUNCTION_WORDS, acronyms, short_forms, singular
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.columns.terms import TermVectors, idf
from twinbench.methods.features.hashes import checksum

_Terms: TypeAlias = dict[str, float]

_LONGEST_PHRASE = 3
# What finding a word in another form is worth, where finding the word itself is worth 1.
_SYNONYM, _ABBREVIATION, _DOUBTFUL_ABBREVIATION = 0.8, 0.9, 0.5
_EVERYDAY_RARITY = 0.5  # a commoner word, such as "age" or "count", probably abbreviates nothing
_UNRELATED_COSINE = 0.2  # unrelated words' vectors reach about this


@dataclass(frozen=True)
class NameWords:
    """The words of a table's column names, one name after another. A column with no name has one empty word.

    Attributes:
        starts: Where each column's words start, and where the last column's end.
        weights: Each word's share of its name. Rare words, and those that few other names have, get more.
        vectors: A unit vector for each word.
        offered: The terms by which each word can be found.
        sought: The terms by which each word looks for others.
    """

    starts: Ints
    weights: Floats
    vectors: Floats
    offered: TermVectors
    sought: TermVectors

    @classmethod
    def of(cls, names: Sequence[Sequence[str]], lexicon: Lexicon) -> NameWords:
        """Prepare the names for comparison. `names` has the words of each column's name."""
        names = [name or [""] for name in names]
        words = [word for name in names for word in name]
        lengths = [len(name) for name in names]
        starts = np.cumsum([0, *lengths])

        holders = Counter(word for name in names for word in set(name))
        weights = np.array([lexicon.weight_in_name(word) for word in words])
        weights *= idf(np.array([holders[word] for word in words]), len(names))
        weights /= np.add.reduceat(weights, starts[:-1]).repeat(lengths)

        rows = {word: row for row, word in enumerate(holders)}
        vectors = lexicon.vectors(list(rows))[[rows[word] for word in words]]
        # The vectors of "2" and "3" are close, but "phone 2" is not "phone 3".
        vectors[[not word or word.isdecimal() for word in words]] = 0

        meanings, abbreviations = _other_forms(names, lexicon)
        terms = TermVectors.of([meanings, [_as_abbreviation(word, lexicon) for word in words], abbreviations])
        # An abbreviation must meet a full form, and never another word that could be shortened alike.
        offered, sought = terms.as_one_view([0, 1, 2]), terms.as_one_view([0, 2, 1])
        return cls(starts, weights.astype(np.float32), vectors, offered, sought)

    def name_vectors(self) -> Floats:
        """A unit vector for each column's name, or zeros."""
        return unit_rows(np.add.reduceat(self.vectors * self.weights[:, None], self.starts[:-1]))

    def coverage(self, other: NameWords, rows: slice) -> tuple[Floats, Floats]:
        """How much of each of our names in `rows` is found in each of theirs, and the reverse.

        Both are (2, our columns, their columns): by spelling and synonyms alone, then with vectors too.
        """
        first, last = self.starts[rows.start], self.starts[rows.stop]
        our_starts, their_starts = self.starts[rows] - first, other.starts[:-1]
        spelling = np.minimum(self.sought.products(other.offered, slice(first, last))[0], 1)
        meaning = (self.vectors[first:last] @ other.vectors.T - _UNRELATED_COSINE) / (1 - _UNRELATED_COSINE)
        alike = np.stack([spelling, np.maximum(spelling, meaning)])  # (2, our words, their words)

        ours_found = np.maximum.reduceat(alike, their_starts, axis=2) * self.weights[first:last, None]
        theirs_found = np.maximum.reduceat(alike, our_starts, axis=1) * other.weights
        return np.add.reduceat(ours_found, our_starts, 1), np.add.reduceat(theirs_found, their_starts, 2)


@dataclass(frozen=True)
class NameClashes:
    """What tells two similar names apart: opposite words ("old price", "new price"), or other numbers.

    Attributes:
        words: The words of each name that have an opposite.
        opposites: The opposites of those words.
        numbers: A hash of the numbers in each name, or 0 if it has none.
    """

    words: TermVectors
    opposites: TermVectors
    numbers: Ints

    @classmethod
    def of(cls, names: Sequence[Sequence[str]], lexicon: Lexicon) -> NameClashes:
        """Find the opposites and numbers in the names. `names` has the words of each column's name."""
        words, opposites = [], []
        for name in names:
            antonyms = {word: lexicon.antonyms[word] for word in map(singular, name)}
            # A name that has both, as "wins and losses" does, opposes neither.
            sided = [word for word, found in antonyms.items() if found and antonyms.keys().isdisjoint(found)]
            words.append(dict.fromkeys(sided, 1.0))
            opposites.append({antonym: 1.0 for word in sided for antonym in antonyms[word]})
        digits = ("".join(word.lstrip("0") for word in name if word.isdecimal()) for name in names)
        return cls(
            TermVectors.of([words]), TermVectors.of([opposites]), np.array(list(map(checksum, digits)))
        )

    def between(self, other: NameClashes, rows: slice) -> tuple[Bools, Bools]:
        """Whether our names in `rows` and theirs have opposite words, and whether they have other numbers."""
        ours, theirs = self.numbers[rows, None], other.numbers
        are_opposite = self.opposites.products(other.words, rows)[0] > 0
        return are_opposite, (ours != theirs) & (ours != 0) & (theirs != 0)


def _other_forms(names: Sequence[Sequence[str]], lexicon: Lexicon) -> tuple[list[_Terms], list[_Terms]]:
    """For each word of each name, the terms that mean the same, and its abbreviations.

    A run of words lends its terms to each of them, so both words of "family name" find "surname". The weights
    of two terms are multiplied when they meet.
    """

    @cache
    def forms_of(*run: str) -> tuple[_Terms, _Terms]:
        phrase = " ".join(run)
        senses = lexicon.senses[singular(phrase)] or lexicon.senses[phrase]
        same = {f"#{sense}": _SYNONYM**0.5 for sense in senses} | {singular("".join(run)): 1.0}
        return same, dict.fromkeys(acronyms(run) if len(run) > 1 else short_forms(singular(phrase)), 1.0)

    meanings: list[_Terms] = []
    abbreviations: list[_Terms] = []
    for name in names:
        first = len(meanings)
        meanings += [{} for _ in name]
        abbreviations += [{} for _ in name]
        for start, stop in _runs(name):
            same, shortened = forms_of(*name[start:stop])
            for position in range(first + start, first + stop):
                meanings[position] |= same
                abbreviations[position] |= shortened
    return meanings, abbreviations


def _runs(name: Sequence[str]) -> list[tuple[int, int]]:
    """The start and stop of each word, of the whole name, and of each short phrase within it."""
    words = [(start, start + 1) for start, word in enumerate(name) if word]
    ends = [position for position, word in enumerate(name) if word not in FUNCTION_WORDS]
    phrases = [(first, last + 1) for first, last in combinations(ends, 2) if last - first < _LONGEST_PHRASE]
    return words + phrases + [(0, len(name))] * (len(name) > 1)


def _as_abbreviation(word: str, lexicon: Lexicon) -> _Terms:
    if len(word) < 2:
        return {}
    is_doubtful = len(word) == 2 or lexicon.rarity(word) < _EVERYDAY_RARITY
    return {singular(word): _DOUBTFUL_ABBREVIATION if is_doubtful else _ABBREVIATION}
