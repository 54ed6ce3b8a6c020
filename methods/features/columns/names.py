"""Column names compared word by word: a word is found again as itself, shortened, or as a synonym."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.methods.features.columns.headers import acronyms, short_forms, singular
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.columns.terms import TermVectors, idf

_LONGEST_PHRASE = 4
# What finding a word in another form is worth, where finding the word itself is worth 1.
_SYNONYM, _ABBREVIATION, _DOUBTFUL_ABBREVIATION = 0.8, 0.9, 0.5
_EVERYDAY_RARITY = 0.5  # a commoner word, such as "age" or "count", probably abbreviates nothing
_UNRELATED_COSINE = 0.2  # unrelated words' vectors reach about this
_LEAST_WORD_WEIGHT = 0.25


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
        """From each column's words."""
        names = [name or [""] for name in names]
        words = [word for name in names for word in name]
        lengths = [len(name) for name in names]
        starts = np.cumsum([0, *lengths])

        holders = Counter(word for name in names for word in set(name))
        rarities = np.array([_LEAST_WORD_WEIGHT + lexicon.rarity(word) for word in words])
        weights = rarities * idf(np.array([holders[word] for word in words]), len(names))
        weights /= np.add.reduceat(weights, starts[:-1]).repeat(lengths)

        vectors = lexicon.vectors(words)
        # The vectors of "2" and "3" are close, but "phone 2" is not "phone 3".
        vectors[[not word or word.isdecimal() for word in words]] = 0

        offered, sought = [], []
        for name in names:
            for word, (meanings, abbreviations) in zip(name, _other_forms(name, lexicon), strict=True):
                as_abbreviation = _as_abbreviation(word, lexicon)
                # An abbreviation must meet a full form, and never another word that could be shortened alike.
                offered.append(meanings | _marked("<", as_abbreviation) | _marked(">", abbreviations))
                sought.append(meanings | _marked(">", as_abbreviation) | _marked("<", abbreviations))
        return cls(
            starts, weights.astype(np.float32), vectors, TermVectors.of([offered]), TermVectors.of([sought])
        )

    def name_vectors(self) -> Floats:
        """A unit vector for each column's name, or zeros."""
        return unit_rows(np.add.reduceat(self.vectors * self.weights[:, None], self.starts[:-1]))

    def coverage(self, other: NameWords, start: int, stop: int) -> tuple[Floats, Floats]:
        """How much of each of our names from `start` to `stop` is found in each of theirs, and the reverse.

        Both are (2, our columns, their columns): by spelling and synonyms alone, then with vectors too.
        """
        first, last = self.starts[start], self.starts[stop]
        our_starts, their_starts = self.starts[start:stop] - first, other.starts[:-1]
        spelling = np.minimum(self.sought.products(other.offered, first, last)[0], 1)
        meaning = (self.vectors[first:last] @ other.vectors.T - _UNRELATED_COSINE) / (1 - _UNRELATED_COSINE)
        alike = np.stack([spelling, np.maximum(spelling, meaning)])  # (2, our words, their words)

        ours_found = np.maximum.reduceat(alike, their_starts, axis=2) * self.weights[first:last, None]
        theirs_found = np.maximum.reduceat(alike, our_starts, axis=1) * other.weights
        return np.add.reduceat(ours_found, our_starts, 1), np.add.reduceat(theirs_found, their_starts, 2)


def _other_forms(name: Sequence[str], lexicon: Lexicon) -> list[tuple[dict[str, float], dict[str, float]]]:
    """For each word, the terms that mean the same, and its abbreviations.

    A run of words lends its terms to each of them, so both words of "family name" find "surname". The weights
    of two terms are multiplied when they meet.
    """
    meanings: list[dict[str, float]] = [{} for _ in name]
    abbreviations: list[dict[str, float]] = [{} for _ in name]
    for start in range(len(name) if name[0] else 0):
        for stop in range(start + 1, min(start + _LONGEST_PHRASE, len(name)) + 1):
            run = name[start:stop]
            phrase = " ".join(run)
            senses = lexicon.senses(singular(phrase)) or lexicon.senses(phrase)
            same = {f"#{sense}": _SYNONYM**0.5 for sense in senses} | {singular("".join(run)): 1.0}
            shortened = dict.fromkeys(acronyms(run) if len(run) > 1 else short_forms(singular(phrase)), 1.0)
            for position in range(start, stop):
                meanings[position] |= same
                abbreviations[position] |= shortened
    return list(zip(meanings, abbreviations, strict=True))


def _as_abbreviation(word: str, lexicon: Lexicon) -> dict[str, float]:
    if len(word) < 2:
        return {}
    is_doubtful = len(word) == 2 or lexicon.rarity(word) < _EVERYDAY_RARITY
    return {singular(word): _DOUBTFUL_ABBREVIATION if is_doubtful else _ABBREVIATION}


def _marked(mark: str, terms: dict[str, float]) -> dict[str, float]:
    return {mark + term: weight for term, weight in terms.items()}
