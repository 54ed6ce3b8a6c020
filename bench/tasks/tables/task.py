"""The table task, as the runner sees it."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Config
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.table import Table
from twinbench.core.task import Evaluation, Fold, Task
from twinbench.tasks.tables import evaluation, metrics
from twinbench.tasks.tables.audit import audit
from twinbench.tasks.tables.contract import LabelledPairs, TableMethod, TablePair
from twinbench.tasks.tables.splits import SPLITS, Splitter
from twinbench.tasks.tables.types import TableCorpus

TIMED_PAIRS = 64
SHUFFLED_PAIRS = 60  # a fold


class TableOptions(Config):
    train_size: Literal["all", "disjoint"] = Field(
        default="all", description="`disjoint` trains on as few pairs as the disjoint split leaves"
    )


class TableTask(Task[TableCorpus, TableMethod, TableOptions]):
    name = "tables"
    main_metric = "f1"
    headline_metrics = ("f1", "fixed_f1", "auc", "ndcg_at_5", "ndcg_at_10")
    latency_metric = "ms_per_pair"
    splits = SPLITS
    options = TableOptions

    def canonical(self, corpus: TableCorpus) -> TableCorpus:
        pairs = [replace(pair, label=bool(pair.label), grade=float(pair.grade)) for pair in corpus.pairs]
        return replace(corpus, pairs=tuple(sorted(pairs, key=lambda pair: digest(*astuple(pair)[:2]))))

    def audit(self, corpus: TableCorpus) -> dict[str, Any]:
        return audit(corpus)

    def groups(self, corpus: TableCorpus) -> list[str]:
        return [pair.group for pair in corpus.pairs]

    def tables_under_test(self, corpus: TableCorpus) -> Sequence[Table]:
        return list(corpus.tables.values())

    def folds(
        self, corpus: TableCorpus, split: str, method: type[TableMethod], options: TableOptions
    ) -> list[Fold]:
        splitter = Splitter(corpus, split)
        folds = splitter.folds()
        if method.learns_from_labels:
            folds = [splitter.with_validation(fold) for fold in folds]
        if options.train_size == "disjoint" and split != "disjoint":
            smaller = self.folds(corpus, "disjoint", method, options)
            train, validation = np.mean([(len(fold.train), len(fold.validation)) for fold in smaller], axis=0)
            folds = [splitter.shrunk(fold, round(train), round(validation)) for fold in folds]
        return folds

    def final_fold(self, corpus: TableCorpus, method: type[TableMethod]) -> Fold:
        everything = np.arange(len(corpus.pairs))
        fold = Fold(0, everything, everything[:0], everything[:0])
        return Splitter(corpus, "disjoint").with_validation(fold) if method.learns_from_labels else fold

    def fit(self, method: TableMethod, corpus: TableCorpus, fold: Fold) -> None:
        method.fit(_labelled(corpus, fold.train), _labelled(corpus, fold.validation))

    def predict(self, method: TableMethod, corpus: TableCorpus, fold: Fold) -> pd.DataFrame:
        tuning = fold.validation if method.learns_from_labels else fold.train
        items = np.r_[tuning, fold.test]
        shuffled = [(_shuffled(a), _shuffled(b)) for a, b in _contents(corpus, fold.test[:SHUFFLED_PAIRS])]
        shuffled_scores = np.full(len(items), np.nan)
        shuffled_scores[len(tuning) : len(tuning) + len(shuffled)] = checked_scores(method, shuffled)
        return pd.DataFrame(
            {
                "role": ["validation"] * len(tuning) + ["test"] * len(fold.test),
                "item": items,
                # Two calls, so that no test table can sway the threshold, even through the batch.
                "score": np.concatenate(
                    [checked_scores(method, _contents(corpus, part)) for part in (tuning, fold.test)]
                ),
                "shuffled_score": shuffled_scores,
            }
        )

    def workload(
        self, method: TableMethod, corpus: TableCorpus, fold: Fold
    ) -> tuple[Callable[[Any], object], list[Any]]:
        by_query = sorted(fold.test.tolist(), key=lambda item: digest(corpus.pairs[item].query))
        return method.score, _contents(corpus, np.array(by_query[:TIMED_PAIRS]))

    def threshold(
        self, corpus: TableCorpus, raw: pd.DataFrame, method: type[TableMethod], options: TableOptions
    ) -> float:
        return evaluation.chosen_threshold(corpus, raw)

    def evaluate(
        self,
        corpus: TableCorpus,
        split: str,
        outputs: Sequence[tuple[Fold, pd.DataFrame]],
        method: type[TableMethod],
        options: TableOptions,
    ) -> Evaluation:
        # Random folds cut up the candidate lists.
        return evaluation.evaluate(corpus, outputs, method.fixed_threshold, ranked=split != "random")

    def metrics_from_counts(self, counts: Mapping[str, Floats]) -> dict[str, Floats]:
        return metrics.from_counts(counts)


def checked_scores(method: TableMethod, pairs: Sequence[TablePair]) -> Floats:
    if not pairs:
        return np.zeros(0)
    scores = np.asarray(method.score(pairs), dtype=float)
    if scores.shape != (len(pairs),) or not np.isfinite(scores).all():
        raise UserError(
            f"{type(method).__name__}.score() must return one finite number a pair. "
            f"For {len(pairs)} pairs it gave shape {scores.shape}, {np.sum(~np.isfinite(scores))} not finite."
        )
    return scores


def _contents(corpus: TableCorpus, items: Ints) -> list[TablePair]:
    pairs = (corpus.pairs[item] for item in items)
    return [(corpus.tables[pair.query], corpus.tables[pair.candidate]) for pair in pairs]


def _labelled(corpus: TableCorpus, items: Ints) -> LabelledPairs:
    return LabelledPairs(
        _contents(corpus, items), np.array([corpus.pairs[item].label for item in items], dtype=bool)
    )


def _shuffled(table: Table) -> Table:
    """With its data rows and its columns in another order, the same one every time."""
    generator = random.Random(table.digest)
    columns = generator.sample(range(len(table.header)), len(table.header))
    rows = [table.header, *generator.sample(table.body, len(table.body))]
    return Table.of(([row[column] for column in columns] for row in rows), table.caption)


TASK = TableTask()
