"""What an example of each kind is expected to be worth, given the chances of the kinds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.patterns.nearest import snap
from twinbench.methods.patterns.selection.kinds import Kind
from twinbench.tasks.patterns.similarity import skeleton_similarities, skeleton_vectors
from twinbench.tasks.patterns.types import NO_ANSWER

KINDS_WEIGHED = 128
# A second example of a pattern adds this much of what the first did to the chance of showing that pattern.
REPEAT = 0.25
# Models are too sure that a question has an answer, so a root of the other chance counts against it.
_NO_ANSWER_POWER = 0.25


class RankedKind(NamedTuple):
    """One entry of a ranking, before it is settled which example of the kind stands there."""

    worth: float
    kind: int
    nth: int  # how many examples of this kind rank before it


def ranked_examples(
    ranking: Sequence[RankedKind], examples: Mapping[int, Sequence[int] | Ints]
) -> tuple[Ints, Floats]:
    """The position and the worth of each entry, given the `examples` of each kind, best first."""
    positions = [examples[entry.kind][entry.nth] for entry in ranking]
    return np.array(positions), np.array([entry.worth for entry in ranking])


class KindWorths:
    """An example's worth is a blend of the chance that it has the pattern and its expected similarity.

    `sizes` counts each kind's examples. Unless each has a skeleton, the worth is that chance alone.

    Attributes:
        patterns: For each kind, a number that kinds of one pattern share.
    """

    def __init__(self, kinds: Sequence[Kind], sizes: Sequence[int], similarity_weight: float) -> None:
        numbers: dict[tuple[str, ...], int] = {}
        self.patterns: Ints = np.array([numbers.setdefault(kind.pattern, len(numbers)) for kind in kinds])
        self._skeletons = skeleton_vectors([kind.skeleton for kind in kinds])
        self._weight = similarity_weight if all(kind.skeleton for kind in kinds if kind.pattern) else 0.0
        self._sizes, self._answers = sizes, np.flatnonzero(sizes)
        self._no_answer = np.array([kind.pattern == NO_ANSWER for kind in kinds])

    def of_kinds(self, chances: Floats, kinds: Ints) -> tuple[Floats, Floats]:
        """The two terms of these kinds' worths: for their similarity, and for the very pattern."""
        exact = (1 - self._weight) * np.bincount(self.patterns, chances)[self.patterns[kinds]]
        if not self._weight:
            return np.zeros(len(kinds)), exact
        likeliest = self._likeliest(chances, KINDS_WEIGHED)
        # The likeliest kinds stand in for all that have an answer. "No answer" is similar to no skeleton.
        weights = chances[likeliest] * chances[self._answers].sum() / (chances[likeliest].sum() or 1)
        similarities = skeleton_similarities(self._skeletons[kinds], self._skeletons[likeliest])
        return self._weight * (similarities @ weights), exact

    def answerable(self, chances: Floats) -> float:
        """A factor from 0 to 1, which falls with the chance that the question has no answer."""
        return float(1 - chances[self._no_answer].sum() ** _NO_ANSWER_POWER)

    def best_of_pool(self, chances: Floats, k: int) -> list[RankedKind]:
        """The kinds of the k examples of the whole pool that are worth most, best first."""
        likeliest = self._likeliest(chances, KINDS_WEIGHED if self._weight else k)
        similar, exact = self.of_kinds(chances, likeliest)
        best = top_k(snap(exact + similar), k)
        repeats = REPEAT ** np.arange(min(k, max(self._sizes[kind] for kind in likeliest[best])))
        worths = snap(self.answerable(chances) * (similar[best, None] + exact[best, None] * repeats))
        entries = [
            RankedKind(worth, kind, nth)
            for kind, row in zip(likeliest[best].tolist(), worths.tolist(), strict=True)
            for nth, worth in enumerate(row[: self._sizes[kind]])
        ]
        return sorted(entries, key=lambda entry: -entry.worth)[:k]

    def _likeliest(self, chances: Floats, count: int) -> Ints:
        return self._answers[top_k(chances[self._answers], count)]
