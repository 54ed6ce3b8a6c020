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
    """Each score loses `strength` times the mean of the soft maxima of its row and of its column.

    A pair thus counts for less where either of its columns has better candidates, or many as good.
    """
    from scipy.special import logsumexp

    scaled = similarities / temperature
    soft_maxima = logsumexp(scaled, axis=1, keepdims=True) + logsumexp(scaled, axis=0, keepdims=True)
    contested: Floats = similarities - strength * temperature * soft_maxima / 2
    return contested
