"""The base of retrievers that search a table's bag of words."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.table import Table
from twinbench.methods.features.english import without_stop_words
from twinbench.methods.features.hashes import word_counts
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.indexes.documents import pack, unpack
from twinbench.tasks.search.contract import Hits, StoredRetriever

WORD_TERMS = 2**32  # a reading may have other terms from here on


class WordRetriever(StoredRetriever):
    """A retriever that reads a table as its words' counts, which are a document of an inverted index."""

    @abstractmethod
    def words(self, table: Table) -> list[str]:
        """The words of the table that count, with their repeats."""

    @abstractmethod
    def scores(self, terms: Ints, counts: Floats) -> Floats:
        """Each table's score for a query's distinct words: 0 if it has none of them."""

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The count of each word, by its hash."""
        return [pack(*word_counts(self.words(table))) for table in tables]

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Score exactly the tables that share a word with the query."""
        return [self.search_words(self.words(query), k) for query in queries]

    def neighbours(self, readings: Sequence[bytes], positions: Ints, k: int) -> list[Hits]:
        """Search by the tables' stored counts."""
        hits = []
        for position in positions.tolist():
            document = unpack([readings[position]])
            is_word = document.indices < WORD_TERMS
            hits.append(best_matches(self.scores(document.indices[is_word], document.data[is_word]), k))
        return hits

    def search_text(self, texts: Sequence[str], k: int) -> list[Hits]:
        """Search by a text's words, without its stop words, as by a table's."""
        return [self.search_words(without_stop_words(plain_words(text)), k) for text in texts]

    def search_words(self, words: Sequence[str], k: int) -> Hits:
        """The best tables for a bag of words."""
        return best_matches(self.scores(*word_counts(words)), k)


def best_matches(scores: Floats, k: int) -> Hits:
    """The k best among the tables whose score isn't 0."""
    found = np.flatnonzero(scores)
    return Hits.best(scores[found], k, found)
