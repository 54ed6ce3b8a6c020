"""Logistic regression with no negative weight, which scikit-learn lacks, and the choice of its penalty."""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from twinbench.core.arrays import Bools, Floats, Ints

PENALTIES = (3.0, 10.0, 30.0, 100.0, 300.0)
_USUAL_PENALTY = 30.0  # where there are too few pairs to choose by
_PARTS = 5
# A feature that hardly varies in training must not be magnified into one that decides.
_LEAST_SPREAD = 0.02


def fit_monotone(features: Floats, labels: Bools, penalty: float) -> tuple[Floats, float]:
    """Weights and intercept for `features` as they are. The L2 penalty applies to standardised ones."""
    mean, spread = features.mean(axis=0), np.maximum(features.std(axis=0), _LEAST_SPREAD)
    standard = (features - mean) / spread

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        intercept, weights = parameters[0], parameters[1:]
        logits = standard @ weights + intercept
        loss = (np.logaddexp(0, logits) - labels * logits).sum() + penalty / 2 * weights @ weights
        errors = expit(logits) - labels
        return loss, np.append(errors.sum(), errors @ standard + penalty * weights)

    bounds = [(None, None), *[(0, None)] * len(mean)]
    best = minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-12).x
    weights = best[1:] / spread
    return weights, float(best[0] - weights @ mean)


def chosen_penalty(features: Floats, labels: Bools, sides: Ints) -> float:
    """The penalty of least cross-validated loss. `sides` numbers each pair's two tables."""
    parts = _groups(sides) % _PARTS
    held_out = [held for part in np.unique(parts) if len(set(labels[~(held := parts == part)])) == 2]
    if not held_out:
        return _USUAL_PENALTY

    def loss(penalty: float) -> float:
        total = 0.0
        for held in held_out:
            weights, intercept = fit_monotone(features[~held], labels[~held], penalty)
            logits = features[held] @ weights + intercept
            total += (np.logaddexp(0, logits) - labels[held] * logits).sum()
        return total

    return min(PENALTIES, key=loss)


def _groups(sides: Ints) -> Ints:
    """A group for each pair. Pairs that shared tables link are in one group.

    If that puts most pairs in one group, they are grouped by their first table instead.
    """
    tables = sides.max() + 1
    links = coo_array((np.ones(len(sides)), tuple(sides.T)), (tables, tables))
    groups = connected_components(links, directed=False)[1][sides[:, 0]]
    if np.bincount(groups).max() > len(sides) / 2:
        groups = sides[:, 0]
    return np.unique(groups, return_inverse=True)[1]
