"""A strong lexical baseline that the TabSim paper lacks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.core.table import Table
from twinbench.methods.features.english import without_stop_words
from twinbench.methods.features.tfidf import HashedTfidf
from twinbench.methods.tables.parts import caption_and_cells, paired_products
from twinbench.tasks.search.table_retriever import LexicalMethod
from twinbench.tasks.tables.contract import LabelledPairs, TablePair, distinct_tables

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class CharacterTfidf(LexicalMethod):
    """Cosine of tf-idf over character n-grams.

    The caption and the cells are one text, cut into the 3- to 5-grams of its words. The idf comes from the
    training tables, and an n-gram that none of them holds gets the highest. It reads no labels.
    """

    version = 2
    expand_by_default = True
    search_revision = 1
    learns_from_labels = False

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        """Count in how many training tables each n-gram stands."""
        self.tfidf = HashedTfidf.fit(_texts(train.tables), "character", (3, 5))

    def features(self, tables: Sequence[Table]) -> list[csr_array]:
        """One view: each table's tf-idf vector, at length 1."""
        return [self.tfidf.transform(_texts(tables))]

    def text_features(self, texts: Sequence[str]) -> list[csr_array]:
        """A text is cut and weighed as a table's is, once its stop words are gone."""
        return [self.tfidf.transform([" ".join(without_stop_words(text.lower().split())) for text in texts])]

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """The cosine of each pair, in bounded memory."""
        tables, sides = distinct_tables(pairs)
        return paired_products(self.features(tables)[0], sides)

    def state(self) -> State:
        """The idf."""
        return {"tfidf": self.tfidf.state()}

    def restore(self, state: State) -> None:
        """Take on a stored idf."""
        self.tfidf = HashedTfidf.from_state(state["tfidf"])


def _texts(tables: Sequence[Table]) -> list[str]:
    return list(map(caption_and_cells, tables))
