"""The control that matches by shared wording."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from twinbench.core.contracts import Config, State
from twinbench.methods.text.tfidf import HashedTfidf
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod, Pool


class TfidfNeighbourConfig(Config):
    ngrams: int = Field(3, ge=1, le=5, description="The longest run of words that counts as a term")
    least_share: float = Field(
        0.002, ge=0, le=1, description="A term counts if at least this share of known questions has it"
    )


class TfidfNeighbour(PatternMethod):
    """Control: the nearest known question by the cosine of tf-idf over common word n-grams.

    Rare terms are left out, since they tell a question's subject and not its pattern. It learns nothing from
    patterns, and searches the whole pool. A question that has none of the terms has no match.
    """

    config: TfidfNeighbourConfig

    def fit(self, pool: Pool) -> None:
        self.tfidf = HashedTfidf.fit(pool.texts, "word", (1, self.config.ngrams))
        known = self.tfidf.transform_seen(pool.texts)
        self.terms = np.flatnonzero(np.bincount(known.indices) >= self.config.least_share * len(pool))
        self.postings = self._common(known).T.tocsr()  # (terms, pool)

    def match(self, texts: Sequence[str]) -> Matches:
        nearest, distance = np.full(len(texts), NO_MATCH), np.full(len(texts), np.inf)
        asked = self._common(self.tfidf.transform_seen(texts))
        # Nearly all questions share some term, so a product of many rows at once would be dense.
        for row, (start, end) in enumerate(pairwise(asked.indptr)):
            if end > start:
                cosines = self.postings[asked.indices[start:end]].T @ asked.data[start:end]
                nearest[row] = cosines.argmax()
                distance[row] = max(0.0, 1 - cosines[nearest[row]])
        return Matches(nearest, distance)

    def state(self) -> State:
        return {"tfidf": self.tfidf.state(), "terms": self.terms, "postings": self.postings}

    def restore(self, state: State) -> None:
        self.tfidf = HashedTfidf.from_state(state["tfidf"])
        self.terms, self.postings = state["terms"], state["postings"]

    def _common(self, vectors: csr_array) -> csr_array:
        """Only the common terms, at unit length again."""
        common = vectors[:, self.terms]
        common.data /= np.repeat(np.sqrt((common * common).sum(axis=1)), np.diff(common.indptr))
        return common
