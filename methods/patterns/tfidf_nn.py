"""The control that matches by shared words."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from twinbench.contracts import State
from twinbench.methods.text.tfidf import HashedTfidf
from twinbench.patterns.contracts import NO_MATCH, Matches, PatternMethod, Pool


class TfidfNeighbour(PatternMethod):
    """Control: the nearest known question by the cosine of tf-idf over words.

    It learns nothing from patterns, and searches the whole pool. The distance is 1 minus the cosine.
    A question that shares no word with the pool has no match.
    """

    def fit(self, pool: Pool) -> None:
        self.tfidf = HashedTfidf.fit(pool.texts)
        self.postings = self.tfidf.transform_seen(pool.texts).T.tocsr()  # (words, pool)

    def match(self, texts: Sequence[str]) -> Matches:
        nearest, distance = np.full(len(texts), NO_MATCH), np.full(len(texts), np.inf)
        asked = self.tfidf.transform_seen(texts)
        # Nearly all questions share some word, so a product of many rows at once would be dense.
        for row, (start, end) in enumerate(pairwise(asked.indptr)):
            if end > start:
                cosines = self.postings[asked.indices[start:end]].T @ asked.data[start:end]
                nearest[row] = cosines.argmax()
                distance[row] = max(0.0, 1 - cosines[nearest[row]])
        return Matches(nearest, distance)

    def state(self) -> State:
        return {"tfidf": self.tfidf.state(), "postings": self.postings}

    def restore(self, state: State) -> None:
        self.tfidf = HashedTfidf.from_state(state["tfidf"])
        self.postings = state["postings"]
