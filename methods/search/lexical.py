"""The adapter for a table method whose score follows from inner products of sparse vectors."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.core.table import Table
from twinbench.methods.features.runs import owners_of
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.documents import pack, unpack, unpack_in_batches
from twinbench.methods.indexes.inverted import InvertedIndex, write_with_lengths
from twinbench.methods.indexes.updates import added
from twinbench.tasks.search.contract import Hits, Previous
from twinbench.tasks.search.table_retriever import LexicalMethod, TableRetriever

_VIEW_TERMS = 2**32  # each view has a range of terms to itself


class LexicalRetriever(TableRetriever[LexicalMethod]):
    """Finds every table that shares a feature with the query, and gives it the method's own score."""

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """Each table's features, of all views."""
        return _documents(self.method.features(list(tables))) if tables else []

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Store the postings, and each table's squared length in each view."""
        views = len(self.method.features([Table.of([[""]])]))
        documents = unpack_in_batches(added(readings, previous))
        write_with_lengths(folder, documents, lambda batch: _squared_lengths(batch, views), previous)

    def open_index(self, folder: Path) -> None:
        """Map the postings."""
        self._inverted, self._lengths = InvertedIndex(folder), ArrayStore(folder)["lengths"]

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Search by each query's features. The answer is exact at any size of the lake."""
        return [self._search(unpack([reading]), k) for reading in self.read(queries)]

    def neighbours(self, readings: Sequence[bytes], positions: Ints, k: int) -> list[Hits]:
        """Search by the tables' stored features."""
        return [self._search(unpack([readings[position]]), k) for position in positions.tolist()]

    def _search(self, query: scipy.sparse.csr_array, k: int) -> Hits:
        views = self._lengths.shape[1]
        in_views = [query.indices // _VIEW_TERMS == view for view in range(views)]
        products = np.array(
            [self._inverted.products(query.indices[own], query.data[own]) for own in in_views]
        )
        found = np.flatnonzero(products.any(axis=0))
        own_lengths = _squared_lengths(query, views).T.repeat(len(found), axis=1)
        return Hits.best(
            self.method.similarity(products[:, found], own_lengths, self._lengths[found].T), k, found
        )


class LexicalTextRetriever(LexicalRetriever):
    """The adapter for a lexical method that has `text_features`, and so takes texts as queries too."""

    def search_text(self, texts: Sequence[str], k: int) -> list[Hits]:
        """Search by each text's features, as by a table's."""
        views = self.method.text_features(list(texts)) if texts else ()  # type: ignore[attr-defined]
        return [self._search(unpack([document]), k) for document in _documents(views)]


def _documents(views: Sequence[scipy.sparse.csr_array]) -> list[bytes]:
    """Each row's features of all views, packed as one document."""
    by_view = []
    for view, matrix in enumerate(views):
        matrix.sum_duplicates()
        terms = matrix.indices.astype(np.int64) + view * _VIEW_TERMS
        by_view.append(
            [pack(terms[start:end], matrix.data[start:end]) for start, end in pairwise(matrix.indptr)]
        )
    return [b"".join(parts) for parts in zip(*by_view, strict=True)]


def _squared_lengths(documents: scipy.sparse.csr_array, views: int) -> Floats:
    """Each document's squared length in each view, (documents, views)."""
    cells = owners_of(documents.indptr) * views + documents.indices // _VIEW_TERMS
    squares = np.square(documents.data, dtype=np.float64)
    return np.bincount(cells, squares, documents.shape[0] * views).astype(np.float64).reshape(-1, views)
