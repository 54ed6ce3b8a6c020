"""The usual baseline of retrieval, with a whole table as the query."""

from itertools import chain

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Config
from twinbench.core.table import Table
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.indexes.inverted import Entries, InvertedIndex, Statistics
from twinbench.methods.search.words import WordRetriever


class Bm25Config(Config):
    """The textbook's defaults."""

    k1: float = Field(default=1.2, ge=0, description="How slowly a word's repeats stop counting")
    b: float = Field(default=0.75, ge=0, le=1, description="How far a long table is held to be only wordy")


class Bm25(WordRetriever):
    """Okapi BM25 over the words of a table's caption, header and cells.

    A table is one document, and the query is the distinct words of a table. The idf is Lucene's, which is
    never negative. It needs no labels, and none of it was tuned.
    """

    config: Bm25Config

    def words(self, table: Table) -> list[str]:
        """All of them."""
        return plain_words(" ".join(chain([table.caption], *table.rows)))

    def weigh(self, counts: Floats, tables: Ints, frequencies: Ints, lake: Statistics) -> Floats:
        """Each word's term of the BM25 sum."""
        k1, b = self.config.k1, self.config.b
        idf = np.log1p((lake.tables - frequencies + 0.5) / (frequencies + 0.5))
        lengths = np.bincount(tables, counts)[tables] / lake.mean_sum
        return np.asarray(idf * counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths)))

    def weigh_query(self, query: Entries, index: InvertedIndex) -> Floats:
        """Each distinct word counts once."""
        return np.ones(len(query))
