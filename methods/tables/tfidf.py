"""A strong lexical baseline that the TabSim paper lacks."""

from collections.abc import Sequence

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.core.table import Table
from twinbench.methods.tables.parts import cell_text, paired_products
from twinbench.methods.text.tfidf import HashedTfidf
from twinbench.tasks.tables.contract import LabelledPairs, TableMethod, TablePair, distinct_tables


class CharacterTfidf(TableMethod):
    """Cosine of tf-idf over character n-grams.

    The caption and the cells are one text, cut into the 3- to 5-grams of its words. The idf comes from the
    training tables, and an n-gram that none of them holds gets the highest. It reads no labels.
    """

    learns_from_labels = False

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        self.tfidf = HashedTfidf.fit(_texts(train.tables), "character", (3, 5))

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        tables, sides = distinct_tables(pairs)
        return paired_products(self.tfidf.transform(_texts(tables)), sides)

    def state(self) -> State:
        return {"tfidf": self.tfidf.state()}

    def restore(self, state: State) -> None:
        self.tfidf = HashedTfidf.from_state(state["tfidf"])


def _texts(tables: Sequence[Table]) -> list[str]:
    return [f"{table.caption} {cell_text(table)}" for table in tables]
