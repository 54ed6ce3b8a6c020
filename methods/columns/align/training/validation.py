"""Scores on pairs of tables that a scorer wasn't fitted on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import TypeAlias

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.columns.align.network import Scorer
from twinbench.methods.columns.align.training.fitting import TrainingPair
from twinbench.methods.features.hashes import checksum
from twinbench.tasks.columns.metrics import from_counts, pair_counts

Sources: TypeAlias = Mapping[str, Sequence[TrainingPair]]
Fit: TypeAlias = Callable[[Sequence[Sequence[TrainingPair]]], Scorer]
Scored: TypeAlias = dict[str, list[tuple[TrainingPair, Floats]]]

_FOLDS = 4


def out_of_fold(tested: Sources, trained: Sources, fit: Fit) -> Scored:
    """Each tested pair, scored by a fit that saw neither of its tables.

    A table is in many pairs, so the tables are dealt into folds, and each two folds are held out in turn.
    """
    scored: Scored = {name: [] for name in tested}
    waiting = {name: list(examples) for name, examples in tested.items()}
    for held_out in map(set, combinations(range(_FOLDS), 2)):
        scorer = fit(
            [[each for each in source if not _folds(each) & held_out] for source in trained.values()]
        )
        for name, examples in waiting.items():
            scored[name] += [(each, chances(scorer, each)) for each in examples if _folds(each) <= held_out]
            waiting[name] = [each for each in examples if not _folds(each) <= held_out]
    return scored


def corpus_left_out(tested: Sources, trained: Sources, fit: Fit) -> Scored:
    """Each tested corpus, scored by a fit on the other sources alone."""
    scored: Scored = {}
    for name, examples in tested.items():
        scorer = fit([source for other, source in trained.items() if other != name])
        scored[name] = [(each, chances(scorer, each)) for each in examples]
    return scored


def chances(scorer: Scorer, example: TrainingPair) -> Floats:
    """The scores that the matcher would give the example's tables."""
    return scorer.chances(
        lambda rows: {name: planes[rows] for name, planes in example.similarities.items()},
        lambda rows: example.traits[:, rows],
        (len(example.truth), example.truth.shape[1]),
    )


def metrics(scored: Sequence[tuple[TrainingPair, Floats]], threshold: float) -> dict[str, float]:
    """The task's metrics, as a board would give them."""
    counts = [pair_counts(each.truth, each.judged, scores, threshold) for each, scores in scored]
    sums = {name: np.sum([each[name] for each in counts]) for name in counts[0]}
    return {name: float(value) for name, value in from_counts(sums).items()}


def _folds(example: TrainingPair) -> set[int]:
    return {checksum(name) % _FOLDS for name in example.origins}
