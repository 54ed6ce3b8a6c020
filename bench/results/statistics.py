"""Intervals, paired tests and rank intervals, from a bootstrap over groups.

An array of resamples holds a metric as observed, at position 0, and then in each of RESAMPLES resamples.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.counts import ratio
from twinbench.core.hashing import digest
from twinbench.core.record import GroupCounts

RESAMPLES = 2000
ALPHA = 0.05
_NO_DIFFERENCE = 1e-12
_DRAWS_AT_ONCE = 50_000
# With fewer groups the resamples' tails are too light, and rank intervals use Holm's bound instead.
_FEWEST_GROUPS_FOR_MAXIMA = 20

MetricsFromCounts = Callable[[Mapping[str, Floats]], dict[str, Floats]]


@dataclass(frozen=True)
class Difference:
    """One row's main metric less another's.

    Attributes:
        difference: As a share: 0.02 is two points.
        interval: Its 95% interval, from paired resamples.
        p: Two-sided, for this one comparison. It is below 0.05 just where the interval excludes zero.
    """

    difference: float
    interval: tuple[float, float]
    p: float

    @property
    def significant(self) -> bool:
        """Whether p is below 0.05."""
        return self.p < ALPHA


def _generator(key: str) -> np.random.Generator:
    return np.random.default_rng(int(digest(key)[:16], 16))


@lru_cache(maxsize=1)
def _draws(groups: int, key: str) -> Floats:
    """(1 + RESAMPLES, groups): how often each is drawn."""
    generator, draws = _generator(key), np.ones((1 + RESAMPLES, groups))
    # In blocks that fit the processor's cache. The generator gives the same numbers for any size of block.
    for block in np.array_split(draws[1:], min(RESAMPLES, 1 + RESAMPLES * groups // _DRAWS_AT_ONCE)):
        drawn = generator.integers(groups, size=block.shape) + groups * np.arange(len(block))[:, None]
        block[:] = np.bincount(drawn.ravel(), minlength=block.size).reshape(block.shape)
    return draws


def resample(groups: GroupCounts, metrics_from_counts: MetricsFromCounts, key: str = "") -> dict[str, Floats]:
    """The resamples of each metric's mean over folds, with the uncertainty of its thresholds if stored.

    Runs with one `key` see the same draws, which pairs their tests; those with another are independent.
    """
    resampled = _over_groups(groups, metrics_from_counts, key)
    for name, shifts in (groups.threshold_shifts or {}).items():
        # Each shift is used with both signs, since the chosen threshold is as likely lucky as unlucky.
        both_ways = np.concatenate([shifts, np.negative(shifts)])
        resampled[name][1:] += both_ways[_order(key) % len(both_ways)]
    return resampled


def resample_sums(columns: Mapping[str, Sequence[float]], key: str) -> dict[str, Floats]:
    """The resamples of each column's sum. A column has one entry for each group."""
    values = np.array(list(columns.values()), dtype=float)
    return dict(zip(columns, values @ _draws(values.shape[1], key).T, strict=True))


@lru_cache(maxsize=1)
def _order(key: str) -> Ints:
    """A random order of the resamples, which decides the threshold shift that each one gets."""
    return _generator(f"thresholds {key}").permutation(RESAMPLES)


def _over_groups(groups: GroupCounts, metrics_from_counts: MetricsFromCounts, key: str) -> dict[str, Floats]:
    """A fold weighs by the share of its groups that were drawn, so an empty one does no harm."""
    folds, members = np.array(groups.fold), np.array(groups.group)
    counts = np.array(list(groups.counts.values()), dtype=float).T
    draws = _draws(int(members.max()) + 1, key)
    by_fold, weights = [], []
    for fold in np.unique(folds):
        # The last column counts the fold's groups, and so gives its weight.
        spread = np.zeros((draws.shape[1], counts.shape[1] + 1))
        spread[members[folds == fold]] = np.c_[counts, np.ones(len(counts))][folds == fold]
        *sums, drawn = spread.T @ draws.T
        by_fold.append(metrics_from_counts(dict(zip(groups.counts, sums, strict=True))))
        weights.append(drawn / drawn[0])
    if len(by_fold) == 1:
        return by_fold[0]
    means, fold_weights = {}, np.array(weights)
    for name in by_fold[0]:
        values = np.array([metrics[name] for metrics in by_fold])
        undefined = np.isnan(values)
        values[undefined] = 0
        defined = fold_weights * ~undefined
        means[name] = ratio((values * defined).sum(axis=0), defined.sum(axis=0))
    return means


