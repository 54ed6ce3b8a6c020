"""The usual baseline of retrieval, with a whole table as the query."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Config
from twinbench.core.table import Table
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.indexes.bm25 import K1, B, Bm25Index
from twinbench.methods.indexes.documents import unpack_in_batches
from twinbench.methods.indexes.updates import added
from twinbench.methods.search.words import WordRetriever
from twinbench.tasks.search.contract import Previous


class Bm25Config(Config):
    """The textbook's defaults."""

    k1: float = Field(default=K1, ge=0, description="How slowly a word's repeats stop counting")
    b: float = Field(default=B, ge=0, le=1, description="How far a long table is held to be only wordy")


class Bm25(WordRetriever):
    """Okapi BM25 over the words of a table's caption, header and cells.

    A table is one document, and the query is the distinct words of a table. The idf is Lucene's, which is
    never negative. It needs no labels, and none of it was tuned.
    """

    config: Bm25Config

    def words(self, table: Table) -> list[str]:
        """All of them."""
        return plain_words(" ".join(chain([table.caption], *table.rows)))

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """The words' counts. Of a previous index's tables, none is read again."""
        Bm25Index.write(folder, unpack_in_batches(added(readings, previous)), previous)

    def open_index(self, folder: Path) -> None:
        """Map the postings."""
        self._index = Bm25Index(folder, self.config.k1, self.config.b)

    def scores(self, terms: Ints, counts: Floats) -> Floats:
        """Each distinct word counts once."""
        return self._index.scores(terms, self.config.k1 + 1)
