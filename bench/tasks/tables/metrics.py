"""The metrics of classifying pairs of tables, and of ranking each query's candidates."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.counts import ratio
from twinbench.core.metric import COMMON_COSTS, Metric

NDCG_CUTOFFS = (5, 10)
THRESHOLD_RESAMPLES = 200
LARGEST_SCORE = float(np.finfo(float).max)  # which is what numpy.nan_to_num makes of infinity
CELLS = ("tp", "fp", "fn", "tn")  # of the confusion matrix

_CHOSEN, _FIXED = "at the threshold chosen on training data", "at the method's fixed threshold, usually 0.5"
_at_chosen = partial(Metric, at_chosen_threshold=True)
METRICS = (
    _at_chosen("f1", "F1", f"The mean of the two classes' F1, {_CHOSEN}.", headline=True),
    Metric("fixed_macro_f1", "F1 at 0.5", f"The same F1, {_FIXED}.", headline=True),
    Metric("auc", "AUC", "The area under the ROC curve.", headline=True),
    *(
        Metric(f"ndcg_at_{k}", f"NDCG@{k}", "Of each query's candidates, averaged over ties.", headline=True)
        for k in NDCG_CUTOFFS
    ),
    _at_chosen("precision", "Precision", f"The mean of the two classes' precision, {_CHOSEN}."),
    _at_chosen("recall", "Recall", f"The mean of the two classes' recall, {_CHOSEN}."),
    _at_chosen("accuracy", "Accuracy", f"The share of pairs that are classified rightly, {_CHOSEN}."),
    Metric("fixed_precision", "Precision at 0.5", f"Precision {_FIXED}."),
    Metric("fixed_recall", "Recall at 0.5", f"Recall {_FIXED}."),
    Metric("fixed_accuracy", "Accuracy at 0.5", f"Accuracy {_FIXED}."),
    Metric("fixed_f1", "Paper's F1", "The TabSim paper's: the harmonic mean of precision and recall at 0.5."),
    Metric("ms_per_pair", "ms / pair", "In a batch of 64, from raw text, with no cache.", "ms", -1, True),
    *COMMON_COSTS,
)


def outcomes(labels: Bools, predicted: Bools, prefix: str = "") -> dict[str, Bools]:
    """Which cell of the confusion matrix each pair falls in."""
    return {
        f"{prefix}tp": labels & predicted,
        f"{prefix}fp": ~labels & predicted,
        f"{prefix}fn": labels & ~predicted,
        f"{prefix}tn": ~labels & ~predicted,
    }


def macro_f1(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
    """The mean of the two classes' F1."""
    return (ratio(2 * tp, 2 * tp + fp + fn, 0) + ratio(2 * tn, 2 * tn + fp + fn, 0)) / 2