def over_seeds(seeds: Sequence[Floats], key: str) -> Floats:
    """The resamples of a mean over seeds, which draw the seeds too: independently for each `key`."""
    values, count = np.array(seeds), len(seeds)
    mean: Floats = values.mean(axis=0)
    if count > 1:
        # A bootstrap of so few understates their variance by this factor.
        deviations = (values[:, 0] - mean[0]) * np.sqrt(count / (count - 1))
        mean[1:] += _generator(key).choice(deviations, (RESAMPLES, count)).mean(axis=1)
    return mean


def interval(values: Floats, groups: int) -> tuple[float, float]:
    """The 95% percentile interval of a share, widened as Student's t requires where groups are few."""
    if groups < 2:
        return 0.0, 1.0
    tail = ndtr(-_critical_t(ALPHA / 2, groups))
    low, high = np.quantile(values[1:][np.isfinite(values[1:])], [tail, 1 - tail]).clip(0, 1)
    if high - low < _NO_DIFFERENCE:
        # Every group scores the same, so resamples can't vary. Clopper and Pearson's bound says how large a
        # share of all groups could still score anything else.
        other_share = 1 - (ALPHA / 2) ** (1 / groups)
        low, high = low * (1 - other_share), high + (1 - high) * other_share
    return float(low), float(high)


def difference(first: Floats, second: Floats, groups: int) -> Difference:
    """The paired comparison of two arrays of resamples, by the difference over its standard error."""
    gap, error = float(first[0] - second[0]), float(np.nanstd(first[1:] - second[1:]))
    if groups < 2:
        return Difference(gap, (-1.0, 1.0), 1.0)
    if error < _NO_DIFFERENCE < abs(gap):
        # Every group has the same gap, so no t can be formed. The sign test says how often that is chance.
        p = _sign_test_p(groups)
        return Difference(gap, (gap, gap) if p < ALPHA else (-1.0, 1.0), p)
    margin = _critical_t(ALPHA / 2, groups) * error
    t = abs(gap) / max(error * np.sqrt(groups / (groups - 1)), _NO_DIFFERENCE)
    p = 1.0 if abs(gap) < _NO_DIFFERENCE else float(2 * stdtr(groups - 1, -t))
    return Difference(gap, (gap - margin, gap + margin), p)


def significantly_better(methods: Sequence[Floats], groups: int) -> Bools:
    """[i, j] says that i beats j. The chance that any of these claims is false is at most ALPHA.

    The step-down procedure of Mogstad, Romano, Shaikh and Wilhelm (2024), on studentised differences.
    """
    better = np.zeros((len(methods), len(methods)), dtype=bool)
    if groups < 2 or len(methods) < 2:
        return better
    values = np.array(methods)
    noise = np.nan_to_num(values[:, 1:] - values[:, :1])
    errors = np.maximum((noise[:, None] - noise).std(axis=2), _NO_DIFFERENCE)
    gaps = values[:, :1] - values[:, 0]
    observed, resampled = gaps / errors, (noise[:, None] - noise) / errors[..., None]
    if _sign_test_p(groups) >= ALPHA:
        observed[errors == _NO_DIFFERENCE] = 0  # as in difference()
    while True:
        open_claims = ~better & ~np.eye(len(methods), dtype=bool)
        tail = ALPHA / open_claims.sum()
        if groups >= _FEWEST_GROUPS_FOR_MAXIMA:
            tail = min(ndtr(-np.quantile(resampled[open_claims].max(axis=0), 1 - ALPHA)), ALPHA / 2)
        won = open_claims & (observed > _critical_t(tail, groups)) & (gaps > _NO_DIFFERENCE)
        if not won.any():
            return better
        better |= won


def rank_intervals(methods: Sequence[Floats], groups: int) -> list[tuple[int, int]]:
    """The best and the worst rank that each may have. All the intervals hold at once, at 95%."""
    better = significantly_better(methods, groups)
    best, worst = 1 + better.sum(axis=0), len(methods) - better.sum(axis=1)
    return list(zip(best.tolist(), worst.tolist(), strict=True))


def _sign_test_p(groups: int) -> float:
    """The chance that every group favours the same one of two equally good methods."""
    return 2.0 ** (1 - groups)


def _critical_t(tail: float, groups: int) -> float:
    """In bootstrap standard errors, which are too small and too noisy where groups are few."""
    return float(-stdtrit(groups - 1, tail) * np.sqrt(groups / (groups - 1)))
