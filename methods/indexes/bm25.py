"""Okapi BM25: a document's score is the sum, over the query's terms, of `idf` times `saturation`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.inverted import TERMS, InvertedIndex, write_with_lengths
from twinbench.tasks.search.contract import Previous

K1, B = 1.2, 0.75  # the textbook's defaults


def idf(frequencies: Ints, documents: int) -> Floats:
    """The idf of terms that `frequencies` of the documents hold. It is Lucene's, which is never negative."""
    return np.asarray(np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5)))


def saturation(counts: Floats, relative_lengths: Floats, k1: float = K1, b: float = B) -> Floats:
    """A term's weight from 0 to 1, by its count in a document and that one's length over the mean."""
    return np.asarray(counts / (counts + k1 * (1 - b + b * relative_lengths)))


class Bm25Index:
    """The terms' counts and the documents' lengths, mapped from a folder.

    Weights are made for each query, so an updated index scores exactly as a new one does. Terms may be
    divided into fields, each a range of equally many. A document then has a length in each field.

    Args:
        folder: Where write() stored the index.
        k1: How slowly a term's repeats stop counting.
        b: How strongly a document's length lowers its scores, from 0 to 1.
        longest: A document counts as at most so many times the mean length.
    """

    def __init__(self, folder: Path, k1: float = K1, b: float = B, longest: float = np.inf) -> None:
        self.inverted, self._k1, self._b, self._longest = InvertedIndex(folder), k1, b, longest
        arrays = ArrayStore(folder)
        self._lengths, self._field_terms = arrays["lengths"], int(arrays["field_terms"][0])

    @staticmethod
    def write(
        folder: Path,
        counts: Iterable[scipy.sparse.csr_array],
        previous: Previous | None = None,
        fields: int = 1,
        field_terms: int = TERMS,
    ) -> None:
        """Index documents, given as `InvertedIndex.write` takes them."""

        def field_lengths(batch: scipy.sparse.csr_array) -> Floats:
            by_field = batch.data.astype(np.float32), batch.indices // field_terms, batch.indptr
            return np.asarray(scipy.sparse.csr_array(by_field, (batch.shape[0], fields)).toarray())

        write_with_lengths(folder, counts, field_lengths, previous)
        ArrayStore(folder).append(field_terms=np.array([field_terms]))

    def scores(self, terms: Ints, weights: Floats | float = 1.0) -> Floats:
        """Each document's score for distinct terms, each of which counts as much as its weight."""
        rows, documents = self.inverted.rows(terms), self.inverted.documents
        frequencies = self.inverted.lengths(rows)
        weights = weights * idf(frequencies, documents)
        field_starts = terms // self._field_terms * documents
        scores = np.zeros(documents)
        for part, postings in self.inverted.in_parts(rows):
            lengths = self._relative_lengths.take(
                postings.indices + field_starts[part].repeat(frequencies[part])
            )
            postings.data = saturation(postings.data, lengths, self._k1, self._b)
            scores += postings.T @ weights[part]
        return scores

    @cached_property
    def _relative_lengths(self) -> Floats:
        """The relative length of every document in the first field, then in the second, and so on."""
        means = self._lengths.mean(axis=0, dtype=np.float64)
        relative: Floats = np.minimum(self._lengths / np.where(means > 0, means, 1), self._longest)
        return relative.T.ravel()
