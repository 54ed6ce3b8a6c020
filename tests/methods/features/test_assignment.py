"""The assignment, against trying every one."""

from itertools import permutations

import numpy as np
import pytest

from twinbench.methods.features.assignment import assignment_weight


@pytest.mark.parametrize("seed", range(5))
def test_no_assignment_is_heavier(seed):
    weights = np.random.default_rng(seed).normal(size=(3, 5))
    heaviest = max(weights[range(3), columns].sum() for columns in permutations(range(5), 3))
    assert assignment_weight(weights) == pytest.approx(heaviest)
    assert assignment_weight(weights.T) == pytest.approx(heaviest)
