"""One-to-one assignment of two tables' columns."""

import numpy as np

from twinbench.core.arrays import Floats, Ints


def best_assignment(weights: Floats) -> tuple[Ints, Ints]:
    """The rows and columns of the one-to-one assignment of greatest total weight.

    Every item of the shorter side is assigned, also at a weight of zero or less.
    """
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(weights, maximize=True)
    return rows, columns


def assignment_weight(weights: Floats) -> float:
    """The total weight of `best_assignment`."""
    return float(weights[best_assignment(weights)].sum(dtype=np.float64))