def classification(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> dict[str, Floats]:
    """Macro averages over the two classes. A class that is never predicted has precision 0."""
    return {
        "f1": macro_f1(tp, fp, fn, tn),
        "precision": (ratio(tp, tp + fp, 0) + ratio(tn, tn + fn, 0)) / 2,
        "recall": (ratio(tp, tp + fn, 0) + ratio(tn, tn + fp, 0)) / 2,
        "accuracy": ratio(tp + tn, tp + fp + fn + tn, 0),
    }


def from_counts(counts: Mapping[str, Floats]) -> dict[str, Floats]:
    """Every metric that the summed counts decide."""
    fixed = classification(*(counts[f"fixed_{cell}"] for cell in CELLS))
    fixed["macro_f1"] = fixed["f1"]
    # The paper's F1 is the harmonic mean of macro precision and macro recall.
    fixed["f1"] = ratio(2 * fixed["precision"] * fixed["recall"], fixed["precision"] + fixed["recall"], 0)
    metrics = classification(*(counts[cell] for cell in CELLS))
    metrics |= {f"fixed_{name}": value for name, value in fixed.items()}
    if "auc" in counts:
        metrics["auc"] = ratio(counts["auc"], np.sum([counts[cell] for cell in CELLS], axis=0))
    if "queries" in counts:
        metrics |= {f"ndcg_at_{k}": ratio(counts[f"ndcg_at_{k}"], counts["queries"]) for k in NDCG_CUTOFFS}
    return metrics


def bin_f1(sums: Mapping[str, Floats]) -> Floats:
    """F1 from a confusion matrix, or NaN where it lacks a class: a flawless method would get one half."""
    tp, fp, fn, tn = (sums[cell] for cell in CELLS)
    return np.where((tp + fn > 0) & (tn + fp > 0), macro_f1(tp, fp, fn, tn), np.nan)


def best_threshold(labels: Bools, scores: Floats) -> float:
    """The threshold with the highest macro F1, midway between two scores. Pairs above it are similar."""
    return float(best_thresholds(labels, scores, np.ones((1, len(labels))), np.array([0.5]))[0])


def best_thresholds(labels: Bools, scores: Floats, weights: Floats, places: Floats) -> Floats:
    """best_threshold() for each row of (n, pairs) positive `weights`.

    Each lies at its own place in the best gap between two scores: 0 is the lower score and 1 the higher.
    """
    order = np.argsort(-scores, kind="stable")
    negated, sizes = np.unique(-scores, return_counts=True)
    levels, level_ends = -negated, sizes.cumsum() - 1
    # (n, 1 + levels): the true and false positives from accepting none, one, two... of the levels.
    tp, fp = (
        np.insert((weights * kind)[:, order].cumsum(axis=1)[:, level_ends], 0, 0, axis=1)
        for kind in (labels, ~labels)
    )
    f1 = macro_f1(tp, fp, tp[:, -1:] - tp, fp[:, -1:] - fp)
    best_so_far = (f1 >= f1.max(axis=1, keepdims=True) - 1e-12).cumsum(axis=1)
    middle_best = (2 * best_so_far >= best_so_far[:, -1:]).argmax(axis=1)

    # Accepting nothing, or everything, leaves a gap of no width.
    below = np.r_[levels, np.nextafter(levels[-1], -LARGEST_SCORE)][middle_best]
    above = np.r_[levels[0], levels][middle_best]
    within = np.minimum(places * above + (1 - places) * below, np.nextafter(above, -LARGEST_SCORE))
    thresholds: Floats = np.maximum(within, below)
    return thresholds


def unit_of(scores: Floats) -> Floats:
    """A power of two near the largest score, along the first axis.

    Scores that are divided by it keep every digit, and their sums and squares can't overflow.
    """
    _, exponent = np.frexp(np.abs(scores).max(axis=0))
    return np.asarray(np.ldexp(1.0, exponent - 1))


def mean_score(scores: Floats) -> Floats:
    """The mean along the first axis, of scores of any size. Rounding never carries it past one of them."""
    unit = unit_of(scores)
    scaled = scores / unit
    mean: Floats = scaled.mean(axis=0).clip(scaled.min(axis=0), scaled.max(axis=0)) * unit
    return mean


def steady_threshold(labels: Bools, scores: Floats) -> float:
    """The mean of best_threshold() over bootstrap resamples: on few pairs, one optimum is mostly noise."""
    generator = np.random.default_rng(0)
    order = np.lexsort((labels, scores))
    classes = order[labels[order]], order[~labels[order]]
    samples = (
        np.concatenate([generator.choice(members, len(members)) for members in classes])
        for _ in range(THRESHOLD_RESAMPLES)
    )
    best = np.array([best_threshold(labels[sample], scores[sample]) for sample in samples])
    return float(mean_score(best))


def roc(labels: Bools, scores: Floats) -> tuple[Floats, Floats]:
    """The ROC curve, as its false positive rates and its true positive rates."""
    level = np.unique(-scores, return_inverse=True)[1]
    tp, fp = (np.r_[0.0, np.bincount(level, weights=kind).cumsum()] for kind in (labels, ~labels))
    return fp / fp[-1], tp / tp[-1]


def ndcg(grades: Floats, scores: Floats, k: int) -> float:
    """NDCG at k with linear gains, averaged over every order of tied scores. Some grade must be positive."""
    positions: Ints = np.arange(len(grades))
    discounts = np.where(positions < k, 1 / np.log2(positions + 2), 0)
    _, level, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    expected_gains = np.repeat(np.bincount(level, weights=grades) / sizes, sizes)
    return float(expected_gains @ discounts / (np.sort(grades)[::-1] @ discounts))
