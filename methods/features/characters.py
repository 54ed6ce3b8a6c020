"""Many texts as one array of characters, in which words and shapes are found and hashed all at once.

Words are those of `tokens.plain_words`. The hash is our own, since saved models hold its values.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from twinbench.core.arrays import Bools, Ints
from twinbench.methods.features.runs import offsets_of, ranges
from twinbench.methods.features.tokens import spaced, without_accents

HASH_BITS = 29
_OTHER, _DIGIT, _LOWER, _UPPER = range(4)  # a letter without case, or a mark, counts as lower
_SYMBOLS = np.array([0, ord("9"), ord("a"), ord("A")], np.uint32)
_BASE, _MIXER = 0x9E3779B97F4A7C15, np.uint64(0xD6E8FEB86659FD93)


class Characters:
    """The characters of many texts, end to end, with a space before and after each text.

    Text `i` is the span from `starts[i]` to `ends[i]`. `codes` holds each character's code point, in lower
    case and without Latin accents.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.starts: Ints = offsets_of(lengths + 1)[:-1] + 1
        self.ends: Ints = self.starts + lengths
        self._owners = np.repeat(np.arange(len(texts), dtype=np.int32), lengths + 1)
        codes = np.frombuffer(f" {' '.join(texts)} ".encode("utf-32-le", "surrogatepass"), "<u4")
        # ASCII has a row each in the table, and the other characters that occur follow.
        rows, table = codes.astype(np.intp), _ASCII
        if len(wide := np.flatnonzero(codes >= len(_ASCII))):
            distinct, inverse = np.unique(codes[wide], return_inverse=True)
            rows[wide] = len(_ASCII) + inverse
            table = np.vstack([_ASCII, list(map(_described, distinct.tolist()))])
        self._kinds = table[:, 0].astype(np.uint8).take(rows)
        self.codes = table[:, 1].astype(np.uint32).take(rows)
        self._sums = _prefix_sums(self.codes)

    def owners(self, positions: Ints) -> Ints:
        """The text that each position is in."""
        return self._owners[positions - 1]

    def hashes(self, starts: Ints, ends: Ints) -> Ints:
        """Hash each span, ignoring case and Latin accents. The hashes are the same on every machine."""
        return _span_hashes(self._sums, starts, ends)

    def words(self, split_case: bool) -> tuple[Ints, Ints]:
        """The starts and ends of the runs of letters and of digits. `split_case` also splits `firstName`."""
        kinds = self._kinds
        classes = np.minimum(kinds, _LOWER)
        edges = classes[1:] != classes[:-1]
        if split_case:
            edges[:-1] |= (kinds[:-2] == _LOWER) & (kinds[1:-1] == _UPPER) & (kinds[2:] == _LOWER)
        bounds = np.flatnonzero(edges) + 1
        kept = np.flatnonzero(classes[bounds])
        return bounds[kept], bounds[kept + 1]

    def are_letters(self, positions: Ints) -> Bools:
        """Which characters are letters or their marks."""
        letters: Bools = self._kinds[positions] >= _LOWER
        return letters

    def are_latin(self, positions: Ints) -> Bools:
        """Which characters are ASCII, but for their accents."""
        latin: Bools = self.codes[positions] < len(_ASCII)
        return latin

    def are_names(self, starts: Ints, ends: Ints) -> Bools:
        """Which words have a capital inside, or join letters to digits: COCO, ResNet, p53, CIFAR-10."""
        capitals = np.cumsum(self._kinds == _UPPER, dtype=np.int32)
        names: Bools = capitals[ends - 1] > capitals[starts]
        gaps = starts[1:] - ends[:-1]
        joined = (gaps == 0) | (gaps == 1) & (self.codes[ends[:-1]] == ord("-"))
        joined &= (self._kinds[starts[:-1]] != _DIGIT) & (self._kinds[starts[1:]] == _DIGIT)
        names[1:] |= joined
        names[:-1] |= joined
        return names

    def trigrams(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Each position in the words, and the hash of the three characters around it.

        Characters that are neither letters nor digits all count as the same one.
        """
        middles = ranges(starts, ends - starts)
        packed = np.zeros(len(middles), np.uint64)
        for positions in (middles - 1, middles, middles + 1):
            packed = packed << 21 | self.codes[positions] * (self._kinds[positions] != _OTHER)
        return middles, _mixed(packed * np.uint64(_BASE))

    def shapes(self, most: int) -> Ints:
        """The hash of the first `most` symbols of each text's shape: `Aa 99` for `March 15`."""
        kinds = self._kinds
        repeated = np.zeros(len(kinds), bool)
        repeated[1:] = (kinds[1:] >= _LOWER) & (kinds[1:] == kinds[:-1])
        kept = np.flatnonzero(~repeated)
        symbols = np.where(kinds[kept] == _OTHER, self.codes[kept], _SYMBOLS.take(kinds[kept]))
        starts, ends = np.searchsorted(kept, self.starts), np.searchsorted(kept, self.ends)
        return _span_hashes(_prefix_sums(symbols), starts, np.minimum(ends, starts + most))


def hashed_words(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """Every word of the texts, in order: the index of its text, and its hash of HASH_BITS bits.

    Words are those of `plain_words`, in any script. Case and Latin accents are ignored, and `firstName` is
    two words. Models and indexes store these hashes, so they never change.
    """
    characters = Characters([spaced(text) for text in texts])
    starts, ends = characters.words(split_case=True)
    return characters.owners(starts), characters.hashes(starts, ends)


def _described(code: int) -> tuple[int, int]:
    """A character's kind, and the code of its plainest form."""
    character = chr(code)
    category = unicodedata.category(character)
    if category[0] == "N":
        return _DIGIT, ord(str(unicodedata.decimal(character, character))[0])
    if category[0] not in "LM":
        return _OTHER, ord(" ") if character.isspace() else ord("-") if category == "Pd" else code
    return _UPPER if character.isupper() else _LOWER, ord(without_accents(character).casefold()[0])


_ASCII = np.array(list(map(_described, range(128))))


def _prefix_sums(codes: Ints) -> Ints:
    """A polynomial's running sums modulo 2**64: a span's hash is one subtraction (Karp and Rabin, 1987)."""
    sums = np.zeros(len(codes) + 1, np.uint64)
    np.cumsum(codes * _powers(_BASE, len(sums))[: len(codes)], out=sums[1:])
    return sums


def _span_hashes(sums: Ints, starts: Ints, ends: Ints) -> Ints:
    return _mixed((sums[ends] - sums[starts]) * _powers(pow(_BASE, -1, 2**64), len(sums))[starts] * _MIXER)


def _mixed(values: Ints) -> Ints:
    mixed: Ints = ((values ^ values >> 32) * _MIXER >> 64 - HASH_BITS).view(np.int64)
    return mixed


def _powers(base: int, count: int) -> Ints:
    return _powers_up_to(base, max(count.bit_length(), 16))


@cache
def _powers_up_to(base: int, bits: int) -> Ints:
    return np.cumprod(np.full(2**bits, base, np.uint64))
