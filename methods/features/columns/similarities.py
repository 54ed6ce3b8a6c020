"""The many ways in which two columns can be alike. Each is symmetric, and at most 1."""

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.features.columns.profiles import TERM_VIEWS, TRAITS, VECTOR_VIEWS, TableProfile

SIMILARITIES = (
    *TERM_VIEWS,
    "cells_contained",
    "words_contained",
    *VECTOR_VIEWS,
    "name_in_values",
    "number_range",
    "name_spelling_both",
    "name_meaning_both",
    "name_spelling_either",
    "name_meaning_either",
)
# Not similarities, but what kind of columns the two are: the lesser and the greater of each trait.
PAIR_TRAITS = (*(f"{trait}_both" for trait in TRAITS), *(f"{trait}_either" for trait in TRAITS))
FEATURES = (*SIMILARITIES, *PAIR_TRAITS)

_CONTAINED = slice(TERM_VIEWS.index("cells"), TERM_VIEWS.index("words") + 1)
# Added to each vector's squared length, so that columns of a few common values are never very alike.
_DAMPING = np.array([1 if view in ("cells", "words", "codes") else 1e-9 for view in TERM_VIEWS], np.float32)


def pair_features(left: TableProfile, right: TableProfile, start: int = 0, stop: int | None = None) -> Floats:
    """(FEATURES, left columns, right columns), for the left columns from `start` to `stop`.

    A similarity is 0 where a column lacks what it compares, such as a name or numbers.
    """
    stop = left.width if stop is None else min(stop, left.width)
    rows = slice(start, stop)

    products = left.terms.products(right.terms, start, stop)
    left_squares = left.squared_lengths[:, rows, None] + _DAMPING[:, None, None]
    right_squares = right.squared_lengths[:, None, :] + _DAMPING[:, None, None]
    cosines = products / np.sqrt(left_squares * right_squares)
    contained = products[_CONTAINED] / np.minimum(left_squares[_CONTAINED], right_squares[_CONTAINED])

    dense = [ours[rows] @ theirs.T for ours, theirs in zip(left.vectors, right.vectors, strict=True)]
    (left_names, left_values, *_), (right_names, right_values, *_) = left.vectors, right.vectors
    name_in_values = np.maximum(left_names[rows] @ right_values.T, left_values[rows] @ right_names.T)

    left_found, right_found = left.names.coverage(right.names, start, stop)
    left_traits, right_traits = left.traits[:, rows, None], right.traits[:, None, :]
    return np.concatenate(
        [
            # Sharing a few rare terms already says much, and the root spreads those small cosines out.
            np.sqrt(cosines),
            np.sqrt(np.minimum(contained, 1)),
            [*dense, name_in_values, _range_overlap(left, right, rows)],
            np.minimum(left_found, right_found),
            np.maximum(left_found, right_found),
            np.minimum(left_traits, right_traits),
            np.maximum(left_traits, right_traits),
        ],
        dtype=np.float32,
    )


def _range_overlap(left: TableProfile, right: TableProfile, rows: slice) -> Floats:
    """The Bhattacharyya coefficient of two normal distributions. Unlike a histogram, it tells years apart."""
    ours, theirs = left.number_variances[rows, None], right.number_variances
    total = ours + theirs + 1e-12
    distances = (left.number_means[rows, None] - right.number_means) ** 2
    return np.asarray(np.sqrt(2 * np.sqrt(ours * theirs) / total) * np.exp(-distances / (4 * total)))
