"""What a task supplies to the one runner, store and tracker."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Config, Corpus, Method
from twinbench.core.record import FoldRecord, GroupCounts
from twinbench.core.table import Table

if TYPE_CHECKING:
    import pandas as pd

CorpusT = TypeVar("CorpusT", bound=Corpus)
MethodT = TypeVar("MethodT", bound=Method)
OptionsT = TypeVar("OptionsT", bound=Config)


@dataclass(frozen=True)
class Fold:
    """Places among a corpus's pairs or questions."""

    index: int
    train: Ints
    validation: Ints  # apart from `train`; empty where the method needs none
    test: Ints
    dropped: int = 0  # training items left out because they would leak


@dataclass(frozen=True)
class Evaluation:
    folds: list[FoldRecord]
    groups: GroupCounts
    curves: dict[str, dict[str, list[float | None]]]
    details: dict[str, Any]
    predictions: pd.DataFrame
    examples: dict[str, Any]
    notes: list[str] = field(default_factory=list)


class Task(ABC, Generic[CorpusT, MethodT, OptionsT]):
    name: ClassVar[str]
    main_metric: ClassVar[str]
    headline_metrics: ClassVar[tuple[str, ...]]
    latency_metric: ClassVar[str]
    splits: ClassVar[tuple[str, ...]]  # the default first
    options: type[OptionsT]  # of the evaluation: `--set` takes them beside the method's own

    @abstractmethod
    def canonical(self, corpus: CorpusT) -> CorpusT:
        """The corpus in an order that content alone decides, so that it can't give labels away."""

    @abstractmethod
    def audit(self, corpus: CorpusT) -> dict[str, Any]: ...

    @abstractmethod
    def groups(self, corpus: CorpusT) -> list[str]:
        """The group of each pair or question."""

    def tables_under_test(self, corpus: CorpusT) -> Sequence[Table]:
        return ()

    @abstractmethod
    def folds(self, corpus: CorpusT, split: str, method: type[MethodT], options: OptionsT) -> list[Fold]: ...

    @abstractmethod
    def final_fold(self, corpus: CorpusT, method: type[MethodT]) -> Fold:
        """For a model that will be used, not tested."""

    @abstractmethod
    def fit(self, method: MethodT, corpus: CorpusT, fold: Fold) -> None: ...

    @abstractmethod
    def predict(self, method: MethodT, corpus: CorpusT, fold: Fold) -> pd.DataFrame:
        """A row for each `item` that is tested or serves the threshold, with its `role`."""

    @abstractmethod
    def workload(
        self, method: MethodT, corpus: CorpusT, fold: Fold
    ) -> tuple[Callable[[Any], object], list[Any]]:
        """What latency is measured on: a call, and a batch of raw inputs for it."""

    @abstractmethod
    def threshold(
        self, corpus: CorpusT, raw: pd.DataFrame, method: type[MethodT], options: OptionsT
    ) -> float | None:
        """The operating point, from the rows of predict() that aren't under test."""

    def known_items(self, corpus: CorpusT, fold: Fold) -> list[Any]:
        """What a saved model must keep of its training data in order to answer."""
        return []

    @abstractmethod
    def evaluate(
        self,
        corpus: CorpusT,
        split: str,
        outputs: Sequence[tuple[Fold, pd.DataFrame]],
        method: type[MethodT],
        options: OptionsT,
    ) -> Evaluation: ...

    @abstractmethod
    def metrics_from_counts(self, counts: Mapping[str, Floats]) -> dict[str, Floats]:
        """The metrics that sums of GroupCounts decide, element by element: what the bootstrap needs."""
