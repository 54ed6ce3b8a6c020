"""Sums by fold and group: all that intervals and ranks need of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from twinbench.core.arrays import Bools, Floats
from twinbench.core.record import GroupCounts

if TYPE_CHECKING:
    import pandas as pd

_MOST_WEIGHTS_AT_ONCE = 1_000_000


def count_by_group(items: pd.DataFrame) -> GroupCounts:
    """Add up every column of `items` by its columns `fold` and `group`."""
    numbered = items.assign(group=items["group"].factorize(sort=True)[0])
    sums = numbered.groupby(["fold", "group"]).sum().round(6).reset_index()
    columns = sums.to_dict("list")
    return GroupCounts(fold=columns.pop("fold"), group=columns.pop("group"), counts=columns)


def summed_metrics(
    items: pd.DataFrame, from_counts: Callable[[Mapping[str, Floats]], dict[str, Floats]]
) -> dict[str, float]:
    """One fold's metrics, from what count_by_group() takes. Those that are undefined are left out."""
    values = from_counts(items.drop(columns=["fold", "group"]).sum().to_dict())
    return {name: float(value) for name, value in values.items() if np.isfinite(value)}


def jackknife_shares(groups: Sequence[Any], statistic: Callable[[Floats], Floats]) -> Floats:
    """Make a metric that doesn't add up by group, such as AUC, into one that does.

    `statistic` takes (n, items) weights of 0 or 1, and gives the metric on each row's items, or NaN. The
    result has a value an item: their mean is the metric, and their sum in a group moves that mean as leaving
    the group out moves the metric. So the column can be counted and resampled like any other.
    """
    _, member, sizes = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    observed = float(statistic(np.ones((1, len(member))))[0])
    if len(sizes) == 1:
        return np.full(len(member), observed)
    batches = np.array_split(np.arange(len(sizes)), 1 + len(sizes) * len(member) // _MOST_WEIGHTS_AT_ONCE)
    without = np.concatenate([statistic((member != batch[:, None]).astype(float)) for batch in batches])
    influence = np.nan_to_num(observed - without) * (len(member) - sizes)
    shares: Floats = observed + (influence / sizes)[member] - influence.sum() / len(member)
    return shares


def weighted_auc(positive: Bools, scores: Floats, weights: Floats) -> Floats:
    """The area under the ROC curve for each row of (n, items) `weights`. NaN where a class has no weight."""
    order = np.argsort(scores, kind="stable")
    starts = np.unique(scores[order], return_index=True)[1]
    right, wrong = (
        np.add.reduceat((weights * kind)[:, order], starts, axis=1) for kind in (positive, ~positive)
    )
    wins = (right * (wrong.cumsum(axis=1) - wrong / 2)).sum(axis=1)
    return ratio(wins, right.sum(axis=1) * wrong.sum(axis=1))


def ratio(part: Floats, whole: Floats, otherwise: float = np.nan) -> Floats:
    """`part / whole`, element by element, and `otherwise` where the whole is zero."""
    part, whole = np.asarray(part, dtype=float), np.asarray(whole, dtype=float)
    if whole.all():  # the usual case, and several times as quick
        return np.asarray(part / whole)
    shares: Floats = np.divide(part, whole, out=np.full_like(part, otherwise), where=whole != 0)
    return shares


def curve_values(values: Iterable[float]) -> list[float | None]:
    """For a record: rounded, and None where a value is undefined."""
    return [round(float(value), 6) if np.isfinite(value) else None for value in values]
