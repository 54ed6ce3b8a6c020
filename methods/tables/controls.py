"""Methods that read nothing, to show what a score means."""

from collections.abc import Sequence

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.tasks.search.contract import Retriever
from twinbench.tasks.tables.contract import LabelledPairs, TableMethod, TablePair, distinct_tables


class Constant(TableMethod):
    """Control: the same score for every pair.

    Its AUC is 0.5 and its NDCG is that of a random order: the floor of each metric.
    """

    learns_from_labels = False

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """0.5 for each pair."""
        return np.full(len(pairs), 0.5)

    @classmethod
    def retriever_class(cls) -> type[Retriever]:
        """On a lake it finds nothing, so that all tables tie."""
        from twinbench.methods.search.controls import NoHits

        return NoHits


class Memory(TableMethod):
    """Control: remembers each table's training labels, reads nothing.

    It knows a table by a digest of its content, and keeps the share of its training pairs that were similar.
    A pair scores the mean of its two tables' shares. Whatever it scores above chance, the split has leaked.
    """

    version = 2
    cheap_to_fit = True

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        """Note each table's share of similar pairs."""
        tables, sides = distinct_tables(train.pairs)
        similar = np.bincount(sides.ravel(), np.repeat(train.labels, 2))
        self.prior = float(np.mean(train.labels))
        # One imagined pair at the prior keeps a table that was seen once from an extreme share.
        shares = (similar + self.prior) / (np.bincount(sides.ravel()) + 1)
        self.shares = {table.digest: float(share) for table, share in zip(tables, shares, strict=True)}

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """The mean of the two shares. A new table has that of all training pairs."""
        tables, sides = distinct_tables(pairs)
        shares = np.array([self.shares.get(table.digest, self.prior) for table in tables])
        scores: Floats = shares[sides].mean(axis=1)
        return scores
