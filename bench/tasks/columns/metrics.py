"""How well a matcher ranks the pairs of two tables' columns, and how right its declared matches are.

Only judged pairs of columns count, and tied scores are averaged over every order that they could be in.
"""

from collections.abc import Mapping

import numpy as np

from twinbench.core.arrays import Bools, Floats
from twinbench.core.counts import ratio
from twinbench.core.metric import COMMON_COSTS, Metric

METRICS = (
    Metric(
        "recall_at_truth",
        "Recall at truth",
        "Of a table pair's n best-scored column pairs, where n is its number of true matches, the share that "
        "are true.",
        headline=True,
    ),
    Metric("mrr", "MRR", "One over the rank of a left column's first true match.", headline=True),
    Metric(
        "precision",
        "Precision",
        "The share of declared matches that are true, over the table pairs where any is declared.",
        headline=True,
    ),
    Metric("recall", "Recall", "The share of true matches that are declared.", headline=True),
    Metric("f1", "F1", "The harmonic mean of a table pair's precision and recall.", headline=True),
    Metric("ms_per_column", "ms / column", "For both tables, from raw text, with no cache.", "ms", -1, True),
    *COMMON_COSTS,
)


def recall_at_truth(truth: Bools, scores: Floats) -> float:
    """The share of true items among the n best-scored, where n items are true. At least one must be."""
    true_count = int(truth.sum())
    cutoff = np.partition(scores, -true_count)[-true_count]
    above, tied = scores > cutoff, scores == cutoff
    places_left = true_count - above.sum()
    return float((truth[above].sum() + places_left * truth[tied].mean()) / true_count)


def reciprocal_rank(truth: Bools, scores: Floats) -> float:
    """One over the rank of the first true item. At least one must be true."""
    best = scores[truth].max()
    ahead = np.sum(scores > best)
    tied = scores == best
    tied_count, true_count = int(tied.sum()), int(truth[tied].sum())

    # Walk through the places of the tie. At each, the chance of a true item if none has come before.
    places = np.arange(tied_count - true_count + 1)
    chance_here = true_count / (tied_count - places)
    chance_none_before = np.concatenate([[1.0], np.cumprod(1 - chance_here[:-1])])
    return float(np.sum(chance_none_before * chance_here / (ahead + places + 1)))


def pair_counts(truth: Bools, judged: Bools, scores: Floats, threshold: float | Floats) -> dict[str, float]:
    """What one pair of tables adds to the sums that `from_counts` divides.

    The three arrays are (left columns, right columns). A pair with no match counts only towards precision.
    """
    declared = judged & (scores > threshold)
    true_count, declared_count = int(truth.sum()), int(declared.sum())
    right_count = int((truth & declared).sum())
    counts = dict.fromkeys(("recall_at_truth", "mrr", "precision", "recall", "f1"), 0.0)
    counts["with_match"] = float(true_count > 0)
    counts["with_declared"] = float(declared_count > 0)
    if declared_count:
        counts["precision"] = right_count / declared_count
    if true_count:
        rows = np.flatnonzero(truth.any(axis=1))
        ranks = [reciprocal_rank(truth[row, judged[row]], scores[row, judged[row]]) for row in rows]
        counts["recall_at_truth"] = recall_at_truth(truth[judged], scores[judged])
        counts["mrr"] = float(np.mean(ranks))
        counts["recall"] = right_count / true_count
        counts["f1"] = 2 * right_count / (true_count + declared_count)
    return counts


def from_counts(counts: Mapping[str, Floats]) -> dict[str, Floats]:
    """Every metric, from sums of `pair_counts`. A matcher that declares nothing has precision 0."""
    names = ("recall_at_truth", "mrr", "recall", "f1")
    metrics = {name: ratio(counts[name], counts["with_match"]) for name in names}
    metrics["precision"] = ratio(counts["precision"], counts["with_declared"], 0)
    return metrics
