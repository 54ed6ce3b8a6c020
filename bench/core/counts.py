"""Sums by fold and group: all that intervals and ranks need of a run."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from twinbench.core.arrays import Floats
from twinbench.core.record import GroupCounts


def count_by_group(items: pd.DataFrame) -> GroupCounts:
    """`items` has the columns `fold` and `group`, and the columns to add up."""
    numbered = items.assign(group=pd.factorize(items["group"], sort=True)[0])
    sums = numbered.groupby(["fold", "group"]).sum().round(6).reset_index()
    columns = sums.to_dict("list")
    return GroupCounts(fold=columns.pop("fold"), group=columns.pop("group"), counts=columns)


def ratio(part: Floats, whole: Floats, otherwise: float = np.nan) -> Floats:
    part, whole = np.asarray(part, dtype=float), np.asarray(whole, dtype=float)
    shares: Floats = np.divide(part, whole, out=np.full_like(part, otherwise), where=whole != 0)
    return shares


def curve_values(values: Iterable[float]) -> list[float | None]:
    """For a record: rounded, and None where a value is undefined."""
    return [round(float(value), 6) if np.isfinite(value) else None for value in values]
