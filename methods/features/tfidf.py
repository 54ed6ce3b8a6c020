"""Tf-idf over hashed n-grams, so that an n-gram unseen in training still counts, at the highest idf."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.features.runs import find, owners_of
from twinbench.methods.features.tokens import keras_words, spaced

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Unit: TypeAlias = Literal["word", "character"]

BUCKETS = 2**22


@dataclass(frozen=True, eq=False)
class HashedTfidf:
    """Tf-idf with weights of (1 + log count) × smoothed idf. Character n-grams stay within words."""

    unit: Unit
    ngrams: tuple[int, int]  # the shortest and the longest
    seen: Ints  # the columns that training texts fill, ascending
    idf: Floats  # of each seen column, and last of all the others
    # False in models of format 1, whose columns come from text that was split at spaces alone.
    any_script: bool = True

    @classmethod
    def fit(cls, texts: Sequence[str], unit: Unit = "word", ngrams: tuple[int, int] = (1, 1)) -> HashedTfidf:
        """Learn the idf of these texts."""
        return cls.from_counts(count(texts, unit, ngrams), unit, ngrams)

    @classmethod
    def from_counts(
        cls, counts: csr_array, unit: Unit = "word", ngrams: tuple[int, int] = (1, 1)
    ) -> HashedTfidf:
        """Learn the idf from what `count` gave for the texts, with the same `unit` and `ngrams`."""
        seen, documents = np.unique(counts.indices, return_counts=True)
        idf = smoothed_idf(np.append(documents, 0), counts.shape[0])
        return cls(unit, ngrams, seen, idf.astype(np.float32))

    def count(self, texts: Sequence[str]) -> csr_array:
        """Count the texts' n-grams, which are cut as those of the training texts were."""
        return (count if self.any_script else _count_spaced)(texts, self.unit, self.ngrams)

    def weigh(self, counts: csr_array) -> csr_array:
        """The tf-idf vectors, as a new float32 matrix (texts, BUCKETS). Rows have unit length or are zero."""
        weights = (1 + np.log(counts.data)) * self.idf[self._positions(counts.indices)]
        rows = owners_of(counts.indptr)
        lengths = np.sqrt(np.bincount(rows, np.square(weights), minlength=counts.shape[0]))
        vectors = counts.copy()
        vectors.data = (weights / lengths[rows]).astype(np.float32)
        return vectors

    def weigh_seen(self, counts: csr_array) -> csr_array:
        """As `weigh`, without the columns that no training text fills, which a classifier can't learn."""
        from scipy.sparse import csr_array

        vectors = self.weigh(counts)
        shape = (counts.shape[0], len(self.seen) + 1)
        return csr_array((vectors.data, self._positions(vectors.indices), vectors.indptr), shape)[:, :-1]

    def transform(self, texts: Sequence[str]) -> csr_array:
        """The tf-idf vectors of texts, as `weigh` gives them."""
        return self.weigh(self.count(texts))

    def transform_seen(self, texts: Sequence[str]) -> csr_array:
        """The tf-idf vectors of texts, as `weigh_seen` gives them."""
        return self.weigh_seen(self.count(texts))

    def state(self) -> State:
        """All that `from_state` needs."""
        return vars(self) | {"ngrams": list(self.ngrams)}

    @classmethod
    def from_state(cls, state: State) -> HashedTfidf:
        """The weights whose `state()` this is."""
        shortest, longest = state["ngrams"]
        return cls(
            state["unit"], (shortest, longest), state["seen"], state["idf"], state.get("any_script", False)
        )

    def _positions(self, columns: Ints) -> Ints:
        """Where each column stands in `idf`."""
        positions = find(self.seen, columns)
        return np.where(positions >= 0, positions, len(self.seen)).astype(columns.dtype)


def smoothed_idf(frequencies: Ints, documents: int) -> Floats:
    """The idf of terms that `frequencies` of the documents hold, by scikit-learn's formula: at least 1."""
    return np.asarray(1 + np.log((1 + documents) / (1 + frequencies)))


def count(texts: Sequence[str], unit: Unit = "word", ngrams: tuple[int, int] = (1, 1)) -> csr_array:
    """How often each text, in any script, holds each hashed n-gram: float32 (texts, BUCKETS)."""
    return _count_spaced([spaced(text) for text in texts], unit, ngrams)


def _count_spaced(texts: Sequence[str], unit: Unit, ngrams: tuple[int, int]) -> csr_array:
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

    if not any(text.strip() for text in texts):
        return csr_array((len(texts), BUCKETS), dtype=np.float32)
    hasher = HashingVectorizer(
        n_features=BUCKETS, ngram_range=ngrams, alternate_sign=False, norm=None, dtype=np.float32
    )
    if unit == "word":
        return csr_array(hasher.set_params(tokenizer=keras_words, token_pattern=None).transform(texts))
    # Words repeat a lot, so each distinct one is cut into n-grams once.
    words = CountVectorizer(analyzer=str.split, dtype=np.float32)
    occurrences = words.fit_transform(texts)
    pieces = hasher.set_params(analyzer="char_wb").transform(words.get_feature_names_out())
    # The product would otherwise clear a work array of BUCKETS entries, even for a single text.
    used, columns = np.unique(pieces.indices, return_inverse=True)
    narrow = csr_array((pieces.data, columns, pieces.indptr), (pieces.shape[0], len(used)))
    counts = csr_array(occurrences @ narrow).sorted_indices()
    return csr_array(
        (counts.data, used[counts.indices], counts.indptr.astype(used.dtype)), (len(texts), BUCKETS)
    )
