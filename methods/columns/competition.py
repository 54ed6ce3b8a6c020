"""Steps that let columns compete for each other. Any matcher's similarities can take them."""

from typing import Literal, TypeAlias

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.features.assignment import best_assignment

Competition: TypeAlias = Literal["none", "assignment", "soft"]

_GAP_BELOW_ASSIGNED = 0.01


def assigned_first(similarities: Floats) -> Floats:
    """Magneto's re-ranking: the best one-to-one assignment keeps its scores, and the rest shrink below it."""
    scores = np.maximum(similarities, 0)
    assigned = np.zeros(scores.shape, bool)
    assigned[best_assignment(scores)] = True
    assigned &= scores > 0
    best_other = scores[~assigned].max(initial=0)
    if not best_other:
        return scores
    lowest = scores[assigned].min()
    ceiling = max(lowest - _GAP_BELOW_ASSIGNED, lowest / 2)
    return np.where(assigned, scores, scores * ceiling / best_other)


def softly_contested(similarities: Floats, strength: float, temperature: float) -> Floats:
    """Each score loses `strength` times its distance below the soft maxima of its row and of its column.

    A pair that clearly leads both keeps its score. One whose columns have better candidates, or many as good,
    falls, and may become negative.
    """
    from scipy.special import log_softmax

    scaled = similarities / temperature
    distances = -temperature * (log_softmax(scaled, axis=0) + log_softmax(scaled, axis=1)) / 2
    contested: Floats = similarities - strength * distances
    return contested
