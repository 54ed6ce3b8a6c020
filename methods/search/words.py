"""The base of retrievers that weigh a table's bag of words by the lake's statistics."""

import zlib
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.table import Table
from twinbench.methods.indexes.inverted import Entries, InvertedIndex, Statistics, entries, write_inverted
from twinbench.tasks.search.contract import Hits, Previous, StoredRetriever


class WordRetriever(StoredRetriever):
    """A table's score is the inner product of its words' weights and the query's."""

    @abstractmethod
    def words(self, table: Table) -> list[str]:
        """With repeats."""

    @abstractmethod
    def weigh(self, counts: Floats, tables: Ints, frequencies: Ints, lake: Statistics) -> Floats:
        """The weights of the words of some of the lake's tables. See `inverted.Weigh`."""

    @abstractmethod
    def weigh_query(self, query: Entries, index: InvertedIndex) -> Floats:
        """The weights of a query's words, whose values are their counts."""

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The count of each word, by its hash."""
        return [self._counts(table).tobytes() for table in tables]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """The weighted postings."""
        write_inverted(folder, readings, self.weigh)

    def open_index(self, folder: Path) -> None:
        """Map the postings."""
        self._inverted = InvertedIndex(folder)

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Exact, among the tables that share a word with the query."""
        hits = []
        for query in map(self._counts, queries):
            scores = self._inverted.products(query["feature"], self.weigh_query(query, self._inverted))
            found = np.flatnonzero(scores)
            hits.append(Hits.best(scores[found], k, found))
        return hits

    def _counts(self, table: Table) -> Entries:
        counts = Counter(self.words(table))
        hashes = np.array(
            [zlib.crc32(word.encode(errors="surrogatepass")) for word in counts], dtype=np.int64
        )
        features, merged = np.unique(hashes, return_inverse=True)
        return entries(features, np.bincount(merged, list(counts.values())).astype(np.float32))
