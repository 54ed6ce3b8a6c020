"""Columns that hold the same numbers, such as ids, where chance wouldn't give that."""

import numpy as np

from twinbench.serving.relations.cells import Grid, plain

_FEWEST = 3
# Counts, ranks and years fill much of their range, so any two such columns share values.
_DENSEST = 0.05
_SUREST = 0.9


def shared_keys(left: Grid, left_column: int, right: Grid, right_column: int) -> float:
    """By the share of one column's distinct values that the other has. 0 unless they are such numbers."""
    first, rows = np.unique(left.cells[:, left_column], return_index=True)
    second = np.unique(right.cells[:, right_column])
    shared = rows[np.isin(first, second, assume_unique=True) & (first != 0)]
    texts = [plain(left.rows[1 + row][left_column]) for row in shared.tolist()]
    if len(texts) < _FEWEST or not all(text.isdecimal() and len(text) < 40 for text in texts):
        return 0.0
    numbers = list(map(int, texts))
    if len(numbers) > _DENSEST * (max(numbers) - min(numbers)):
        return 0.0
    return _SUREST * len(numbers) / int(min(np.count_nonzero(first), np.count_nonzero(second)))
