"""The level of chance."""

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.table import Table
from twinbench.tasks.columns.contract import ColumnMatcher


class ColumnConstant(ColumnMatcher):
    """Control: every pair of columns gets the same score, and is declared a match.

    Ties are averaged, so its ranking metrics are those of a random order. Its precision is the share of
    judged pairs that match.
    """

    def score(self, left: Table, right: Table) -> Floats:
        """1 for every pair."""
        return np.ones((len(left.header), len(right.header)))
