"""Known questions that speak for their kind whatever the models say: copies, and what was added untrained."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from twinbench.core.contracts import State
from twinbench.methods.features.tokens import tokenize
from twinbench.tasks.patterns.types import wording

_WEIGHT_OF_A_COPY = 0.9
# The Jaccard index of words at which an added question starts to count. At 1 it counts as a copy.
_LEAST_OVERLAP = 0.4


class Recall:
    """The wording at each position of the pool. The models learnt the first `learnt` of them."""

    def __init__(self, wordings: Sequence[str], learnt: int) -> None:
        self.wordings, self.learnt = wordings, learnt
        self._copies: dict[str, list[int]] = {}
        for position, each in enumerate(wordings):
            self._copies.setdefault(each, []).append(position)
        self._words = {at: set(tokenize(wordings[at])) for at in range(learnt, len(wordings))}
        self._holders: dict[str, list[int]] = defaultdict(list)
        for position, words in self._words.items():
            for word in words:
                self._holders[word].append(position)

    def recalled(self, text: str) -> tuple[list[int], float]:
        """The positions of the questions that speak for this one, and their share of the chances."""
        if copies := self._copies.get(wording(text)):
            return copies, _WEIGHT_OF_A_COPY
        words = set(tokenize(wording(text))) if self._words else set()
        shared = Counter(chain.from_iterable(self._holders.get(word, ()) for word in words))
        overlaps = (
            (count / (len(words) + len(self._words[at]) - count), -at) for at, count in shared.items()
        )
        overlap, negated = max(overlaps, default=(0, 0))
        if overlap <= _LEAST_OVERLAP:
            return [], 0.0
        return [-negated], _WEIGHT_OF_A_COPY * ((overlap - _LEAST_OVERLAP) / (1 - _LEAST_OVERLAP)) ** 0.5

    def state(self) -> State:
        """The arguments that make this again."""
        return {"wordings": list(self.wordings), "learnt": self.learnt}
