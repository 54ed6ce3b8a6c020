"""Intervals and paired tests, from a bootstrap over groups."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy.special import stdtr

from twinbench.core.arrays import Bools, Floats
from twinbench.core.counts import ratio
from twinbench.core.record import GroupCounts

RESAMPLES = 2000
ALPHA = 0.05

MetricsFromCounts = Callable[[Mapping[str, Floats]], dict[str, Floats]]


@lru_cache(maxsize=1)
def _draws(groups: int) -> Floats:
    """(1 + RESAMPLES, groups): how often each is drawn. The same for every method, which pairs the tests."""
    drawn = np.random.default_rng(0).multinomial(groups, np.full(groups, 1 / groups), size=RESAMPLES)
    return np.vstack([np.ones(groups), drawn])


def resample(groups: GroupCounts, metrics_from_counts: MetricsFromCounts) -> dict[str, Floats]:
    """Each metric's mean over folds: as observed at place 0, then in every resample.

    A fold weighs by the share of its groups that were drawn, so an empty one does no harm.
    """
    folds, members = np.array(groups.fold), np.array(groups.group)
    counts = np.array(list(groups.counts.values()), dtype=float).T
    draws = _draws(int(members.max()) + 1)
    by_fold, weights = [], []
    for fold in np.unique(folds):
        drawn = draws[:, members[folds == fold]]
        by_fold.append(
            metrics_from_counts(dict(zip(groups.counts, (drawn @ counts[folds == fold]).T, strict=True)))
        )
        weights.append(drawn.mean(axis=1))
    means = {}
    for name in by_fold[0]:
        values = np.array([metrics[name] for metrics in by_fold])
        defined = np.where(np.isnan(values), 0, weights)
        means[name] = ratio((np.nan_to_num(values) * defined).sum(axis=0), defined.sum(axis=0))
    return means


def interval(values: Floats) -> tuple[float, float]:
    """The 95% percentile interval of what resample() gave."""
    low, high = np.nanquantile(values[1:], [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def p_value(first: Floats, second: Floats, groups: int) -> float:
    """Two-sided, from the difference over its bootstrap standard error.

    A count of resamples could never go below 1 / RESAMPLES, as Holm's correction needs on a long board.
    """
    difference = first - second
    if groups < 2 or abs(difference[0]) < 1e-12:
        return 1.0
    error = np.nanstd(difference[1:]) * np.sqrt(groups / (groups - 1))
    return float(2 * stdtr(groups - 1, -abs(difference[0]) / max(error, 1e-12)))


def holm(p_values: Sequence[float]) -> Floats:
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(stepped, 1)
    return adjusted


def significantly_better(methods: Sequence[Floats], groups: int) -> Bools:
    """[i, j] says that i beats j, with Holm's correction over all pairs of methods."""
    pairs = list(combinations(range(len(methods)), 2))
    better = np.zeros((len(methods), len(methods)), dtype=bool)
    for (i, j), p in zip(
        pairs, holm([p_value(methods[i], methods[j], groups) for i, j in pairs]), strict=True
    ):
        better[(i, j) if methods[i][0] > methods[j][0] else (j, i)] = p < ALPHA
    return better
