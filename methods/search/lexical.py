"""The adapter for a table method whose score follows from inner products of sparse vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from twinbench.core.table import Table
from twinbench.methods.indexes.arrays import mapped
from twinbench.methods.indexes.inverted import Entries, InvertedIndex, chunks, entries, write_inverted
from twinbench.tasks.search.contract import Hits, Previous
from twinbench.tasks.search.table_retriever import LexicalMethod, TableRetriever

_VIEW_SHIFT = 32  # a feature's high bits are its view
_LENGTHS = "squared-lengths.npy"


class LexicalRetriever(TableRetriever[LexicalMethod]):
    """Every table that shares a feature with the query, with the score that the method gives that pair."""

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """Each table's features, of all views."""
        return [b"".join(view.tobytes() for view in views) for views in self._views(tables)]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """The postings, and each table's squared length in each view."""
        write_inverted(folder, readings)
        [views] = self._views([Table.of([[""]])])
        lengths = np.zeros((len(views), len(readings)))
        for first, tables, chunk in chunks(readings):
            squares = np.square(chunk["value"], dtype=float)
            np.add.at(lengths, (chunk["feature"] >> _VIEW_SHIFT, first + tables), squares)
        np.save(folder / _LENGTHS, lengths)

    def open_index(self, folder: Path) -> None:
        """Map the postings."""
        self._inverted = InvertedIndex(folder)
        self._lengths = mapped(folder / _LENGTHS)

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Exact, at any size."""
        hits = []
        for views in self._views(queries):
            products = np.array([self._inverted.products(view["feature"], view["value"]) for view in views])
            found = np.flatnonzero(products.any(axis=0))
            own = np.array([[np.square(view["value"], dtype=float).sum()] for view in views])
            scores = self.method.similarity(
                products[:, found], own.repeat(len(found), axis=1), self._lengths[:, found]
            )
            hits.append(Hits.best(scores, k, found))
        return hits

    def _views(self, tables: Sequence[Table]) -> list[list[Entries]]:
        """For each table, a sparse vector for each view."""
        if not tables:
            return []
        by_view = []
        for view, matrix in enumerate(self.method.features(list(tables))):
            matrix.sum_duplicates()
            every = entries(matrix.indices.astype(np.int64) + (view << _VIEW_SHIFT), matrix.data)
            by_view.append(np.split(every, matrix.indptr[1:-1]))
        return [list(views) for views in zip(*by_view, strict=True)]
