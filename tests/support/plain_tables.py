"""Plain versions of two methods, which prepare both tables for each pair: oracles and yardsticks."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from twinbench.methods.features.tokens import tokenize


def plain_jaccard(left, right):
    def words(table):
        return set(tokenize(table.caption)), set(tokenize(" ".join(" ".join(row) for row in table.rows)))

    def index(one, other):
        shared = len(one & other)
        return shared / (len(one) + len(other) - shared) if shared else 0.0

    (left_caption, left_cells), (right_caption, right_cells) = words(left), words(right)
    cells = index(left_cells, right_cells)
    return (index(left_caption, right_caption) + cells) / 2 if left_caption or right_caption else cells


def plain_google_fusion(left, right, vectors):
    def directions(table):
        """The caption's, then each column's, from one look-up."""
        texts = [tokenize(text) for text in (table.caption, *map(" ".join, table.columns))]
        found = vectors.lookup([word for words in texts for word in words])
        pieces = np.split(found, np.cumsum([len(words) for words in texts[:-1]]))
        sums = np.array([piece.sum(axis=0, dtype=np.float64) for piece in pieces])
        return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)

    one, other = directions(left), directions(right)
    weights = (one[1:] @ other[1:].T).clip(min=0)
    columns = weights[linear_sum_assignment(-weights)].sum() / max(weights.shape)
    return (one[0] @ other[0] + columns) / 2 if one[0].any() or other[0].any() else columns
