"""The SPS paper's baseline: mean word vectors."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats, unit_rows
from twinbench.core.contracts import State
from twinbench.methods.patterns.cosine import CosineNeighbour
from twinbench.methods.patterns.encoding import numbered
from twinbench.methods.patterns.nearest import GroupedIndex
from twinbench.methods.patterns.selection.voting import NeighbourConfig
from twinbench.methods.patterns.words import ReadsWords, WordsConfig
from twinbench.tasks.patterns.types import Asked


class MeanEmbeddingsConfig(WordsConfig, NeighbourConfig):
    """The options of embeddings."""


class MeanEmbeddings(ReadsWords, CosineNeighbour):
    """The nearest known questions by the cosine of mean word vectors, which then vote on the examples.

    With `vote=false` it is the baseline of the SPS paper, which mostly finds a question on the same topic.
    """

    version = 3
    config: MeanEmbeddingsConfig

    def directions(self, questions: Sequence[Asked]) -> Floats:
        """The mean of each question's word vectors, at unit length."""
        bags = [sorted(self.words_of(each.text)) for each in questions]  # so that order changes no rounding
        number = numbered(chain.from_iterable(bags))
        ids = np.array([number[word] for words in bags for word in words], dtype=np.int64)
        ends = np.cumsum([0, *map(len, bags)])
        counts = csr_array((np.ones(len(ids), np.float32), ids, ends), shape=(len(bags), len(number)))
        return unit_rows(counts @ self.vectors.lookup(list(number)))

    def state(self) -> State:
        """The word vectors and those of the pool."""
        return self.words_state() | self.vote_state() | {"index": self.index.state()}

    def restore(self, state: State) -> None:
        """Take on what `state()` gave, which needs no download."""
        self.restore_words(state)
        self.restore_vote(state)
        self.index = GroupedIndex(**state["index"])
