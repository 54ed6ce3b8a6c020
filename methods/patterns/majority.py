"""The control that reads no question."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from twinbench.tasks.patterns.contract import Matches, PatternMethod, Pool


class Majority(PatternMethod):
    """Control: always answers with a question of the commonest pattern.

    It reads nothing and rejects nothing. A method has learned something only as far as it beats this one.
    """

    rejects = False

    def fit(self, pool: Pool) -> None:
        [(commonest, _)] = Counter(pool.patterns).most_common(1)
        self.place = pool.patterns.index(commonest)

    def match(self, texts: Sequence[str]) -> Matches:
        return Matches(np.full(len(texts), self.place), np.zeros(len(texts)))
