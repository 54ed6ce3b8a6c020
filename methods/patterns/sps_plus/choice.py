"""From the chances of the kinds to the examples that are expected to help most."""

from collections.abc import Sequence

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.patterns.nearest import highest, snap
from twinbench.methods.patterns.sps_plus.kinds import Kind
from twinbench.tasks.patterns.similarity import skeleton_similarities, skeleton_vectors
from twinbench.tasks.patterns.types import NO_ANSWER

_KINDS_WEIGHED = 128
# A second example of a kind adds this much of what the first did to the chance of showing the very pattern.
_REPEAT = 0.25
# The model is too sure that a question has an answer, so a root of the other chance counts against it.
_NO_ANSWER_POWER = 0.25


class Chooser:
    """An example's worth is a blend of the chance that it has the pattern and its expected similarity.

    `sizes` counts each kind's examples. Unless each has a skeleton, the worth is that chance alone.
    """

    def __init__(self, kinds: Sequence[Kind], sizes: Sequence[int], similarity_weight: float) -> None:
        numbers: dict[tuple[str, ...], int] = {}
        self._patterns = np.array([numbers.setdefault(kind.pattern, len(numbers)) for kind in kinds])
        self._skeletons = skeleton_vectors([kind.skeleton for kind in kinds])
        self._weight = similarity_weight if all(kind.skeleton for kind in kinds if kind.pattern) else 0.0
        self._sizes, self._answers = sizes, np.flatnonzero(sizes)
        self._no_answer = np.array([kind.pattern == NO_ANSWER for kind in kinds])

    def choose(self, chances: Floats, k: int) -> list[tuple[float, int, int]]:
        """Up to k of (1 minus the worth, a kind, which of its examples from 0), the best first."""
        likeliest = self._answers[highest(chances[self._answers], _KINDS_WEIGHED if self._weight else k)]
        exact = (1 - self._weight) * np.bincount(self._patterns, chances)[self._patterns[likeliest]]
        similar = np.zeros(len(likeliest))
        if self._weight:
            skeletons, among = self._skeletons[likeliest], chances[likeliest]
            # The kinds that aren't weighed are taken to be like those that are. No answer is like nothing.
            scale = chances[self._answers].sum() / (among.sum() or 1)
            similar = self._weight * scale * (skeleton_similarities(skeletons, skeletons) @ among)
        best = highest(snap(exact + similar), k)
        repeats = _REPEAT ** np.arange(min(k, max(self._sizes[kind] for kind in likeliest[best])))
        answerable = 1 - chances[self._no_answer].sum() ** _NO_ANSWER_POWER
        doubts = snap(1 - answerable * (similar[best, None] + exact[best, None] * repeats)).clip(min=0)
        slots = [
            (doubt, kind, nth)
            for kind, row in zip(likeliest[best].tolist(), doubts.tolist(), strict=True)
            for nth, doubt in enumerate(row[: self._sizes[kind]])
        ]
        return sorted(slots, key=lambda slot: slot[0])[:k]
