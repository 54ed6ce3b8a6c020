"""The pattern task's declaration."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.core.checks import Trial
from twinbench.core.contracts import Config
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.task import Evaluation, Exchange, Fold, Task, Track
from twinbench.tasks.patterns.audit import audit
from twinbench.tasks.patterns.contract import PatternMethod, Pool
from twinbench.tasks.patterns.metrics import METRICS, TOP, from_counts
from twinbench.tasks.patterns.ranking import Ranker
from twinbench.tasks.patterns.record import RECORD_TYPES, PatternAudit
from twinbench.tasks.patterns.splits import (
    DISJOINT,
    OWN_DATABASE,
    OWN_DATABASE_DEV,
    WITHIN_DATABASES,
    folds,
    own_fold,
)
from twinbench.tasks.patterns.truth import Truth
from twinbench.tasks.patterns.types import PatternCorpus, Question

if TYPE_CHECKING:
    import pandas as pd

TIMED_QUESTIONS = 1000
EXAMPLES = Track(
    name="examples",
    title="Examples from the question's own database",
    question="Which five known questions best show this one's SQL: its shape, its tables and its columns?",
    main_metric="example_score",
)


class PatternOptions(Config):
    """How β is chosen."""

    target_accuracy: float | None = Field(
        default=None, gt=0, le=1, description="choose β on dev for this accuracy, instead of for 65% coverage"
    )


class PatternTask(Task[PatternCorpus, PatternMethod, PatternOptions]):
    """Which known questions have the same SQL pattern as this one, or is none close enough?"""

    name = "patterns"
    title = "Pattern similarity"
    question = "Which known questions have the same SQL pattern as this one?"
    protocol = 2
    metrics = METRICS
    main_metric = "accuracy_all"
    latency_metric = "ms_per_question"
    # A corpus has one of these as its own: the authors' three parts; their dev part as test, with our dev;
    # a user's parts; or ours.
    splits = ("authors", "dev-as-test", "given", DISJOINT, *WITHIN_DATABASES)
    development_splits = (OWN_DATABASE_DEV,)
    split_meanings = {
        "authors": "The test questions are those that the corpus's authors set apart.",
        "dev-as-test": "The corpus's dev set is the test set here. Our dev set is cut from its training set.",
        "given": "The parts that the folder gives.",
        "disjoint": "twinbench's own split. No test question's text or SQL is in training.",
        OWN_DATABASE: (
            "Cross-validation within each of the test databases, so that the examples come from the "
            "question's own. No test question's text or SQL is in training."
        ),
        OWN_DATABASE_DEV: "Cross-validation within each of some training databases, for designing methods.",
    }
    errors_listed = "The test questions on which the method was most confidently wrong"
    record_types = RECORD_TYPES
    demo = "demo-patterns"
    options = PatternOptions

    def check(self, trial: Trial[PatternCorpus, PatternMethod]) -> None:
        """Run the contract test of a pattern method."""
        from twinbench.tasks.patterns.checks import check

        check(trial)

    @property
    def exchange(self) -> Exchange:
        """The files that hold questions, schemas and matches."""
        from twinbench.tasks.patterns.exchange import PatternExchange

        return PatternExchange()

    def canonical(self, corpus: PatternCorpus) -> PatternCorpus:
        """Order the questions as `Pool` does, and break ties by their part, SQL, database and id."""

        def key(each: Question) -> tuple[str, ...]:
            return digest((each.text, each.pattern)), each.part, each.sql or "", each.database or "", each.id

        return replace(corpus, questions=tuple(sorted(corpus.questions, key=key)))

    def audit(self, corpus: PatternCorpus) -> PatternAudit:
        """Count the questions, leaks and ceilings under the corpus's own split."""
        return audit(corpus, corpus.split)

    def split_audit(self, corpus: PatternCorpus, split: str) -> PatternAudit | None:
        """Any split but the corpus's own has other parts, or fewer training questions."""
        return None if split == corpus.split else audit(corpus, split)

    def track(self, audit: PatternAudit, split: str) -> Track:
        """Splits within databases, and a user's folder with SQL, are ranked by `example_score`."""
        if split in WITHIN_DATABASES or audit.main_metric == EXAMPLES.main_metric:
            return EXAMPLES
        return super().track(audit, split)

    def leakage(self, audit: PatternAudit, split: str) -> float:
        """The share of test questions whose text or SQL is in training. Protocol 1 counted texts alone."""
        leaking = audit.leaking_test_questions or audit.test_questions_seen_in_training
        return 0.0 if split == DISJOINT else leaking / max(audit.test, 1)

    def groups(self, corpus: PatternCorpus) -> list[str]:
        """The group of each question."""
        return [question.group for question in corpus.questions]

    def resolve_split(self, corpus: PatternCorpus, asked: str | None) -> str:
        """The default is the corpus's own split, which `authors` also asks for."""
        if asked in (None, "", "authors", corpus.split):
            return corpus.split
        split = super().resolve_split(corpus, asked)
        if split not in (DISJOINT, *WITHIN_DATABASES):
            raise UserError(
                f"This corpus has no split '{asked}'. Its own is '{corpus.split}': leave --split out."
            )
        return split

    def folds(
        self, corpus: PatternCorpus, split: str, method: type[Any], options: PatternOptions
    ) -> list[Fold]:
        """The split's folds, which are the same for every method."""
        return folds(corpus, split)

    def final_fold(self, corpus: PatternCorpus, method: type[Any]) -> Fold:
        """A saved model learns from every question. A first fit, on the train part, chooses its β on dev."""
        nothing = np.zeros(0, dtype=np.int64)
        first = replace(own_fold(corpus, corpus.split), test=nothing)
        return Fold(0, np.arange(len(corpus.questions)), nothing, nothing, inner=(first,))

    def fit(self, method: PatternMethod, corpus: PatternCorpus, fold: Fold) -> None:
        """Fit the method on a pool of the fold's training questions."""
        method.fit(Pool.of((corpus.questions[item] for item in fold.train), corpus.schemas))

    def predict(self, method: PatternMethod, corpus: PatternCorpus, fold: Fold) -> pd.DataFrame:
        """Find the best five known questions for each dev and test question."""
        from twinbench.tasks.patterns.prediction import predict

        return predict(method, corpus, fold)

    def workload(
        self, method: PatternMethod, corpus: PatternCorpus, fold: Fold
    ) -> tuple[Callable[[Any], object], list[Any]]:
        """Latency is that of finding five examples for each of some test questions."""
        asked = [corpus.asked(corpus.questions[item]) for item in fold.test[:TIMED_QUESTIONS]]
        ranker = Ranker.of(method, (corpus.questions[item] for item in fold.train))
        return lambda questions: ranker.rank(questions, TOP), asked

    def threshold(
        self, corpus: PatternCorpus, raw: pd.DataFrame, method: type[Any], options: PatternOptions
    ) -> float | None:
        """β, or None where nothing is rejected."""
        from twinbench.tasks.patterns.evaluation import chosen_beta, judge

        beta = chosen_beta(judge(corpus, Truth(corpus), raw), method.rejects, options.target_accuracy)
        return None if beta == np.inf else beta

    def evaluate(
        self,
        corpus: PatternCorpus,
        split: str,
        outputs: Sequence[tuple[Fold, pd.DataFrame]],
        method: type[Any],
        options: PatternOptions,
    ) -> Evaluation:
        """Judge dev and test."""
        from twinbench.tasks.patterns.evaluation import evaluate

        return evaluate(corpus, outputs, method.rejects, options.target_accuracy)

    def metrics_from_counts(self, counts: Mapping[str, Floats]) -> dict[str, Floats]:
        """Every metric of the test questions."""
        return from_counts(counts)


TASK = PatternTask()
