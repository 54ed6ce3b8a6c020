from functools import partial

import numpy as np
import pytest
from scipy import stats

from twinbench.core.counts import jackknife_shares, ratio, weighted_auc
from twinbench.core.record import GroupCounts
from twinbench.results import statistics


def resampled(correct, size=10, folds=1):
    count = len(correct)
    counts = {"correct": [int(each) for each in correct], "questions": [size] * count}
    groups = GroupCounts(
        fold=[group % folds for group in range(count)], group=list(range(count)), counts=counts
    )
    return statistics.resample(groups, lambda sums: {"share": ratio(*sums.values())})["share"]


@pytest.mark.parametrize("folds", [1, 5])
def test_intervals_cover_the_truth_when_groups_are_all_right_or_all_wrong(folds):
    generator = np.random.default_rng(0)
    intervals = [
        statistics.interval(resampled(10 * (generator.random(60) < 0.7), folds=folds), 60) for _ in range(200)
    ]
    # A bootstrap over single questions would cover it less than half the time.
    assert 0.9 <= np.mean([low <= 0.7 <= high for low, high in intervals]) <= 0.99


def test_one_group_a_fold_still_has_an_interval():
    values = resampled([2, 9, 5, 7, 4], folds=5)
    low, high = statistics.interval(values, 5)
    assert values[0] == pytest.approx(0.54)
    assert high - low > 0.3


def test_the_paired_test_agrees_with_a_paired_t_test_on_groups():
    generator = np.random.default_rng(1)
    first = generator.integers(1, 9, 40)
    second = first + generator.choice([-1, 0, 1], 40, p=[0.2, 0.4, 0.4])
    assert statistics.difference(resampled(first), resampled(second), 40).p == pytest.approx(
        stats.ttest_rel(first, second).pvalue, rel=0.2
    )


@pytest.mark.parametrize(
    ("groups", "skills"),
    [(6, [0.5] * 5), (40, [0.5] * 6), (20, [0.7, 0.68, 0.6, 0.6, 0.5, 0.3])],
)
def test_all_rank_intervals_cover_the_true_ranks_at_once(groups, skills):
    generator, skills, covered = np.random.default_rng(0), np.array(skills), []
    # Where methods are equal, each has every rank that they share.
    truth = [(1 + (skills > skill).sum(), (skills >= skill).sum()) for skill in skills]
    for _ in range(200):
        difficulty = generator.uniform(-0.2, 0.2, groups)
        methods = [resampled(generator.binomial(10, skill + difficulty)) for skill in skills]
        found = statistics.rank_intervals(methods, groups)
        covered.append(all(a <= low and high <= b for (a, b), (low, high) in zip(found, truth, strict=True)))
    assert np.mean(covered) >= 0.92


def test_an_interval_counts_the_spread_over_seeds():
    same, spread = [resampled([5] * 30)] * 3, [resampled([correct] * 30) for correct in (4, 5, 6)]
    assert set(statistics.over_seeds(same, "a")) == {0.5}
    assert np.std(statistics.over_seeds(spread, "a")) == pytest.approx(0.1 / np.sqrt(3), rel=0.05)


def test_aucs_interval_covers_the_truth_when_groups_differ():
    generator, covered = np.random.default_rng(0), []
    groups, labels = np.repeat(np.arange(40), 10), np.tile(np.arange(10) < 5, 40)
    truth = stats.norm.cdf(1 / np.sqrt(2 + 0.7**2))
    for _ in range(200):
        scores = generator.normal(labels * generator.normal(1, 0.7, 40)[groups])
        shares = jackknife_shares(groups, partial(weighted_auc, labels, scores))
        counts = {"auc": np.bincount(groups, shares).tolist(), "pairs": [10] * 40}
        sums = GroupCounts(fold=[0] * 40, group=list(range(40)), counts=counts)
        low, high = statistics.interval(statistics.resample(sums, lambda s: {"": ratio(*s.values())})[""], 40)
        covered.append(low <= truth <= high)
    assert 0.91 <= np.mean(covered) <= 0.99


def test_a_clear_lead_survives_a_long_board_and_noise_does_not():
    generator = np.random.default_rng(2)
    methods = [resampled(generator.binomial(10, skill, 50)) for skill in [0.9] + [0.5] * 30]
    better = statistics.significantly_better(methods, 50)
    assert better.sum(axis=0).tolist() == [0] + [1] * 30


def test_a_few_groups_that_agree_exactly_prove_nothing():
    perfect, half = resampled([10, 10]), resampled([5, 5])
    assert statistics.difference(perfect, half, 2) == statistics.Difference(0.5, (-1.0, 1.0), 0.5)
    assert statistics.rank_intervals([perfect, half], 2) == [(1, 2), (1, 2)]
    assert statistics.interval(perfect, 2) == pytest.approx((0.158, 1), abs=1e-3)
    assert statistics.interval(resampled([0, 0]), 2) == pytest.approx((0, 0.842), abs=1e-3)
    assert statistics.interval(resampled([5, 5]), 2) == pytest.approx((0.079, 0.921), abs=1e-3)


def test_many_groups_that_agree_exactly_do():
    perfect, half = resampled([10] * 12), resampled([5] * 12)
    assert statistics.difference(perfect, half, 12).p == stats.binomtest(12, 12).pvalue
    assert statistics.rank_intervals([perfect, half], 12) == [(1, 1), (2, 2)]
