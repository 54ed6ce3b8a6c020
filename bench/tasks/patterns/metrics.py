"""Accuracy under rejection. A question is accepted if its distance is below β."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.counts import ratio
from twinbench.core.metric import COMMON_COSTS, Metric

DEFAULT_COVERAGE = 0.65
BETAS = np.round(np.linspace(0.1, 2.5, 49), 2)
# A target met on a handful of questions is luck, not an operating point.
FEWEST_ACCEPTED = 20

# How many known questions are asked for, and judged by the metrics that end in 5.
TOP = 5
# The metrics beside accuracy that each question with an answer has a value of.
GRADES = ("hit_at_5", "similarity_at_1", "similarity_at_5", "schema_recall_at_5", "example_score")

_QUALITY = (
    Metric("example_score", "Example score", "The mean of Sim.@5 and Schema@5.", headline=True),
    Metric("accuracy_all", "Acc. all", "The first known question has the right pattern.", headline=True),
    Metric("hit_at_5", "Hit@5", "One of the first five has it.", headline=True),
    Metric("similarity_at_1", "Sim.@1", "How like the true SQL skeleton the first one's is.", headline=True),
    Metric("similarity_at_5", "Sim.@5", "The mean of that over the first five.", headline=True),
    Metric(
        "schema_recall_at_5",
        "Schema@5",
        "The share of the true query's tables and columns that the first five use.",
        headline=True,
    ),
    Metric("accuracy_at_65", "Acc. @65%", "Accuracy among the most confident 65%.", headline=True),
    Metric("aurc", "AURC", "The area under risk against coverage.", direction=-1, headline=True),
    Metric(
        "rejection_auc", "Rej. AUC", "How well the distance tells questions with no answer.", headline=True
    ),
    Metric("accuracy_accepted", "Acc. at β", "Among those accepted at the β chosen on dev.", headline=True),
    Metric("rejected", "Rejected", "The share that is rejected at that β.", direction=0, headline=True),
    Metric("wrongly_rejected", "Wrongly rejected", "Rejected, though the pattern was known.", direction=0),
)
# Each metric is the sum of one column of counts over that of another. A record of protocol 1 has only
# `correct` and `questions`, and `answerable` is stored only where it differs from `questions`.
_RATIOS = {
    "accuracy_all": ("correct", "answerable"),
    **{name: (name, "answerable") for name in GRADES},
    **{name: (name, "questions") for name in ("accuracy_at_65", "aurc", "rejection_auc", "wrongly_rejected")},
    "accuracy_accepted": ("correct_accepted", "accepted"),
    "rejected": ("rejected", "questions"),
}
METRICS = (
    *_QUALITY,
    *(
        replace(each, name=f"dev_{each.name}", title=f"{each.title} (dev)", headline=False)
        for each in _QUALITY
    ),
    Metric("ms_per_question", "ms / question", "In a batch of 1,000, with no cache.", "ms", -1, True),
    *COMMON_COSTS,
)


def from_counts(counts: Mapping[str, Floats]) -> dict[str, Floats]:
    """The metrics that these sums decide, element by element."""
    sums = {"answerable": counts["questions"], **counts}
    if "rejected" in sums:
        sums["accepted"] = sums["questions"] - sums["rejected"]
    return {name: ratio(sums[part], sums[whole]) for name, (part, whole) in _RATIOS.items() if part in sums}


def accuracy_by_count(correct: Bools, distances: Floats) -> Floats:
    """The accuracy of the most confident 1, 2, ... n questions, averaged over every order of ties."""
    _, level, sizes = np.unique(distances, return_inverse=True, return_counts=True)
    expected = np.repeat(np.bincount(level, weights=correct) / sizes, sizes)
    return ratio(expected.cumsum(), np.arange(1.0, len(expected) + 1))


def accuracy_at(correct: Bools, distances: Floats, coverage: float | Floats) -> Floats:
    """The accuracy of the most confident questions, which make up the share `coverage` of all."""
    accuracies: Floats = accuracy_by_count(correct, distances)[_count_at(len(correct), coverage) - 1]
    return accuracies


def aurc_shares(correct: Bools, distances: Floats) -> Floats:
    """A value for each question, whose mean is AURC: the area under risk against coverage.

    Each is AURC plus that question's influence on it, so that the values can be resampled.
    """
    accuracies = accuracy_by_count(correct, distances)
    weights = 1 / np.arange(1, len(correct) + 1)
    weight_onwards, accuracy_onwards = (each[::-1].cumsum()[::-1] for each in (weights, accuracies * weights))
    own, weight = (_by_rank(each, distances) for each in (accuracies - accuracy_onwards, weight_onwards))
    shares: Floats = 1 - own - correct * weight
    return shares


def accuracy_at_shares(correct: Bools, distances: Floats) -> Floats:
    """A value for each question, whose mean is the accuracy at the default coverage.

    As in `aurc_shares`, each holds that question's influence: once accepted, it displaces one at the margin.
    """
    total, count = len(correct), int(_count_at(len(correct), DEFAULT_COVERAGE))
    ranks = np.arange(total)
    accepted = _by_rank((ranks < count).astype(float), distances)
    marginal = _by_rank((np.abs(ranks - count) <= np.sqrt(total)).astype(float), distances)
    influence = accepted * (correct - np.average(correct, weights=marginal)) * total / count
    shares: Floats = accuracy_at(correct, distances, DEFAULT_COVERAGE) + influence - influence.mean()
    return shares


def at_beta(correct: Bools, distances: Floats, reachable: Bools, betas: Floats) -> dict[str, Floats]:
    """The accuracies and the shares rejected at each of `betas`.

    `reachable` says for each question whether one of the right pattern was among those searched.
    """

    def accepted(among: Bools) -> Floats:
        return np.searchsorted(np.sort(distances[among]), betas).astype(float)

    taken, right = accepted(np.ones_like(correct)), accepted(correct)
    return {
        "accuracy_accepted": ratio(right, taken),
        "accuracy_all": right / len(correct),
        "rejected": 1 - taken / len(correct),
        "wrongly_rejected": (reachable.sum() - accepted(reachable)) / len(correct),
    }


def beta_for_coverage(distances: Floats, coverage: float = DEFAULT_COVERAGE) -> float:
    """The smallest β that accepts this share of the questions. It accepts more where distances tie."""
    return float(np.nextafter(np.sort(distances)[_count_at(len(distances), coverage) - 1], np.inf))


def beta_for_accuracy(correct: Bools, distances: Floats, target: float) -> float | None:
    """The β that accepts most questions while reaching the target accuracy, or None if none reaches it."""
    betas, accuracies = operating_points(correct, distances)
    enough = accuracies >= target - 1e-12
    return float(betas[enough][-1]) if enough.any() else None


def operating_points(correct: Bools, distances: Floats) -> tuple[Floats, Floats]:
    """Each β that accepts enough questions to judge by, ascending, and the accuracy among them."""
    levels, sizes = np.unique(distances, return_counts=True)
    taken = sizes.cumsum()
    usable = (taken >= min(FEWEST_ACCEPTED, len(correct))) & np.isfinite(levels)
    return np.nextafter(levels[usable], np.inf), accuracy_by_count(correct, distances)[taken[usable] - 1]


def _by_rank(values: Floats, distances: Floats) -> Floats:
    """From a value for each rank by distance to one for each question, averaged over tied distances."""
    _, level, sizes = np.unique(distances, return_inverse=True, return_counts=True)
    means: Floats = np.add.reduceat(values, sizes.cumsum() - sizes) / sizes
    return means[level]


def _count_at(total: int, coverage: float | Floats) -> Ints:
    return np.asarray(np.maximum(np.ceil(np.round(coverage * total, 9)), 1), dtype=np.int64)
