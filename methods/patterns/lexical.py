"""The selectors that match by shared wording: tf-idf and BM25."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from twinbench.core.contracts import State
from twinbench.methods.features.tfidf import HashedTfidf
from twinbench.methods.features.tokens import tokenize
from twinbench.methods.indexes import bm25
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.patterns.encoding import binary_bags, numbered, scale_to_unit_rows
from twinbench.methods.patterns.neighbours import NeighbourMethod
from twinbench.methods.patterns.selection.voting import NeighbourConfig
from twinbench.tasks.patterns.contract import Matches, Pool
from twinbench.tasks.patterns.types import Asked


def _by_products(asked: csr_array, postings: csr_array, k: int) -> Matches:
    """The k highest products of each row of `asked`, (questions, terms), with `postings`, (terms, pool).

    A product is at most 1, and the distance is 1 minus it.
    """
    found = Matches.none(asked.shape[0], k)
    # Nearly all questions share some term, so a product of many rows at once would be dense.
    for row, (start, end) in enumerate(pairwise(asked.indptr)):
        if end > start:
            products = postings[asked.indices[start:end]].T @ asked.data[start:end]
            best = top_k(products, k)
            found.nearest[row, : len(best)], found.distance[row, : len(best)] = best, 1 - products[best]
    return Matches(found.nearest, found.distance.clip(min=0))


class TfidfNeighbourConfig(NeighbourConfig):
    """The options of tfidf-nn."""

    ngrams: int = Field(3, ge=1, le=5, description="The longest run of words that counts as a term")
    least_share: float = Field(
        0.002, ge=0, le=1, description="A term counts if at least this share of known questions has it"
    )


class TfidfNeighbour(NeighbourMethod):
    """The nearest known questions by tf-idf over common word n-grams, which then vote on the examples.

    Rare terms are left out, since they tell a question's subject and not its pattern. A question that has
    none of the terms has no match.
    """

    version = 3
    config: TfidfNeighbourConfig

    def fit(self, pool: Pool) -> None:
        """Weigh the pool's terms."""
        super().fit(pool)
        self.tfidf = HashedTfidf.fit(pool.texts, "word", (1, self.config.ngrams))
        known = self.tfidf.transform_seen(pool.texts)
        self.terms = np.flatnonzero(np.bincount(known.indices) >= self.config.least_share * len(pool))
        self.postings = self._common(known).T.tocsr()  # (terms, pool)

    def neighbours(self, questions: Sequence[Asked], k: int) -> Matches:
        """The k highest cosines."""
        asked = self.tfidf.transform_seen([each.text for each in questions])
        return _by_products(self._common(asked), self.postings, k)

    def state(self) -> State:
        """The weights and the pool's vectors."""
        own = {"tfidf": self.tfidf.state(), "terms": self.terms, "postings": self.postings}
        return self.vote_state() | own

    def restore(self, state: State) -> None:
        """Take on what `state()` gave."""
        self.restore_vote(state)
        self.tfidf = HashedTfidf.from_state(state["tfidf"])
        self.terms, self.postings = state["terms"], state["postings"]

    def _common(self, vectors: csr_array) -> csr_array:
        """Only the common terms, at unit length again."""
        common = vectors[:, self.terms]
        scale_to_unit_rows(common)
        return common


class Bm25NeighbourConfig(NeighbourConfig):
    """The options of bm25-nn, with Lucene's defaults."""

    k1: float = Field(1.2, ge=0, description="How slowly a repeated word's weight levels off")
    b: float = Field(0.75, ge=0, le=1, description="How much a known question's length counts against it")


class Bm25Neighbour(NeighbourMethod):
    """The known questions with the highest BM25 score, which then vote on the examples.

    A neighbour's distance is the share of the highest possible score that is missing, so words that the pool
    lacks make it unsure.
    """

    version = 2
    config: Bm25NeighbourConfig

    def fit(self, pool: Pool) -> None:
        """Index the pool's words."""
        super().fit(pool)
        bags = [Counter(tokenize(text)) for text in pool.texts]
        self.columns = numbered(chain.from_iterable(bags))
        words = np.array([self.columns[word] for bag in bags for word in bag], dtype=np.int32)
        counts = np.array([count for bag in bags for count in bag.values()], dtype=np.float32)
        owners = np.repeat(np.arange(len(bags), dtype=np.int32), list(map(len, bags)))
        lengths = np.array([bag.total() for bag in bags], dtype=np.float32)
        relative_lengths = lengths / (lengths.mean() or 1)
        weights = bm25.saturation(counts, relative_lengths[owners], self.config.k1, self.config.b)
        self.postings = csr_array((weights, (words, owners)), (len(self.columns), len(bags)))
        holders = np.append(np.diff(self.postings.indptr), 0)  # the last is for words that the pool lacks
        self.idf = bm25.idf(holders, len(bags)).astype(np.float32)

    def neighbours(self, questions: Sequence[Asked], k: int) -> Matches:
        """The k highest scores. A word counts once, however often it is asked."""
        words = [sorted(set(tokenize(each.text))) for each in questions]
        most = np.array([self.idf[[self.columns.get(word, -1) for word in some]].sum() for some in words])
        asked = binary_bags(words, self.columns)
        asked.data = self.idf[asked.indices] / np.repeat(most, np.diff(asked.indptr))
        return _by_products(asked, self.postings, k)
