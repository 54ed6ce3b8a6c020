"""Okapi BM25: a document's score is the sum, over the query's terms, of `idf` times `saturation`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.inverted import InvertedIndex
from twinbench.methods.indexes.updates import spliced
from twinbench.tasks.search.contract import Previous

K1, B = 1.2, 0.75  # the textbook's defaults


def idf(frequencies: Ints, documents: int) -> Floats:
    """Of terms that `frequencies` of the documents hold. It is Lucene's, which is never negative."""
    return np.asarray(np.log1p((documents - frequencies + 0.5) / (frequencies + 0.5)))


def saturation(counts: Floats, relative_lengths: Floats, k1: float = K1, b: float = B) -> Floats:
    """From 0 to 1, for a term's count in a document, and that document's length over the mean length."""
    return np.asarray(counts / (counts + k1 * (1 - b + b * relative_lengths)))


class Bm25Index:
    """The terms' counts and the documents' lengths, mapped from a folder.

    Weights are made for each query, so an updated index scores exactly as a new one does.
    """

    def __init__(self, folder: Path, k1: float = K1, b: float = B) -> None:
        self.inverted, self._k1, self._b = InvertedIndex(folder), k1, b
        lengths = ArrayStore(folder)["lengths"]
        self._relative_lengths = lengths / (lengths.mean() or 1)

    @staticmethod
    def write(
        folder: Path, counts: Iterable[scipy.sparse.csr_array], previous: Previous | None = None
    ) -> None:
        """Index documents, given as `InvertedIndex.write` takes them."""
        sums = [np.zeros(0)]

        def measured() -> Iterator[scipy.sparse.csr_array]:
            for batch in counts:
                sums.append(batch.astype(np.float64).sum(axis=1))
                yield batch

        InvertedIndex.write(folder, measured(), previous)
        lengths = np.concatenate(sums)
        if previous:
            lengths = spliced(ArrayStore(previous.folder)["lengths"], lengths, previous)
        ArrayStore(folder).append(lengths=lengths)

    def scores(self, terms: Ints, weights: Floats | float = 1.0) -> Floats:
        """Each document's score for distinct terms, each of which counts as much as its weight."""
        rows = self.inverted.rows(terms)
        weights = weights * idf(self.inverted.lengths(rows), self.inverted.documents)
        scores = np.zeros(self.inverted.documents)
        for part, postings in self.inverted.in_parts(rows):
            lengths = self._relative_lengths.take(postings.indices)
            postings.data = saturation(postings.data, lengths, self._k1, self._b)
            scores += postings.T @ weights[part]
        return scores
