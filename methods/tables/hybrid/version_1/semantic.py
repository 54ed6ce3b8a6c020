"""Similarities of meaning, from sentence embeddings and word vectors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.methods.encoders.minilm import minilm_tokenizer
from twinbench.methods.tables.hybrid.version_1.reading import Reading
from twinbench.methods.word_vectors.vectors import WordVectors

# Added to squared lengths, so that a vector at the very centre doesn't turn rounding into a direction.
_SHORTEST = 1e-4
_MOST_WORDS = 200  # of a view, in matching
# BERT's vocabulary lists whole words by falling frequency, from about here.
_FIRST_WORD = 1900
_RAREST = 90_000  # the rank given to a word that it lacks


@dataclass(frozen=True)
class EmbeddingMoments:
    """The mean and covariance of the training tables' embeddings, by view."""

    means: dict[str, Floats]
    covariances: dict[str, Floats]

    def features(self, reading: Reading, sides: Ints) -> dict[str, list[Floats]]:
        """By family, one value a pair."""
        embeddings, topics = [], []
        for view, vectors in reading.embeddings.items():
            centred = (vectors.astype(np.float64) - self.means[view]) * vectors.any(axis=1, keepdims=True)
            embeddings.append(_cosines(centred, centred, sides))
            # The correlation of the two tables' similarities to the training tables, which needn't be kept.
            topics.append(_cosines(centred @ self.covariances[view], centred, sides))
        return {"embeddings": embeddings, "topics": topics}


def _cosines(mapped: Floats, vectors: Floats, sides: Ints) -> Floats:
    """Under the inner product mapped[i] · vectors[j]."""
    lengths = np.sqrt((mapped * vectors).sum(axis=1) + _SHORTEST)
    cosines: Floats = (mapped[sides[:, 0]] * vectors[sides[:, 1]]).sum(axis=1) / lengths[sides].prod(axis=1)
    return cosines


def word_matches(reading: Reading, sides: Ints, vectors: WordVectors) -> list[Floats]:
    """For each view, the mean cosine of a word to its nearest in the other table. Rare words weigh more."""
    positions: dict[str, int] = {}

    def numbered(text: str) -> Ints:
        words = list(dict.fromkeys(text.split()))[:_MOST_WORDS]
        return np.array([positions.setdefault(word, len(positions)) for word in words], dtype=np.int64)

    views = [list(map(numbered, reading.words[view])) for view in ("caption", "header", "body", "whole")]
    directions, weights = unit_rows(vectors.lookup(list(positions))), _rarities(list(positions))

    def match(left: Ints, right: Ints) -> float:
        if not (len(left) and len(right)):
            return 0.0
        cosines = directions[left] @ directions[right].T
        there = cosines.max(axis=1) @ weights[left] / weights[left].sum()
        back = cosines.max(axis=0) @ weights[right] / weights[right].sum()
        return float(there + back) / 2

    return [np.array([match(view[left], view[right]) for left, right in sides.tolist()]) for view in views]


def _rarities(words: Sequence[str]) -> Floats:
    """By Zipf's law, the log of a word's rank stands in for its idf in English at large."""
    pieces = minilm_tokenizer().split(words, 2)
    ranks = np.array([ids[0] - _FIRST_WORD if len(ids) == 1 else _RAREST for ids in pieces])
    rarities: Floats = np.log(np.maximum(ranks, 100) / 50)
    return rarities
