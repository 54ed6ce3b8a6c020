"""The SPS paper's baseline: mean word vectors."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Config, State
from twinbench.methods.patterns.encoding import numbered
from twinbench.methods.patterns.nearest import GroupedIndex
from twinbench.methods.text.tokens import tokenize
from twinbench.methods.word_vectors.vectors import WordVectors, load_word_vectors
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod, Pool

_HAS_DIRECTION = 1


class MeanEmbeddingsConfig(Config):
    vectors: str = Field("minilm", description="minilm, random, or a word2vec or GloVe file")
    dimensions: int = Field(300, ge=1, description="Size of the word vectors; a file's own size wins")


class MeanEmbeddings(PatternMethod):
    """The nearest known question by the cosine of mean word vectors.

    The baseline of the SPS paper. It learns nothing from patterns, so it mostly finds a question on the
    same topic. It searches the whole pool; the distance is 1 minus the cosine.
    """

    config: MeanEmbeddingsConfig

    def prepare(self) -> None:
        self.vectors = load_word_vectors(self.config.vectors, self.config.dimensions, self.context)

    def fit(self, pool: Pool) -> None:
        known = self.embed(pool.texts)
        # A question without words has no cosine, so it goes to a group that is never searched.
        self.index = GroupedIndex(known, np.where(known.any(axis=1), _HAS_DIRECTION, 0))

    def match(self, texts: Sequence[str]) -> Matches:
        nearest, distance = np.full(len(texts), NO_MATCH), np.full(len(texts), np.inf)
        if _HAS_DIRECTION in self.index.members:
            asked = self.embed(texts)
            rows = np.flatnonzero(asked.any(axis=1))
            nearest[rows], chord = self.index.search(asked[rows], np.full(len(rows), _HAS_DIRECTION))
            distance[rows] = chord**2 / 2
        return Matches(nearest, distance)

    def embed(self, texts: Sequence[str]) -> Floats:
        questions = [sorted(tokenize(text)) for text in texts]  # so that word order changes no rounding
        number = numbered(chain.from_iterable(questions))
        ids = np.array([number[token] for tokens in questions for token in tokens], dtype=np.int64)
        ends = np.cumsum([0, *map(len, questions)])
        counts = csr_array((np.ones(len(ids), np.float32), ids, ends), shape=(len(texts), len(number)))
        sums: Floats = counts @ self.vectors.lookup(list(number))
        lengths = np.linalg.norm(sums, axis=1, keepdims=True)
        return np.divide(sums, lengths, out=sums, where=lengths > 0)  # type: ignore[no-any-return]

    def state(self) -> State:
        return {"vectors": self.vectors.state(), "index": self.index.state()}

    def restore(self, state: State) -> None:
        self.vectors = WordVectors.from_state(state["vectors"])
        self.index = GroupedIndex(**state["index"])
