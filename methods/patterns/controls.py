"""The controls that learn nothing from a question's words."""

from collections import Counter
from collections.abc import Sequence
from random import Random

import numpy as np

from twinbench.core.contracts import State
from twinbench.core.hashing import digest
from twinbench.tasks.patterns.contract import Matches, PatternMethod, Pool
from twinbench.tasks.patterns.types import Asked


class Majority(PatternMethod):
    """Control: always answers with a question of the commonest pattern.

    It reads nothing and rejects nothing. A method has learned something only as far as it beats this one.
    """

    rejects = False

    def fit(self, pool: Pool) -> None:
        """Find the first question of the commonest pattern."""
        [(commonest, _)] = Counter(pool.patterns).most_common(1)
        self.position = pool.patterns.index(commonest)

    def match(self, texts: Sequence[str]) -> Matches:
        """Answer every text with that question, at distance 0."""
        return Matches(np.full(len(texts), self.position), np.zeros(len(texts)))

    def restore(self, state: State) -> None:
        """Take the state's only value, which had another name in format 1."""
        [self.position] = state.values()


class RandomExamples(PatternMethod):
    """Control: known questions drawn at random, which is what a prompt gets without a selector.

    It rejects nothing. Its similarity is the floor of a board: any two skeletons share much.
    """

    rejects = False

    def fit(self, pool: Pool) -> None:
        """Note the pool's size and the seed."""
        self.size, self.seed = len(pool), self.context.seed

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """A draw that the seed and the question's text decide, at distance 0."""
        k = min(k, self.size)
        nearest = np.empty((len(questions), k), dtype=np.int64)
        for row, question in zip(nearest, questions, strict=True):
            random, drawn = Random(digest(self.seed, question.text)), dict[int, None]()
            while len(drawn) < k:  # one by one, so that a longer draw starts with a shorter one
                drawn[random.randrange(self.size)] = None
            row[:] = list(drawn)
        return Matches(nearest, np.zeros(nearest.shape))
