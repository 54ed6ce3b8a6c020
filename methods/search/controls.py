"""Retrievers that show what a score means."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.table import Table
from twinbench.methods.features.tfidf import smoothed_idf
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.documents import unpack_in_batches
from twinbench.methods.indexes.inverted import InvertedIndex
from twinbench.methods.indexes.updates import added
from twinbench.methods.search.words import WordRetriever
from twinbench.tasks.search.contract import Hits, Previous
from twinbench.tasks.search.table_retriever import TableRetriever
from twinbench.tasks.tables.contract import TableMethod


class Headers(WordRetriever):
    """Control: tf-idf cosine of the headers' words, and nothing else.

    It reads no caption and no cell. Where it scores well, a board can be solved from column names alone.
    """

    expand_by_default = True
    search_revision = 1

    def words(self, table: Table) -> list[str]:
        """The words of the header."""
        return plain_words(" ".join(table.header))

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Store the words' counts, and the length of each table's tf-idf vector."""
        inverted = InvertedIndex.write(folder, unpack_in_batches(added(readings, previous)), previous)
        rows, squares = np.arange(len(inverted.terms)), np.zeros(len(readings))
        for part, postings in inverted.in_parts(rows):
            postings.data = np.square(_tf(postings.data))
            squares += postings.T @ np.square(_idf(inverted, rows[part]))
        ArrayStore(folder).append(lengths=np.sqrt(squares))

    def open_index(self, folder: Path) -> None:
        """Map the postings."""
        self._inverted, self._lengths = InvertedIndex(folder), ArrayStore(folder)["lengths"]

    def scores(self, terms: Ints, counts: Floats) -> Floats:
        """The cosines. They are rounded, so that equal ones tie whatever the order of their sums."""
        rows = self._inverted.rows(terms)
        idf, postings = _idf(self._inverted, rows), self._inverted.postings[rows]
        postings.data = _tf(postings.data)
        query = unit_rows((_tf(counts) * idf)[None])[0]
        return np.asarray(postings.T @ (query * idf) / np.maximum(self._lengths, 1)).round(12)


def _tf(counts: Floats) -> Floats:
    return np.asarray(1 + np.log(counts, dtype=np.float64))


def _idf(inverted: InvertedIndex, rows: Ints) -> Floats:
    return smoothed_idf(inverted.lengths(rows), inverted.documents)


class NoHits(TableRetriever[TableMethod]):
    """The retriever of `constant`: every table of the lake has the same score."""

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """An empty reading for each table."""
        return [b""] * len(tables)

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """There is no index to write."""

    def open_index(self, folder: Path) -> None:
        """There is no index to open."""

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """No hits, which says that all tables tie."""
        return [Hits.best([], k) for _ in queries]

    def search_text(self, texts: Sequence[str], k: int) -> list[Hits]:
        """No hits for a text either."""
        return [Hits.best([], k) for _ in texts]
