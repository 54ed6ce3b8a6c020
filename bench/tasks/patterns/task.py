"""The pattern task, as the runner sees it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.checks import Trial
from twinbench.core.contracts import Config
from twinbench.core.counts import ratio
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.task import Evaluation, Exchange, Fold, Task
from twinbench.tasks.patterns import evaluation
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod, Pool
from twinbench.tasks.patterns.metrics import METRICS
from twinbench.tasks.patterns.record import RECORD_TYPES, PatternAudit
from twinbench.tasks.patterns.types import Part, Pattern, PatternCorpus

PARTS: tuple[Part, ...] = ("train", "dev", "test")
TIMED_QUESTIONS = 1000
EMBEDDED_QUESTIONS = 1500


class PatternOptions(Config):
    target_accuracy: float | None = Field(
        default=None, gt=0, le=1, description="choose β on dev for this accuracy, instead of for 65% coverage"
    )


class PatternTask(Task[PatternCorpus, PatternMethod, PatternOptions]):
    name = "patterns"
    title = "Pattern similarity"
    protocol = 1
    metrics = METRICS
    main_metric = "accuracy_all"
    latency_metric = "ms_per_question"
    splits = ("authors",)
    record_types = RECORD_TYPES
    demo = "demo-patterns"
    options = PatternOptions

    def check(self, trial: Trial[PatternCorpus, PatternMethod]) -> None:
        from twinbench.tasks.patterns.checks import check

        check(trial)

    @property
    def exchange(self) -> Exchange:
        from twinbench.tasks.patterns.exchange import PatternExchange

        return PatternExchange()

    def canonical(self, corpus: PatternCorpus) -> PatternCorpus:
        # The Pool's own order, so that a place in it is a place among the fold's training questions.
        ordered = sorted(
            corpus.questions, key=lambda each: (digest((each.text, each.pattern)), each.part, each.id)
        )
        return replace(corpus, questions=tuple(ordered))

    def audit(self, corpus: PatternCorpus) -> PatternAudit:
        train, dev, test = ([each for each in corpus.questions if each.part == part] for part in PARTS)
        patterns = Counter(each.pattern for each in train)
        texts, groups = {each.text for each in train}, {each.group for each in train}
        facts = {
            "questions": len(corpus.questions),
            "train": len(train),
            "dev": len(dev),
            "test": len(test),
            "groups": len(set(self.groups(corpus))),
            "constituents": list(corpus.constituents),
            "patterns": len({each.pattern for each in corpus.questions}),
            "commonest_pattern_share": round(max(patterns.values(), default=0) / max(len(train), 1), 4),
            "test_questions_with_unseen_pattern": sum(each.pattern not in patterns for each in test),
            "test_questions_seen_in_training": sum(each.text in texts for each in test),
            "test_questions_of_a_training_group": sum(each.group in groups for each in test),
            "dropped": dict(corpus.dropped),
        }
        return PatternAudit.model_validate(facts)

    def groups(self, corpus: PatternCorpus) -> list[str]:
        return [question.group for question in corpus.questions]

    def folds(
        self, corpus: PatternCorpus, split: str, method: type[PatternMethod], options: PatternOptions
    ) -> list[Fold]:
        return [Fold(0, _part(corpus, "train"), _part(corpus, "dev"), _part(corpus, "test"))]

    def final_fold(self, corpus: PatternCorpus, method: type[PatternMethod]) -> Fold:
        return Fold(0, _part(corpus, "train"), _part(corpus, "dev"), np.zeros(0, dtype=np.int64))

    def fit(self, method: PatternMethod, corpus: PatternCorpus, fold: Fold) -> None:
        method.fit(Pool(self.known_items(corpus, fold)))

    def known_items(self, corpus: PatternCorpus, fold: Fold) -> list[tuple[str, Pattern]]:
        return [(corpus.questions[item].text, corpus.questions[item].pattern) for item in fold.train]

    def predict(self, method: PatternMethod, corpus: PatternCorpus, fold: Fold) -> pd.DataFrame:
        items = np.r_[fold.validation, fold.test]
        texts = [corpus.questions[item].text for item in items]
        matches = checked_matches(method, texts, len(fold.train))
        vectors: list[Floats | None] = [None] * len(items)
        sample = slice(len(fold.validation), len(fold.validation) + EMBEDDED_QUESTIONS)
        if texts[sample] and (embedded := method.embed(texts[sample])) is not None:
            vectors[sample] = list(np.asarray(embedded, dtype=np.float32))
        return pd.DataFrame(
            {
                "role": ["validation"] * len(fold.validation) + ["test"] * len(fold.test),
                "item": items,
                "nearest_item": np.where(matches.nearest == NO_MATCH, NO_MATCH, fold.train[matches.nearest]),
                "distance": matches.distance,
                "reachable": reachable(corpus, fold, items, method.candidates(texts)),
                "vector": vectors,
            }
        )

    def workload(
        self, method: PatternMethod, corpus: PatternCorpus, fold: Fold
    ) -> tuple[Callable[[Any], object], list[Any]]:
        return method.match, [corpus.questions[item].text for item in fold.test[:TIMED_QUESTIONS]]

    def threshold(
        self, corpus: PatternCorpus, raw: pd.DataFrame, method: type[PatternMethod], options: PatternOptions
    ) -> float | None:
        beta = evaluation.chosen_beta(evaluation.judge(corpus, raw), method.rejects, options.target_accuracy)
        return None if beta == np.inf else beta

    def evaluate(
        self,
        corpus: PatternCorpus,
        split: str,
        outputs: Sequence[tuple[Fold, pd.DataFrame]],
        method: type[PatternMethod],
        options: PatternOptions,
    ) -> Evaluation:
        [(fold, raw)] = outputs
        return evaluation.evaluate(corpus, fold, raw, method.rejects, options.target_accuracy)

    def metrics_from_counts(self, counts: Mapping[str, Floats]) -> dict[str, Floats]:
        return {"accuracy_all": ratio(counts["correct"], counts["questions"])}


def checked_matches(method: PatternMethod, texts: Sequence[str], pool_size: int) -> Matches:
    matches = method.match(texts)
    nearest, distance = np.asarray(matches.nearest, dtype=np.int64), np.asarray(matches.distance, dtype=float)
    if not (
        nearest.shape == distance.shape == (len(texts),)
        and ((nearest >= NO_MATCH) & (nearest < pool_size)).all()
        and np.isfinite(distance[nearest != NO_MATCH]).all()
    ):
        raise UserError(
            f"{type(method).__name__}.match() must return, for each question, a place in the pool with a "
            "finite distance, or NO_MATCH."
        )
    return Matches(nearest, np.where(nearest == NO_MATCH, np.inf, distance))


def reachable(corpus: PatternCorpus, fold: Fold, items: Ints, searched: Sequence[Ints] | None) -> Bools:
    """Whether each question's pattern was among the candidates searched for it."""
    numbers: dict[Pattern, int] = {}
    patterns = np.array([numbers.setdefault(each.pattern, len(numbers)) for each in corpus.questions])
    known = patterns[fold.train]
    if searched is None:
        return np.isin(patterns[items], known)
    return np.array(
        [wanted in known[places] for wanted, places in zip(patterns[items], searched, strict=True)]
    )


def _part(corpus: PatternCorpus, part: Part) -> Ints:
    places = np.flatnonzero([question.part == part for question in corpus.questions])
    if not len(places):
        raise UserError(f"The corpus has no {part} questions. It needs train, dev and test.")
    return places


TASK = PatternTask()
