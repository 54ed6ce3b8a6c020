"""Logistic regression with no negative weight, which scikit-learn doesn't offer."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from twinbench.core.arrays import Bools, Floats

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
