"""The contract of a table method."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.contracts import Method
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.core.wording import counted

TablePair: TypeAlias = tuple[Table, Table]


@dataclass(frozen=True)
class LabelledPairs:
    """Pairs of tables, and for each whether it is similar."""

    pairs: Sequence[TablePair]
    labels: Bools  # True is similar

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def tables(self) -> list[Table]:
        """The distinct tables of the pairs."""
        return distinct_tables(self.pairs)[0]


def distinct_tables(pairs: Sequence[TablePair]) -> tuple[list[Table], Ints]:
    """The distinct tables, and the positions of each pair's tables among them, with shape (pairs, 2)."""
    positions: dict[Table, int] = {}
    sides = [positions.setdefault(table, len(positions)) for pair in pairs for table in pair]
    return list(positions), np.array(sides, dtype=np.int64).reshape(-1, 2)


@dataclass(frozen=True)
class ScoredOnce:
    """A method's score for each pair of one corpus, and whether it was slow to give them."""

    scores: Floats
    slow: bool


class TableMethod(Method):
    """Scores how similar two tables are. It enters the table boards as it is, and the lakes by an adapter.

    Define `score`, and `fit` if there is anything to learn. A method sees content only, never an id, and
    never chooses its own threshold. `Method` has the life cycle, the options and what a saved model holds.
    One that has no `fit` is the same in every fold, and is asked for each pair once a run.

    Attributes:
        learns_from_labels: If so, the threshold is chosen on pairs that `fit` hasn't learnt from: a
            validation slice, held out of the training pairs. If not, `fit` gets the whole training fold.
        cheap_to_fit: A learner that sets this is fitted four times more, to choose its threshold on
            out-of-fold scores. It then learns from every training pair, and gets an empty validation slice.
        fixed_threshold: The operating point of the `fixed_` metrics: a pair is similar above it.
    """

    task = "tables"
    learns_from_labels: ClassVar[bool] = True
    cheap_to_fit: ClassVar[bool] = False
    fixed_threshold: ClassVar[float] = 0.5
    scored_once: ScoredOnce | None = None  # set by the runner

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        """Learn from `train`. `validation`, which may be empty, is for early stopping and other choices."""

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Raise UserError if it can't read these tables, taken as a whole. By default it reads anything."""

    @abstractmethod
    def score(self, pairs: Sequence[TablePair]) -> Floats | Sequence[float]:
        """Return one finite score for each pair. Higher means more similar.

        A score must be the same for both orders of its pair, whatever else is in the batch.
        """


class TableEmbedder(TableMethod):
    """A table method that embeds each table alone, and so is searched by its own vectors.

    Define `embed` instead of `score`. One that has no `fit` embeds each table of a corpus once a run.
    To answer keywords and questions too, define `embed_texts(texts)`, which gives each text a vector.

    Attributes:
        metric: "dot" scores a pair by its inner product, "euclidean" by one minus its distance.
    """

    metric: Literal["dot", "euclidean"] = "dot"
    _embedded: Mapping[Table, Floats] = MappingProxyType({})

    @abstractmethod
    def embed(self, tables: Sequence[Table]) -> Floats:
        """Return an array of (tables, dimensions). A vector must not depend on the rest of the batch."""

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """The scores of the pairs' vectors, by `metric`."""
        if not pairs:
            return np.zeros(0)
        tables, sides = distinct_tables(pairs)
        known = self._embedded if self._embedded and self.context.use_cache else {}
        new = [table for table in tables if table not in known]
        fresh = dict(zip(new, np.asarray(self.embed(new)), strict=True)) if new else {}
        vectors = np.stack([fresh[table] if table in fresh else known[table] for table in tables])
        return self.compare(vectors[sides[:, 0]], vectors[sides[:, 1]])

    def embed_ahead(self, tables: Sequence[Table]) -> None:
        """Keep these tables' vectors for score(). The runner calls this only if the method has no fit()."""
        self._embedded = {**self._embedded, **dict(zip(tables, np.asarray(self.embed(tables)), strict=True))}

    def compare(self, left: Floats, right: Floats) -> Floats:
        """The scores of vectors by `metric`, row by row."""
        return vector_scores(left, right, self.metric)


def vector_scores(left: Floats, right: Floats, metric: Literal["dot", "euclidean"]) -> Floats:
    """The score of each row of `left` with that of `right`, as `TableEmbedder.metric` defines it."""
    if metric == "dot":
        return np.asarray((left * right).sum(axis=-1, dtype=np.float64))
    return np.asarray(1 - np.sqrt(np.square(left - right).sum(axis=-1, dtype=np.float64)))


def checked_scores(method: TableMethod, pairs: Sequence[TablePair]) -> Floats:
    """The method's scores, or a UserError if they aren't one finite number a pair."""
    if not pairs:
        return np.zeros(0)
    scores = np.asarray(method.score(pairs), dtype=float)
    if scores.shape != (len(pairs),) or not np.isfinite(scores).all():
        raise UserError(
            f"{type(method).__name__}.score() must return one finite number a pair. "
            f"For {counted(len(pairs), 'pair')} it gave shape {scores.shape}, "
            f"with {np.sum(~np.isfinite(scores))} not finite."
        )
    return scores
