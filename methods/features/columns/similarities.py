"""The many ways in which two columns can be alike. Each is symmetric, and at most 1."""

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.features.columns.profiles import TERM_VIEWS, TableProfile

_CELLS_AND_WORDS = slice(TERM_VIEWS.index("cells"), TERM_VIEWS.index("words") + 1)
# Added to each vector's squared length, so that columns of a few common values are never very alike.
_DAMPING = np.array([1 if view in ("cells", "words", "codes") else 1e-9 for view in TERM_VIEWS], np.float32)


def similarities(left: TableProfile, right: TableProfile, rows: slice) -> dict[str, Floats]:
    """Each similarity by its name, as (left columns in `rows`, right columns).

    `rows` needs a start and a stop. A similarity is 0 where a column lacks what it compares, such as a name
    or numbers.
    """
    products = left.terms.products(right.terms, rows)
    left_squares = left.squared_lengths[:, rows, None] + _DAMPING[:, None, None]
    right_squares = right.squared_lengths[:, None, :] + _DAMPING[:, None, None]
    # Sharing a few rare terms already says much, and the root spreads those small cosines out.
    found = dict(zip(TERM_VIEWS, np.sqrt(products / np.sqrt(left_squares * right_squares)), strict=True))

    smaller = np.minimum(left_squares[_CELLS_AND_WORDS], right_squares[_CELLS_AND_WORDS])
    contained = np.sqrt(np.minimum(products[_CELLS_AND_WORDS] / smaller, 1))
    found["cells_contained"], found["words_contained"] = contained

    for view, vectors in left.vectors.items():
        found[view] = vectors[rows] @ right.vectors[view].T
    found["name_in_values"] = crossed(left, right, rows, "name_vector", "value_topic")
    found["number_range"] = _range_overlap(left, right, rows)

    left_found, right_found = left.names.coverage(right.names, rows)
    found["name_spelling_both"], found["name_meaning_both"] = np.minimum(left_found, right_found)
    found["name_spelling_either"], found["name_meaning_either"] = np.maximum(left_found, right_found)
    # A clash is a negative similarity.
    clashes = -np.array(left.clashes.between(right.clashes, rows), np.float32)
    found["name_opposites"], found["name_numbers"] = clashes
    return found


def crossed(left: TableProfile, right: TableProfile, rows: slice, view: str, other_view: str) -> Floats:
    """The cosine of one column's `view` with the other's `other_view`, whichever way round is greater."""
    one_way = left.vectors[view][rows] @ right.vectors[other_view].T
    other_way = left.vectors[other_view][rows] @ right.vectors[view].T
    return np.asarray(np.maximum(one_way, other_way))


def pair_traits(left: TableProfile, right: TableProfile, rows: slice) -> Floats:
    """For each of TRAITS whether both columns have it, then whether either has: (traits, left, right)."""
    ours, theirs = left.traits[:, rows, None], right.traits[:, None, :]
    return np.concatenate([np.minimum(ours, theirs), np.maximum(ours, theirs)])


def _range_overlap(left: TableProfile, right: TableProfile, rows: slice) -> Floats:
    """The Bhattacharyya coefficient of two normal distributions. Unlike a histogram, it tells years apart."""
    ours, theirs = left.number_variances[rows, None], right.number_variances
    total = ours + theirs + 1e-12
    distances = (left.number_means[rows, None] - right.number_means) ** 2
    return np.asarray(np.sqrt(2 * np.sqrt(ours * theirs) / total) * np.exp(-distances / (4 * total)))
