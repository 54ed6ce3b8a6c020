"""Known questions with the same wording as the query. Their kinds override a method's prediction."""

import numpy as np

from twinbench.core.arrays import Floats, Ints

SAME_WORDING_SHARE = 0.9


def overridden(
    chances: Floats, trust: float, labels: Ints, share: float = SAME_WORDING_SHARE
) -> tuple[Floats, float]:
    """The chances of the kinds and the trust in a question, given the known questions with its wording.

    `labels` has the kind of each of those, of which there must be at least one. Together they get `share`
    of the probability, and the question is trusted at least that far.
    """
    chances = chances * (1 - share)
    np.add.at(chances, labels, share / len(labels))
    return chances, max(trust, share)
