"""What the other columns of two tables say about a pair of their columns."""

import numpy as np

from twinbench.core.arrays import Floats

_ROUNDS = 4
_MOST_EVIDENCE = 15


def with_contrasts(similarities: Floats, column_sums: Floats, left_width: int) -> Floats:
    """Each similarity, and then how far it stands above the others of its row and column.

    Being numbers of three digits says little where all the columns are, and much where only these two are.

    Args:
        similarities: (similarities, some left columns, right columns).
        column_sums: Their sums over all left columns, (similarities, right columns).
        left_width: The number of all left columns.
    """
    # With few columns, the means shrink towards zero.
    in_row = (similarities.sum(axis=2, keepdims=True) - similarities) / (similarities.shape[2] + 1)
    in_column = (column_sums[:, None] - similarities) / (left_width + 1)
    return np.concatenate([similarities, similarities - (in_row + in_column) / 2])


def context_features(evidence: Floats) -> Floats:
    """From the log-odds of each pair taken alone, (left, right), to (features, left, right).

    A pair is likelier if it leads its row and its column, if its rivals have better partners elsewhere, and
    if the tables' other columns match too.
    """
    evidence = np.clip(evidence, -_MOST_EVIDENCE, _MOST_EVIDENCE).astype(np.float64)
    odds = np.exp(evidence)
    row_lead, column_lead = evidence - np.log(_rivals(odds, 1)), evidence - np.log(_rivals(odds, 0))

    # Belief propagation over the one-to-one matchings. A rival counts as far as its other column is free.
    from_rows = from_columns = odds
    for _ in range(_ROUNDS):
        from_rows, from_columns = odds / _rivals(from_columns, 1), odds / _rivals(from_rows, 0)
    matched_odds = odds / (_rivals(from_columns, 1) * _rivals(from_rows, 0))

    # The expected number of matches outside the pair's own row and column.
    chances = matched_odds / (1 + matched_odds)
    others = chances.sum() - chances.sum(axis=1, keepdims=True) - chances.sum(axis=0) + chances
    features = [
        evidence,
        np.minimum(row_lead, column_lead),
        np.maximum(row_lead, column_lead),
        np.log(matched_odds),
        others / min(odds.shape),
        others / max(odds.shape),
    ]
    return np.array(features, np.float32)


def _rivals(odds: Floats, axis: int) -> Floats:
    """The summed odds of the other pairs along an axis, plus 1 for having no match at all."""
    return np.asarray(1 + odds.sum(axis=axis, keepdims=True) - odds)
