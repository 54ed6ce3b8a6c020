import numpy as np
import pytest
from scipy import stats

from twinbench.core.record import GroupCounts
from twinbench.results import statistics
from twinbench.tasks.patterns.task import TASK


def resampled(correct, size=10, folds=1):
    count = len(correct)
    counts = {"correct": [int(each) for each in correct], "questions": [size] * count}
    groups = GroupCounts(
        fold=[group % folds for group in range(count)], group=list(range(count)), counts=counts
    )
    return statistics.resample(groups, TASK.metrics_from_counts)["accuracy_all"]


@pytest.mark.parametrize("folds", [1, 5])
def test_intervals_cover_the_truth_when_groups_are_all_right_or_all_wrong(folds):
    generator = np.random.default_rng(0)
    intervals = [
        statistics.interval(resampled(10 * (generator.random(60) < 0.7), folds=folds)) for _ in range(200)
    ]
    # A bootstrap over single questions would cover it less than half the time.
    assert 0.9 <= np.mean([low <= 0.7 <= high for low, high in intervals]) <= 0.99


def test_one_group_a_fold_still_has_an_interval():
    values = resampled([2, 9, 5, 7, 4], folds=5)
    low, high = statistics.interval(values)
    assert values[0] == pytest.approx(0.54)
    assert high - low > 0.3


def test_the_paired_test_agrees_with_a_paired_t_test_on_groups():
    generator = np.random.default_rng(1)
    first = generator.integers(1, 9, 40)
    second = first + generator.choice([-1, 0, 1], 40, p=[0.2, 0.4, 0.4])
    assert statistics.p_value(resampled(first), resampled(second), 40) == pytest.approx(
        stats.ttest_rel(first, second).pvalue, rel=0.2
    )


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])


def test_a_clear_lead_survives_a_long_board_and_noise_does_not():
    generator = np.random.default_rng(2)
    methods = [resampled(generator.binomial(10, skill, 50)) for skill in [0.9] + [0.5] * 30]
    better = statistics.significantly_better(methods, 50)
    assert better.sum(axis=0).tolist() == [0] + [1] * 30
