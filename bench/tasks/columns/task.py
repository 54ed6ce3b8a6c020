"""The column task's declaration."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from statistics import median_low
from typing import TYPE_CHECKING, Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.awkward_tables import unrelated_tables
from twinbench.core.checks import Trial
from twinbench.core.contracts import Config
from twinbench.core.perturbations import Perturbation
from twinbench.core.progress import progress_bar
from twinbench.core.table import Table
from twinbench.core.task import Clock, Evaluation, Exchange, Fold, Task
from twinbench.tasks.columns.audit import audit
from twinbench.tasks.columns.contract import ColumnMatcher, checked_scores
from twinbench.tasks.columns.metrics import METRICS, from_counts
from twinbench.tasks.columns.record import RECORD_TYPES, ColumnAudit
from twinbench.tasks.columns.types import ColumnCorpus

if TYPE_CHECKING:
    import pandas as pd

TIMED_COLUMNS = 200  # pairs of tables are timed until they have this many
# A quick matcher is timed again, so that one stall doesn't count.
MOST_ROUNDS, ENOUGH_SECONDS = 5, 1.0


class ColumnTask(Task[ColumnCorpus, ColumnMatcher, Config]):
    """Each pair of tables is one item. No matcher is fitted, so one fold tests them all."""

    name = "columns"
    title = "Column matching"
    question = "Which column of one table is which of another?"
    protocol = 1
    metrics = METRICS
    main_metric = "recall_at_truth"
    latency_metric = "ms_per_column"
    splits = ("all",)
    errors_listed = "The wrong matches that the method was surest of, and the true ones that it ranked lowest"
    record_types = RECORD_TYPES
    binned_by = "A pair of tables counts by its left table, whose columns are looked for."
    demo = "demo-columns"
    options = Config
    instead_of_a_model = (
        "A column matcher isn't trained and makes no index: it sees only the two tables that it matches. "
        "Measure it with `twinbench run`, and use it with `twinbench compare A B --matcher NAME`."
    )

    def check(self, trial: Trial[ColumnCorpus, ColumnMatcher]) -> None:
        """Run the contract test of a matcher."""
        from twinbench.tasks.columns.checks import check

        check(trial)

    def canonical(self, corpus: ColumnCorpus) -> ColumnCorpus:
        """Check the labels, and put the columns and the pairs in the order of their hashes."""
        corpus.require_sound()
        return corpus.shuffled().with_sorted_pairs()

    def audit(self, corpus: ColumnCorpus) -> ColumnAudit:
        """Count the corpus's columns and matches, and work out what a random order scores."""
        return audit(corpus)

    def groups(self, corpus: ColumnCorpus) -> list[str]:
        """The group of each pair of tables."""
        return [pair.group for pair in corpus.pairs]

    def perturbation_refusal(self, perturbation: Perturbation) -> str | None:
        """Refuse a change that drops columns. Dropping only the unmatched ones would give the labels away."""
        if perturbation.change_within_columns is None:
            return "its labels are on columns, which that change doesn't keep"
        return None

    def tables_under_test(self, corpus: ColumnCorpus) -> Iterable[Table]:
        """Every table of the corpus."""
        return corpus.tables.values()

    @property
    def exchange(self) -> Exchange:
        """The files that hold pairs of tables, and the scores of their columns."""
        from twinbench.tasks.columns.exchange import ColumnExchange

        return ColumnExchange()

    def predict(self, method: ColumnMatcher, corpus: ColumnCorpus, fold: Fold) -> pd.DataFrame:
        """The score of every judged pair of columns."""
        from twinbench.tasks.columns.prediction import frame_of

        answers = []
        with progress_bar("Matching", len(corpus.pairs)) as advance:
            for pair in corpus.pairs:
                scores = checked_scores(method, corpus.tables[pair.left], corpus.tables[pair.right])
                answers.append((scores, method.threshold))
                advance(1)
        return frame_of(corpus, answers)

    def workload(
        self, method: ColumnMatcher, corpus: ColumnCorpus, fold: Fold
    ) -> tuple[Callable[[Any], object], list[Any]]:
        """The first pairs of tables, which are a random sample."""
        pairs: list[tuple[Table, Table]] = []
        for pair in corpus.pairs:
            if _count_columns(pairs) >= TIMED_COLUMNS:
                break
            pairs.append((corpus.tables[pair.left], corpus.tables[pair.right]))
        return lambda batch: [method.score(left, right) for left, right in batch], pairs

    def measure(
        self, method: ColumnMatcher, corpus: ColumnCorpus, fold: Fold, clock: Clock
    ) -> dict[str, float]:
        """A matcher takes one pair of tables at a time, so the same calls give every latency."""
        match, pairs = self.workload(method, corpus, fold)
        match([unrelated_tables("English")[:2]])  # the first call pays for lazy set-up
        rounds: list[list[float]] = []
        while len(rounds) < MOST_ROUNDS and np.sum(rounds) < ENOUGH_SECONDS:
            rounds.append([clock.seconds(partial(match, [pair])) for pair in pairs])
        milliseconds = [1000 * median_low(seconds) for seconds in zip(*rounds, strict=True)]
        return {
            self.latency_metric: sum(milliseconds) / _count_columns(pairs),
            "ms_single_p50": float(np.quantile(milliseconds, 0.5)),
            "ms_single_p95": float(np.quantile(milliseconds, 0.95)),
        }

    def evaluate(
        self,
        corpus: ColumnCorpus,
        split: str,
        outputs: Sequence[tuple[Fold, pd.DataFrame]],
        method: type[Any],
        options: Config,
    ) -> Evaluation:
        """Each metric is a mean over pairs of tables."""
        from twinbench.tasks.columns.evaluation import evaluate

        [(fold, raw)] = outputs
        return evaluate(corpus, fold, raw)

    def metrics_from_counts(self, counts: Mapping[str, Floats]) -> dict[str, Floats]:
        """Every quality metric."""
        return from_counts(counts)


def _count_columns(pairs: Sequence[tuple[Table, Table]]) -> int:
    return sum(len(left.header) + len(right.header) for left, right in pairs)


TASK = ColumnTask()
