"""What a table method promises."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.contracts import Method
from twinbench.core.table import Table

TablePair: TypeAlias = tuple[Table, Table]


@dataclass(frozen=True)
class LabelledPairs:
    pairs: Sequence[TablePair]
    labels: Bools  # True is similar

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def tables(self) -> list[Table]:
        """Each distinct one once."""
        return distinct_tables(self.pairs)[0]


def distinct_tables(pairs: Sequence[TablePair]) -> tuple[list[Table], Ints]:
    """The distinct tables, and where each pair's two stand among them: (pairs, 2)."""
    places: dict[Table, int] = {}
    sides = [places.setdefault(table, len(places)) for pair in pairs for table in pair]
    return list(places), np.array(sides, dtype=np.int64).reshape(-1, 2)


class TableMethod(Method):
    task = "tables"
    # If so, a validation slice is held out of fit()'s training pairs, and the threshold is chosen on it.
    # If not, fit() gets the whole training fold and an empty slice.
    learns_from_labels: ClassVar[bool] = True
    # A learner that sets this is fitted several times more, to choose its threshold on out-of-fold scores.
    # It then learns from every training pair, and gets an empty validation slice.
    cheap_to_fit: ClassVar[bool] = False
    # The operating point of the `fixed_` metrics: a pair is similar above it.
    fixed_threshold: ClassVar[float] = 0.5

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        """Learn from `train`. `validation` is for early stopping and other choices."""

    @abstractmethod
    def score(self, pairs: Sequence[TablePair]) -> Floats | Sequence[float]:
        """One finite score a pair: higher is more similar, symmetric, and independent of the batch."""


class TableEmbedder(TableMethod):
    """A method that embeds each table alone, and so can be searched with an index."""

    # "dot" scores a pair by its inner product, "euclidean" by one minus its distance.
    metric: ClassVar[Literal["dot", "euclidean"]] = "dot"

    @abstractmethod
    def embed(self, tables: Sequence[Table]) -> Floats:
        """(tables, dimensions)"""

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        if not pairs:
            return np.zeros(0)
        tables, sides = distinct_tables(pairs)
        vectors = np.asarray(self.embed(tables))
        return self.compare(vectors[sides[:, 0]], vectors[sides[:, 1]])

    @classmethod
    def compare(cls, left: Floats, right: Floats) -> Floats:
        """The scores of vectors, row by row."""
        if cls.metric == "dot":
            return np.asarray((left * right).sum(axis=-1, dtype=np.float64))
        return np.asarray(1 - np.sqrt(np.square(left - right).sum(axis=-1, dtype=np.float64)))
