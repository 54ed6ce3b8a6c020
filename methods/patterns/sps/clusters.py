"""Question lexical clustering (section IV-C of the paper)."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.patterns.encoding import binary_bags, numbered
from twinbench.methods.patterns.nearest import SCORES_AT_ONCE, snap

# Each further round of k-means moves few questions, and costs as much as the first.
_ROUNDS = 15


class LexicalClusters:
    """k-means centres in the space of binary bags of frequent words."""

    def __init__(self, words: Sequence[str], centres: Floats) -> None:
        self._columns = numbered(words)
        self._centres = np.ascontiguousarray(snap(centres).T)  # (words, clusters)
        self._half_squares = np.square(self._centres).sum(axis=0) / 2

    @classmethod
    def fit(
        cls, questions: Sequence[Sequence[str]], k: int, frequency_cutoff: int, random: np.random.Generator
    ) -> Self:
        """At most k clusters, each of them the nearest to at least one of the questions."""
        from sklearn.cluster import KMeans

        counts = Counter(chain.from_iterable(questions))
        words = sorted(word for word, count in counts.items() if count > frequency_cutoff)
        bags = binary_bags(questions, numbered(words))
        k = min(k, _distinct_rows(bags))
        if k == 1:
            return cls([], np.zeros((1, 0)))
        means = KMeans(k, n_init=1, max_iter=_ROUNDS, random_state=int(random.integers(2**32))).fit(bags)
        used = np.unique(cls(words, means.cluster_centers_).nearest(questions))
        return cls(words, means.cluster_centers_[used])

    def __len__(self) -> int:
        return len(self._half_squares)

    def nearest(self, questions: Sequence[Sequence[str]], left_out: Sequence[int] = ()) -> Ints:
        """The nearest cluster of each question, among those that aren't `left_out`."""
        clusters = np.empty(len(questions), dtype=np.int64)
        step = max(1, SCORES_AT_ONCE // len(self))
        for start in range(0, len(questions), step):
            closeness = binary_bags(questions[start : start + step], self._columns) @ self._centres
            closeness -= self._half_squares
            closeness[:, list(left_out)] = -np.inf
            clusters[start : start + step] = closeness.argmax(axis=1)
        return clusters

    def state(self) -> State:
        """The arguments that make these clusters again."""
        return {"words": list(self._columns), "centres": self._centres.T.astype(np.float32, order="C")}


def _distinct_rows(bags: csr_array) -> int:
    return len({bags.indices[start:end].tobytes() for start, end in pairwise(bags.indptr)})
