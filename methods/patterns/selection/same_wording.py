"""Known questions with the same wording as the query. Their kinds override a method's prediction."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.tokens import tokenize
from twinbench.tasks.patterns.types import wording

SAME_WORDING_SHARE = 0.9
# The Jaccard index of words at which an untrained question starts to count. At 1 it counts as a copy.
_LEAST_OVERLAP = 0.4


class KnownWordings:
    """Looks known questions up by their wording.

    `wordings` has that of each position in the pool. `untrained` has the positions that no model was
    trained on, which are also found by a similar wording.
    """

    def __init__(self, wordings: Sequence[str], untrained: Iterable[int]) -> None:
        self.wordings = wordings
        self._copies: dict[str, list[int]] = {}
        for position, each in enumerate(wordings):
            self._copies.setdefault(each, []).append(position)
        self._words = {position: set(tokenize(wordings[position])) for position in untrained}
        self._holders: dict[str, list[int]] = defaultdict(list)
        for position, words in self._words.items():
            for word in words:
                self._holders[word].append(position)

    def like(self, text: str) -> tuple[list[int], float]:
        """The positions of the text's copies, or else of the nearest untrained question, if any.

        They come with the share of the probability that their kinds should get.
        """
        if copies := self._copies.get(wording(text)):
            return copies, SAME_WORDING_SHARE
        words = set(tokenize(wording(text))) if self._words else set()
        shared = Counter(chain.from_iterable(self._holders.get(word, ()) for word in words))
        overlaps = {
            position: count / (len(words) + len(self._words[position]) - count)
            for position, count in shared.items()
        }
        nearest = min(overlaps, key=lambda position: (-overlaps[position], position), default=None)
        if nearest is None or overlaps[nearest] <= _LEAST_OVERLAP:
            return [], 0.0
        closeness = (overlaps[nearest] - _LEAST_OVERLAP) / (1 - _LEAST_OVERLAP)
        return [nearest], SAME_WORDING_SHARE * closeness**0.5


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
