"""Classification (CBE) and ranking (RBE) metrics."""

from collections.abc import Mapping

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.counts import ratio

NDCG_CUTOFFS = (5, 10)


def outcomes(labels: Bools, predicted: Bools, prefix: str = "") -> dict[str, Bools]:
    return {
        f"{prefix}tp": labels & predicted,
        f"{prefix}fp": ~labels & predicted,
        f"{prefix}fn": labels & ~predicted,
        f"{prefix}tn": ~labels & ~predicted,
    }


def classification(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> dict[str, Floats]:
    """Macro averages over the two classes. A class that is never predicted has precision 0."""
    return {
        "f1": (ratio(2 * tp, 2 * tp + fp + fn, 0) + ratio(2 * tn, 2 * tn + fp + fn, 0)) / 2,
        "precision": (ratio(tp, tp + fp, 0) + ratio(tn, tn + fn, 0)) / 2,
        "recall": (ratio(tp, tp + fn, 0) + ratio(tn, tn + fp, 0)) / 2,
        "accuracy": ratio(tp + tn, tp + fp + fn + tn, 0),
    }


def from_counts(counts: Mapping[str, Floats]) -> dict[str, Floats]:
    cells = ("tp", "fp", "fn", "tn")
    fixed = classification(*(counts[f"fixed_{cell}"] for cell in cells))
    # The paper's F1 is the harmonic mean of macro precision and macro recall.
    fixed["f1"] = ratio(2 * fixed["precision"] * fixed["recall"], fixed["precision"] + fixed["recall"], 0)
    metrics = classification(*(counts[cell] for cell in cells))
    metrics |= {f"fixed_{name}": value for name, value in fixed.items()}
    if "queries" in counts:
        metrics |= {f"ndcg_at_{k}": ratio(counts[f"ndcg_at_{k}"], counts["queries"]) for k in NDCG_CUTOFFS}
    return metrics


def _accepted_at_each_score(labels: Bools, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Distinct scores, falling, and the true and false positives from accepting none, one, two... of them."""
    negated, level = np.unique(-scores, return_inverse=True)
    tp, fp = (np.r_[0.0, np.bincount(level, weights=kind).cumsum()] for kind in (labels, ~labels))
    return -negated, tp, fp


def best_threshold(labels: Bools, scores: Floats) -> float:
    """The one with the highest macro F1, midway between two scores. Similar means above it."""
    levels, tp, fp = _accepted_at_each_score(labels, scores)
    f1 = classification(tp, fp, tp[-1] - tp, fp[-1] - fp)["f1"]
    best = np.flatnonzero(f1 >= f1.max() - 1e-12)
    accepted = best[(len(best) - 1) // 2]
    if accepted == 0:
        return float(levels[0])
    if accepted == len(levels):
        return float(np.nextafter(levels[-1], -np.inf))
    above, below = levels[accepted - 1], levels[accepted]
    return float(min(above / 2 + below / 2, np.nextafter(above, -np.inf)))


def roc(labels: Bools, scores: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates."""
    _, tp, fp = _accepted_at_each_score(labels, scores)
    return fp / fp[-1], tp / tp[-1]


def auc(labels: Bools, scores: Floats) -> float:
    false_rate, true_rate = roc(labels, scores)
    return float(np.trapezoid(true_rate, false_rate))


def ndcg(grades: Floats, scores: Floats, k: int) -> float:
    """With linear gain, averaged over every order of tied scores. Some grade must be positive."""
    positions: Ints = np.arange(len(grades))
    discounts = np.where(positions < k, 1 / np.log2(positions + 2), 0)
    _, level, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    expected_gains = np.repeat(np.bincount(level, weights=grades) / sizes, sizes)
    return float(expected_gains @ discounts / (np.sort(grades)[::-1] @ discounts))
