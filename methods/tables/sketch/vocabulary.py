"""The words that have a vector, by their hashes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.encoders.identity import identify
from twinbench.methods.features.characters import Characters
from twinbench.methods.features.rarity import word_rarities
from twinbench.methods.features.runs import find, firsts_of, ranges
from twinbench.methods.word_vectors.vector_cache import Entries, cached_vectors

DIMENSIONS = 256
_FORMAT = 1  # of the cached entries
_SHORTEST_STEM, _LONGEST_STEM = 4, 14


@dataclass(frozen=True)
class Vocabulary:
    """Row -1 of `vectors` and `rarities` stands for every unknown word. Immutable, so copies share one."""

    hashes: Ints  # rising
    vectors: Ints  # int8, (words + 1, DIMENSIONS)
    rarities: Floats  # from about 0.1 for "the", to 1

    @classmethod
    def distilled(cls, encoder: str) -> Vocabulary:
        """From the encoder's pieces. Once this is cached, it needs neither the encoder nor its tokenizer."""
        words, rows = cached_vectors("words", [_FORMAT, identify(encoder).digest], lambda: _entries(encoder))
        text = Characters(words)
        hashes, kept = np.unique(text.hashes(text.starts, text.ends), return_index=True)
        vectors = np.vstack([rows[:, 1:].astype(np.int8)[kept], np.zeros(DIMENSIONS, np.int8)])
        return cls(hashes.astype(np.int32), vectors, np.append(rows[kept, 0], np.float32(1)))

    def rows(self, hashes: Ints) -> Ints:
        """Each word's row, or -1."""
        return find(self.hashes, hashes)

    def stem_rows(self, text: Characters, starts: Ints, ends: Ints) -> Ints:
        """For each word, the row of the longest known word that it starts with, or -1."""
        longest = np.minimum(ends - starts - 1, _LONGEST_STEM)
        counts = np.maximum(longest - _SHORTEST_STEM + 1, 0)
        owners = np.repeat(np.arange(len(starts)), counts)
        # Each word's prefixes, the longest first.
        rows = self.rows(text.hashes(starts[owners], -ranges(-starts - longest, counts)))
        known = np.flatnonzero(rows >= 0)
        chosen = known[firsts_of(owners[known])]
        stems = np.full(len(starts), -1)
        stems[owners[chosen]] = rows[chosen]
        return stems

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _entries(encoder: str) -> Entries:
    """The pieces that can start a word, in the scripts that the encoder reads: a rarity, then a vector."""
    from twinbench.methods.encoders.loading import load_encoder
    from twinbench.methods.encoders.minilm import minilm_tokenizer
    from twinbench.methods.word_vectors.distilled import distilled_vectors

    source = distilled_vectors(min(DIMENSIONS, load_encoder(encoder).dimensions), encoder)
    pieces = source.tokenizer.pieces
    # WordPiece marks the pieces that go on with a word, and other tokenizers those that start one.
    if not any(piece.startswith("##") and piece[2:].isalpha() for piece in pieces):
        pieces = tuple(piece[1:] if piece.startswith(("▁", "Ġ")) else "" for piece in pieces)
    ids = [
        id_ for id_, word in enumerate(pieces) if word.isalnum() and not source.tokenizer.lacks_script(word)
    ]
    words = [pieces[id_] for id_ in ids]

    # The ranks are always BERT's, since another tokenizer's ids mean something else.
    english = word_rarities(minilm_tokenizer().pieces)
    rarities = [english.get(word.lower(), 1) for word in words]

    # Half whitened: the leading axes, which tell kinds of word apart rather than topics, count for less.
    matrix = source.matrix[ids] / np.sqrt(np.maximum(source.matrix.std(axis=0), 1e-9))
    vectors = np.zeros((len(words), DIMENSIONS))
    vectors[:, : source.dimensions] = np.rint(matrix * (127 / np.abs(matrix).max()))
    # Numbers only blur what a table is about.
    vectors[[not word.isalpha() for word in words]] = 0
    return zip(words, np.column_stack([rarities, vectors]), strict=True)
