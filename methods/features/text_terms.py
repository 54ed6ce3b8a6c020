"""The terms by which a text finds a table: stems, prefixes, pairs of words and whole cells, in any script."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.methods.features.characters import HASH_BITS, Characters
from twinbench.methods.features.runs import firsts_of, offsets_of, ranges
from twinbench.methods.features.tokens import spaced

FIELD_TERMS = 2**HASH_BITS  # a term is its field times this, plus a hash
CELL_BREAK = "\0"  # a text may hold many cells, since that is much quicker to read than many texts
_LONGEST_PHRASE = 6  # words, of a cell that counts as a whole
_SHORTEST_STEM = 3
# Indexes store the stems' hashes, so these rules stand in for Snowball, whose stems may change between
# versions. They are English endings. Each step takes off the first of its own that a word has, so that
# "studies" and "study" have one stem.
_SUFFIX_STEPS = (("s",), ("ing", "ed"), ("ie", "e", "y", "i"))
_FIRST_WIDE = 0x2E80  # from here on, letters are those of Chinese, Japanese and Korean
_PAIR_FACTOR = 0x2545F491
_NUMBER_FACTOR = 2  # a number has no prefix, so its word counts for both


class TermField(IntEnum):
    """A kind of term. Each is scored as a document of its own."""

    WORDS = 0  # stems, anywhere in the table
    PREFIXES = 1  # the first letters of words, for the forms that no stem joins
    PAIRS = 2  # two words in a row, in one cell
    CELLS = 3  # all the words of a short cell, in any order
    HEADER = 4  # stems
    CAPTION = 5  # stems


class Terms(NamedTuple):
    """Some terms of one field. Each stands for the words from its `firsts` to its `lasts`."""

    field: TermField
    firsts: Ints
    lasts: Ints
    hashes: Ints

    @property
    def keys(self) -> Ints:
        """The terms, as numbers that no two fields share."""
        return np.asarray(self.field.value * FIELD_TERMS + self.hashes)


class TextWords:
    """The words of many texts, in order. `firstName` is two words.

    Attributes:
        characters: The characters of all the texts.
        starts: Where each word starts among the characters.
        ends: Where each word ends.
        owners: The index of each word's text.
        has_letters: Whether each word is of letters, and not a number.
        stems: The hash of each word without its English ending.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.characters = Characters(list(map(spaced, texts)))
        self.starts, self.ends = self.characters.words(split_case=True)
        self.owners = self.characters.owners(self.starts)
        breaks = np.flatnonzero(self.characters.codes == ord(CELL_BREAK))
        self._cells = (
            self.owners + np.bincount(self.starts.searchsorted(breaks), minlength=len(self) + 1).cumsum()[:-1]
        )
        self.has_letters = self.characters.are_letters(self.starts)
        self.stems = self._stems(self.starts, self.ends, self.has_letters)

    def __len__(self) -> int:
        return len(self.starts)

    def hashes(self) -> Ints:
        """The hashes of the words as they stand, as `hashed_words` gives them."""
        return self.characters.hashes(self.starts, self.ends)

    def single(self, field: TermField) -> Iterator[Terms]:
        """The stems, as terms of `field`. A word split at a capital, like `McDonald`, also counts whole."""
        every = np.arange(len(self))
        yield Terms(field, every, every, self.stems)
        touches = (self.starts[1:] == self.ends[:-1]) & self.has_letters[1:] & self.has_letters[:-1]
        if touches.any():
            edges = np.diff(touches.astype(np.int8), prepend=0, append=0)
            firsts, lasts = np.flatnonzero(edges > 0), np.flatnonzero(edges < 0)
            stems = self._stems(self.starts[firsts], self.ends[lasts], self.has_letters[firsts])
            yield Terms(field, firsts, lasts, stems)

    def prefixes(self) -> Iterator[Terms]:
        """The first letters of each word. How many it takes to tell words apart depends on the script."""
        words = np.flatnonzero(self.has_letters)
        initials = self.characters.codes[self.starts[words]]
        is_latin, is_wide = initials < 128, initials >= _FIRST_WIDE
        wide = words[is_wide]
        for chosen, lengths in (
            (words[is_latin], (4,)),
            (words[~is_latin & ~is_wide], (3, 5)),
            (wide, (1, 2)),
        ):
            for length in lengths if len(chosen) else ():
                ends = np.minimum(self.starts[chosen] + length, self.ends[chosen])
                yield Terms(
                    TermField.PREFIXES, chosen, chosen, self.characters.hashes(self.starts[chosen], ends)
                )
        if len(wide):  # these come as pairs of characters, and the second can be a word too
            yield Terms(
                TermField.PREFIXES, wide, wide, self.characters.hashes(self.ends[wide] - 1, self.ends[wide])
            )

    def pairs(self) -> Terms:
        """Each two words in a row in one cell, unless both are numbers.

        Pairs of numbers are many, and a date or a decimal is found as a whole cell anyway.
        """
        has_letters = self.has_letters[:-1] | self.has_letters[1:]
        firsts = np.flatnonzero((self._cells[:-1] == self._cells[1:]) & has_letters)
        hashes = (self.stems[firsts] * _PAIR_FACTOR + self.stems[firsts + 1]) % FIELD_TERMS
        return Terms(TermField.PAIRS, firsts, firsts + 1, hashes)

    def whole_cells(self) -> Terms:
        """Each short cell as one term."""
        firsts = firsts_of(self._cells)
        lasts = np.append(firsts[1:], len(self))[: len(firsts)] - 1
        is_short = lasts - firsts < _LONGEST_PHRASE
        return self._phrases(firsts[is_short], lasts[is_short])

    def _runs(self) -> Terms:
        """Every run of words that could be a whole cell, for the words of one text."""
        every = np.arange(len(self))
        counts = np.minimum(len(self) - every, _LONGEST_PHRASE)
        return self._phrases(np.repeat(every, counts), ranges(every, counts))

    def query(self, weights: Floats) -> tuple[Ints, Floats]:
        """The distinct terms that one text searches by, and their weights, from a weight for each word."""
        stems = list(self.single(TermField.WORDS))
        found = [*stems, *self.prefixes(), self.pairs(), self._runs()]
        found += [
            each._replace(field=field) for each in stems for field in (TermField.HEADER, TermField.CAPTION)
        ]
        terms = np.concatenate([each.keys for each in found])
        firsts = np.concatenate([each.firsts for each in found])
        lasts = np.concatenate([each.lasts for each in found])
        # A term of several words weighs as their mean does.
        sums = np.append(0, weights.cumsum(dtype=np.float64))
        means = (sums[lasts + 1] - sums[firsts]) / (lasts + 1 - firsts)
        means[: len(self)][~self.has_letters] *= _NUMBER_FACTOR
        order = np.lexsort((-means, terms))
        distinct = order[firsts_of(terms[order])]
        return terms[distinct], means[distinct]

    def _phrases(self, firsts: Ints, lasts: Ints) -> Terms:
        kept = (lasts > firsts) | self.has_letters[firsts]  # a lone number is a word already
        firsts, lasts, sums = firsts[kept], lasts[kept], offsets_of(self.stems)
        return Terms(TermField.CELLS, firsts, lasts, (sums[lasts + 1] - sums[firsts]) % FIELD_TERMS)

    def _stems(self, starts: Ints, ends: Ints, has_letters: Bools) -> Ints:
        ends = ends.copy()
        long = np.flatnonzero(has_letters & (ends - starts > _SHORTEST_STEM))
        ends[long] = _stem_ends(self.characters.codes, starts[long], ends[long])
        return self.characters.hashes(starts, ends)


def _stem_ends(codes: Ints, starts: Ints, ends: Ints) -> Ints:
    """Where words end without their suffixes, and without a doubled last letter: "winning" gives "win"."""
    shortest = starts + _SHORTEST_STEM
    for suffixes in _SUFFIX_STEPS:
        last_letters = [codes[ends - back] for back in range(1, max(map(len, suffixes)) + 1)]
        cuts = np.zeros(len(ends), np.int64)
        for suffix in reversed(suffixes):
            has_suffix = ends - len(suffix) >= shortest
            for letters, letter in zip(last_letters, reversed(suffix), strict=False):
                has_suffix &= letters == ord(letter)
            cuts[has_suffix] = len(suffix)
        ends = ends - cuts
    return np.asarray(ends - ((ends > shortest) & (codes[ends - 1] == codes[ends - 2])))
