"""What the audits of every task's corpora share."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from twinbench.core.record import Record


class Spread(Record):
    """How a count varies over a corpus's items."""

    least: int
    median: float
    mean: float
    most: int

    @classmethod
    def of(cls, counts: Sequence[int]) -> Self:
        """From the count of each item. There must be at least one."""
        mean = round(float(np.mean(counts)), 2)
        return cls(least=min(counts), median=float(np.median(counts)), mean=mean, most=max(counts))


def rounded_means(figures: Sequence[Mapping[str, float]], digits: int = 6) -> dict[str, float]:
    """The mean of each figure over folds or items, rounded so that an audit is the same on any processor."""
    names = figures[0] if figures else ()
    return {name: round(float(np.mean([each[name] for each in figures])), digits) for name in names}
