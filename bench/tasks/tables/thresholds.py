"""A fold's threshold, and how far the metrics move when it is chosen again on other data."""

from collections.abc import Sequence
from functools import partial
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.task import Fold
from twinbench.tasks.tables import metrics
from twinbench.tasks.tables.types import TableCorpus

# How often the thresholds are chosen again. A record stores a number for each time and metric.
REPLICATES = 64
# On a validation slice, each replicate is a mean over this many weightings. That is fewer than the resamples
# of `metrics.steady_threshold`, to save time.
_STEADYING_REPLICATES = 25
# Where each replicate puts a threshold between two tuning scores. The data favour no place, the middle
# included, and tied test scores may lie on either side of it.
_PLACES = (np.arange(REPLICATES) + 0.5) / REPLICATES
# Evenly spread quantiles of the standard normal distribution, shuffled to be independent of _PLACES.
_OFFSETS = np.random.default_rng(0).permutation([NormalDist().inv_cdf(place) for place in _PLACES])


class _Scored(NamedTuple):
    items: Ints
    labels: Bools
    scores: Floats


def chosen_threshold(corpus: TableCorpus, raw: pd.DataFrame, on_a_slice: bool) -> float:
    """The threshold with the best F1 on the pairs that aren't under test.

    If those are only a validation slice, it is the mean over bootstrap resamples of them.
    """
    choose = metrics.steady_threshold if on_a_slice else metrics.best_threshold
    tuning = _scored(corpus, raw, "validation")
    return choose(tuning.labels, tuning.scores)


def threshold_shifts(
    corpus: TableCorpus,
    outputs: Sequence[tuple[Fold, pd.DataFrame]],
    thresholds: Sequence[float],
    on_a_slice: bool,
) -> dict[str, list[float]]:
    """By metric, how far its mean over folds moves in each replicate of the choice of thresholds.

    A replicate gives each group a random weight, as the Bayesian bootstrap does, so that no slice loses a
    class. All folds and all methods get the same weights, and so their thresholds move together as far as
    they rest on the same groups.
    """
    groups = np.unique([pair.group for pair in corpus.pairs], return_inverse=True)[1]
    weights = np.random.default_rng(0).exponential(size=(REPLICATES, groups.max() + 1))[:, groups]
    by_fold = []
    for (fold, raw), threshold in zip(outputs, thresholds, strict=True):
        tuning, test = (_scored(corpus, raw, role) for role in ("validation", "test"))
        if fold.threshold is not None:  # a saved model brings its own
            replicates = np.full(REPLICATES, threshold)
        else:
            replicates = _chosen_again(tuning, weights[:, tuning.items], on_a_slice)
        if fold.inner:
            # Other fits made the tuning scores, and a fit's scores can lie higher or lower as a whole.
            with np.errstate(over="ignore"):  # an infinite threshold still sorts the pairs
                replicates = replicates + _OFFSETS * (_level(test) - _level(tuning))
        by_fold.append(_metrics_at(np.r_[threshold, replicates], test, weights[:, test.items]))
    means = {name: np.mean([fold[name] for fold in by_fold], axis=0) for name in by_fold[0]}
    return {name: _shifts(values).round(4).tolist() for name, values in means.items()}


def _scored(corpus: TableCorpus, raw: pd.DataFrame, role: str) -> _Scored:
    rows = raw[raw["role"] == role]
    labels = np.array([corpus.pairs[item].label for item in rows["item"]], dtype=bool)
    return _Scored(rows["item"].to_numpy(), labels, rows["score"].to_numpy())


def _chosen_again(tuning: _Scored, weights: Floats, on_a_slice: bool) -> Floats:
    """What chosen_threshold() does, for each row of (replicates, pairs) `weights`."""
    choose = partial(metrics.best_thresholds, tuning.labels, tuning.scores, places=_PLACES)
    if not on_a_slice:
        return choose(weights)
    generator = np.random.default_rng(1)
    best = np.array(
        [choose(weights * generator.exponential(size=weights.shape)) for _ in range(_STEADYING_REPLICATES)]
    )
    return metrics.mean_score(best)


def _level(pairs: _Scored) -> float:
    """The score midway between the two classes' mean scores."""
    return sum(float(metrics.mean_score(pairs.scores[kind])) / 2 for kind in (pairs.labels, ~pairs.labels))


def _metrics_at(thresholds: Floats, test: _Scored, weights: Floats) -> dict[str, Floats]:
    """Each metric as (thresholds, 1 + replicates): first unweighted, and then under each row of weights."""
    outcomes = metrics.outcomes(test.labels, test.scores > thresholds[:, None])
    weightings = np.c_[np.ones(len(test.labels)), weights.T]
    return metrics.classification(*(outcomes[cell] @ weightings for cell in metrics.CELLS))


def _shifts(values: Floats) -> Floats:
    """From _metrics_at(), each replicate's metric less that at the chosen threshold, which comes first.

    Part of a shift is the luck of which test pairs lie between the two thresholds. The bootstrap of the test
    groups counts that already, so the shifts are shrunk by its share.
    """
    differences = values[1:] - values[0]
    shifts: Floats = differences[:, 0]
    size, luck = np.mean(shifts**2), differences[:, 1:].var(axis=1).mean()
    return shifts * float(np.sqrt(size / (size + luck))) if size else shifts
