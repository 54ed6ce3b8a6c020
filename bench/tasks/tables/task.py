"""The table task's declaration."""

from __future__ import annotations

import copy
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.checks import Trial
from twinbench.core.contracts import Config
from twinbench.core.hashing import digest
from twinbench.core.perturbations import Perturbation
from twinbench.core.table import Table
from twinbench.core.task import Evaluation, Exchange, Fold, Task, VectorReader
from twinbench.core.traits import Traits
from twinbench.tasks.tables.audit import audit
from twinbench.tasks.tables.contract import LabelledPairs, TableEmbedder, TableMethod, checked_scores
from twinbench.tasks.tables.metrics import METRICS, bin_f1, from_counts
from twinbench.tasks.tables.record import RECORD_TYPES, SplitAudit, TableAudit
from twinbench.tasks.tables.scoring_once import score_once
from twinbench.tasks.tables.splits import SPLITS, Splitter
from twinbench.tasks.tables.types import TableCorpus, table_pairs

if TYPE_CHECKING:
    import pandas as pd

TIMED_PAIRS = 64
SHUFFLED_PAIRS = 60  # in each fold
SLOW_SAMPLE_PAIRS = 16  # replaces both numbers for a slow method


class TableOptions(Config):
    """Options of the evaluation, which every table method takes."""

    train_size: Literal["all", "disjoint"] = Field(
        default="all", description="`disjoint` trains on as few pairs as the disjoint split leaves"
    )


class TableTask(Task[TableCorpus, TableMethod, TableOptions]):
    """How similar are two tables? Pairs are classified at a threshold, and ranked by query."""

    name = "tables"
    title = "Table similarity"
    question = "How similar are two tables?"
    protocol = 2
    metrics = METRICS
    main_metric = "f1"
    latency_metric = "ms_per_pair"
    splits = SPLITS
    split_meanings = {
        "disjoint": "Folds by group. Training pairs that touch a test table are dropped: nothing leaks, and "
        "there is less to train on.",
        "authors": "The folds that the corpus ships.",
        "random": "Random folds of pairs. They cut up the candidate lists, so there is no NDCG.",
    }
    errors_listed = "The test pairs on which the method was most confidently wrong"
    record_types = RECORD_TYPES
    binned_by = "A pair counts by the mean of its two tables, and a bin pools all folds."
    demo = "demo"
    options = TableOptions

    def stated_traits(self, method: type[Any]) -> Traits:
        """A method needs labels if it has a fit() that learns from them."""
        learns = method.learns_from_labels and method.fit is not TableMethod.fit
        return super().stated_traits(method).model_copy(update={"needs_labels": learns})

    def check(self, trial: Trial[TableCorpus, TableMethod]) -> None:
        from twinbench.tasks.tables.checks import check

        check(trial)

    def canonical(self, corpus: TableCorpus) -> TableCorpus:
        """Order the pairs by a hash, and hide the names of worksheets, which can give the answer away."""
        tables = {name: replace(table, sheet="") for name, table in corpus.tables.items()}
        pairs = [replace(pair, label=bool(pair.label), grade=float(pair.grade)) for pair in corpus.pairs]
        pairs.sort(key=lambda pair: digest(pair.query, pair.candidate))
        return replace(corpus, tables=tables, pairs=tuple(pairs))

    def audit(self, corpus: TableCorpus) -> TableAudit:
        return audit(corpus)

    def leakage(self, audit: TableAudit, split: str) -> float:
        found = audit.splits.get(split)
        return found.test_tables_seen if isinstance(found, SplitAudit) else 0.0

    def groups(self, corpus: TableCorpus) -> list[str]:
        return [pair.group for pair in corpus.pairs]

    def perturbation_refusal(self, perturbation: Perturbation) -> str | None:
        """No perturbation invalidates the label of a pair."""
        return None

    def tables_under_test(self, corpus: TableCorpus) -> Sequence[Table]:
        return list(corpus.tables.values())

    @property
    def exchange(self) -> Exchange:
        from twinbench.tasks.tables.exchange import TableExchange

        return TableExchange()

    def stand_in_without_labels(self) -> type[TableMethod]:
        from twinbench.tasks.tables.exchange import ScoresWithoutLabels

        return ScoresWithoutLabels

    def predict_from_vectors(
        self,
        method: Any,
        corpus: TableCorpus,
        folds: Sequence[Fold],
        options: TableOptions,
        read: VectorReader,
    ) -> list[pd.DataFrame]:
        from twinbench.tasks.tables.exchange import frames_from_vectors

        return frames_from_vectors(method, corpus, folds, read)

    def folds(
        self, corpus: TableCorpus, split: str, method: type[TableMethod], options: TableOptions
    ) -> list[Fold]:
        splitter = Splitter(corpus, split)
        folds = splitter.folds()
        if _gets_validation(method):
            folds = [splitter.with_validation(fold) for fold in folds]
        if options.train_size == "disjoint" and split != "disjoint":
            smaller = self.folds(corpus, "disjoint", method, options)
            train, validation = np.mean([(len(fold.train), len(fold.validation)) for fold in smaller], axis=0)
            folds = [splitter.shrunk(fold, round(train), round(validation)) for fold in folds]
        return [splitter.with_inner_folds(fold) for fold in folds] if _is_refitted(method) else folds

    def final_fold(self, corpus: TableCorpus, method: type[TableMethod]) -> Fold:
        everything = np.arange(len(corpus.pairs))
        fold, splitter = Fold(0, everything, everything[:0], everything[:0]), Splitter(corpus, "disjoint")
        if _is_refitted(method):
            return splitter.with_inner_folds(fold)
        return splitter.with_validation(fold) if _gets_validation(method) else fold

    def precompute(self, method: TableMethod, corpus: TableCorpus, folds: Sequence[Fold]) -> None:
        if not _is_untrained(method):
            return
        if isinstance(method, TableEmbedder) and type(method).score is TableEmbedder.score:
            _embed_once(method, corpus, folds)
            return
        if len(folds[0].train):  # as fit() will, but before any pair is paid for
            method.require_readable(_labelled(corpus, folds[0].train).tables)
        # On a copy, since what score() attaches, such as a connection, might not be sent to a worker.
        method.scored_once = score_once(copy.copy(method), corpus, folds)

    def fit(self, method: TableMethod, corpus: TableCorpus, fold: Fold) -> None:
        # An inner fold's validation pairs serve the threshold, so the fit must not see their labels.
        validation = fold.validation if _gets_validation(type(method)) else fold.validation[:0]
        train = _labelled(corpus, fold.train)
        method.require_readable(train.tables)
        method.fit(train, _labelled(corpus, validation))

    def predict(self, method: TableMethod, corpus: TableCorpus, fold: Fold) -> pd.DataFrame:
        import pandas as pd

        tuning = fold.validation if method.learns_from_labels else fold.train
        items = np.r_[tuning, fold.test]
        # An untrained method is the same in every fold, so one sample is enough.
        is_repeat = fold.index > 0 and _is_untrained(method)
        is_perturbed = corpus.original_digests is not None
        sample = fold.test[: 0 if is_repeat or is_perturbed else _sample_size(method, SHUFFLED_PAIRS)]
        shuffled = [(_shuffled(a), _shuffled(b)) for a, b in table_pairs(corpus, sample)]
        shuffled_scores = np.full(len(items), np.nan)
        shuffled_scores[len(tuning) : len(tuning) + len(shuffled)] = checked_scores(method, shuffled)
        return pd.DataFrame(
            {
                "role": ["validation"] * len(tuning) + ["test"] * len(fold.test),
                "item": items,
                # Two calls, so that no test table can sway the threshold, even through the batch.
                "score": np.concatenate([_scores(method, corpus, part) for part in (tuning, fold.test)]),
                "shuffled_score": shuffled_scores,
            }
        )

    def workload(
        self, method: TableMethod, corpus: TableCorpus, fold: Fold
    ) -> tuple[Callable[[Any], object], list[Any]]:
        by_query = sorted(fold.test.tolist(), key=lambda item: digest(corpus.pairs[item].query))
        return method.score, table_pairs(corpus, by_query[: _sample_size(method, TIMED_PAIRS)])

    def threshold(
        self, corpus: TableCorpus, raw: pd.DataFrame, method: type[TableMethod], options: TableOptions
    ) -> float:
        from twinbench.tasks.tables.thresholds import chosen_threshold

        return chosen_threshold(corpus, raw, on_a_slice=_gets_validation(method))

    def evaluate(
        self,
        corpus: TableCorpus,
        split: str,
        outputs: Sequence[tuple[Fold, pd.DataFrame]],
        method: type[TableMethod],
        options: TableOptions,
    ) -> Evaluation:
        from twinbench.tasks.tables.evaluation import evaluate

        ranked = split != "random"  # random folds cut up the candidate lists
        return evaluate(corpus, outputs, _gets_validation(method), method.fixed_threshold, ranked)

    def metrics_from_counts(self, counts: Mapping[str, Floats]) -> dict[str, Floats]:
        return from_counts(counts)

    def bin_score(self, sums: Mapping[str, Floats]) -> Floats:
        return bin_f1(sums)


