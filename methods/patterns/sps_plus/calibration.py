"""Temperature scaling, so that a probability of 0.9 is right nine times in ten."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from twinbench.core.arrays import Floats, Ints

_FEWEST, _MOST = 20, 1000


def held_out_count(pool_size: int) -> int:
    """How many known questions to keep from the network for this. None, where they would be too few."""
    count = min(_MOST, pool_size // 10)
    return count if count >= _FEWEST else 0


def fit_temperature(logits: Floats, labels: Ints) -> float:
    """The divisor of the logits that makes the labels likeliest.

    It is at least 1: a few questions that all came out right are no ground for more confidence.
    """

    def loss(temperature: float) -> float:
        return -float(log_softmax(logits / temperature, axis=1)[np.arange(len(labels)), labels].sum())

    return float(minimize_scalar(loss, bounds=(1, 10), method="bounded").x)
