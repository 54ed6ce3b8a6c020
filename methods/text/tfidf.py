"""Tf-idf over hashed n-grams, so that an n-gram unseen in training still counts, at the highest idf."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.text.tokens import tokenize

Unit: TypeAlias = Literal["word", "character"]

BUCKETS = 2**22


@dataclass(frozen=True, eq=False)
class HashedTfidf:
    """Weights are (1 + log count) × smoothed idf. Character n-grams stay within space-separated words."""

    unit: Unit
    ngrams: tuple[int, int]  # the shortest and the longest
    seen: Ints  # the columns that training texts fill, ascending
    idf: Floats  # of each seen column, and last of all the others

    @classmethod
    def fit(cls, texts: Sequence[str], unit: Unit = "word", ngrams: tuple[int, int] = (1, 1)) -> HashedTfidf:
        seen, documents = np.unique(_count(texts, unit, ngrams).indices, return_counts=True)
        idf = 1 + np.log((1 + len(texts)) / (1 + np.append(documents, 0)))
        return cls(unit, ngrams, seen, idf.astype(np.float32))

    def transform(self, texts: Sequence[str]) -> csr_array:
        """float32 (texts, BUCKETS). A row has unit length, or is zero where its text has no n-gram."""
        counts = _count(texts, self.unit, self.ngrams)
        weights = (1 + np.log(counts.data)) * self.idf[self._places(counts.indices)]
        rows = np.repeat(np.arange(len(texts)), np.diff(counts.indptr))
        lengths = np.sqrt(np.bincount(rows, np.square(weights), minlength=len(texts)))
        counts.data = (weights / lengths[rows]).astype(np.float32)
        return counts

    def transform_seen(self, texts: Sequence[str]) -> csr_array:
        """transform() without the columns that no training text fills: a classifier can't weigh those."""
        vectors = self.transform(texts)
        shape = (len(texts), len(self.seen) + 1)
        return csr_array((vectors.data, self._places(vectors.indices), vectors.indptr), shape)[:, :-1]

    def state(self) -> State:
        return {"unit": self.unit, "ngrams": list(self.ngrams), "seen": self.seen, "idf": self.idf}

    @classmethod
    def from_state(cls, state: State) -> HashedTfidf:
        shortest, longest = state["ngrams"]
        return cls(state["unit"], (shortest, longest), state["seen"], state["idf"])

    def _places(self, columns: Ints) -> Ints:
        """Where each column stands in `idf`."""
        places = np.searchsorted(self.seen, columns)
        known = np.append(self.seen, -1)[places] == columns
        return np.where(known, places, len(self.seen)).astype(columns.dtype)


def _count(texts: Sequence[str], unit: Unit, ngrams: tuple[int, int]) -> csr_array:
    if not any(text.strip() for text in texts):
        return csr_array((len(texts), BUCKETS), dtype=np.float32)
    hasher = HashingVectorizer(
        n_features=BUCKETS, ngram_range=ngrams, alternate_sign=False, norm=None, dtype=np.float32
    )
    if unit == "word":
        return csr_array(hasher.set_params(tokenizer=tokenize, token_pattern=None).transform(texts))
    # Words repeat a lot, so each distinct one is cut into n-grams once.
    words = CountVectorizer(analyzer=str.split, dtype=np.float32)
    occurrences = words.fit_transform(texts)
    pieces = hasher.set_params(analyzer="char_wb").transform(words.get_feature_names_out())
    # The product would otherwise clear a work array of BUCKETS entries, even for a single text.
    used, places = np.unique(pieces.indices, return_inverse=True)
    narrow = csr_array((pieces.data, places, pieces.indptr), (pieces.shape[0], len(used)))
    counts = csr_array(occurrences @ narrow).sorted_indices()
    return csr_array(
        (counts.data, used[counts.indices], counts.indptr.astype(used.dtype)), (len(texts), BUCKETS)
    )