def _gets_validation(method: type[TableMethod]) -> bool:
    return method.learns_from_labels and not method.cheap_to_fit


def _is_refitted(method: type[TableMethod]) -> bool:
    return method.learns_from_labels and method.cheap_to_fit


def _is_untrained(method: TableMethod) -> bool:
    return type(method).fit is TableMethod.fit


def _embed_once(method: TableEmbedder, corpus: TableCorpus, folds: Sequence[Fold]) -> None:
    # A batch holds tables that the same folds test, so that no test table can sway a training one.
    tested_in = defaultdict(set)
    for fold in folds:
        for pair in table_pairs(corpus, fold.test):
            for table in pair:
                tested_in[table].add(fold.index)
    batches = defaultdict(list)
    for table, indexes in tested_in.items():
        batches[frozenset(indexes)].append(table)
    for tables in batches.values():
        method.embed_ahead(tables)


def _scores(method: TableMethod, corpus: TableCorpus, items: Ints) -> Floats:
    if method.scored_once:
        return method.scored_once.scores[items]
    return checked_scores(method, table_pairs(corpus, items))


def _sample_size(method: TableMethod, usual: int) -> int:
    return SLOW_SAMPLE_PAIRS if method.scored_once and method.scored_once.slow else usual


def _labelled(corpus: TableCorpus, items: Ints) -> LabelledPairs:
    labels = np.array([corpus.pairs[item].label for item in items], dtype=bool)
    return LabelledPairs(table_pairs(corpus, items), labels)


def _shuffled(table: Table) -> Table:
    """The table with its data rows and its columns in another order, which is the same every time."""
    generator = random.Random(table.digest)
    columns = generator.sample(range(len(table.header)), len(table.header))
    rows = [table.header, *generator.sample(table.body, len(table.body))]
    return Table.of(([row[column] for column in columns] for row in rows), table.caption)


TASK = TableTask()
