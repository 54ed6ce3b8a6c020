"""Retrievers that show what a score means."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.table import Table
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.indexes.inverted import Entries, InvertedIndex, Statistics
from twinbench.methods.search.words import WordRetriever
from twinbench.tasks.search.contract import Hits, Previous
from twinbench.tasks.search.table_retriever import TableRetriever
from twinbench.tasks.tables.contract import TableMethod


class Headers(WordRetriever):
    """Control: tf-idf cosine of the headers' words, and nothing else.

    It reads no caption and no cell. Where it scores well, a board can be solved from column names alone.
    """

    def words(self, table: Table) -> list[str]:
        """Those of the header."""
        return plain_words(" ".join(table.header))

    def weigh(self, counts: Floats, tables: Ints, frequencies: Ints, lake: Statistics) -> Floats:
        """Tf-idf, of unit length for each table."""
        weights = (1 + np.log(counts)) * (1 + np.log((1 + lake.tables) / (1 + frequencies)))
        return np.asarray(weights / np.sqrt(np.bincount(tables, np.square(weights)))[tables])

    def weigh_query(self, query: Entries, index: InvertedIndex) -> Floats:
        """As a table of the lake."""
        frequencies, alone = index.frequencies(query["feature"]), np.zeros(len(query), dtype=int)
        return self.weigh(query["value"], alone, frequencies, Statistics(index.tables, 0.0))


class NoHits(TableRetriever[TableMethod]):
    """The retriever of `constant`: every table of the lake has the same score."""

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """Nothing."""
        return [b""] * len(tables)

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Nothing."""

    def open_index(self, folder: Path) -> None:
        """Nothing."""

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """No hits, which says that all tables tie."""
        return [Hits.best([], k) for _ in queries]
