"""Fitting the regressor and the clusters, and searching with them."""

from collections.abc import Sequence

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.patterns.encoding import WordSequences, random_stream
from twinbench.methods.patterns.nearest import GroupedIndex
from twinbench.methods.patterns.sps.clusters import LexicalClusters
from twinbench.methods.patterns.sps.config import SpsConfig
from twinbench.methods.patterns.words import ReadsWords
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod, Pool
from twinbench.tasks.patterns.types import Asked


class Sps(ReadsWords, PatternMethod):
    """A Siamese LSTM that predicts how many parts of two questions' SQL patterns differ.

    The method of Benajiba et al. Known questions are clustered by their frequent words. A new question
    is compared with the members of its nearest cluster, and rejected if none is nearer than β.
    """

    version = 2
    config: SpsConfig

    def fit(self, pool: Pool) -> None:
        """Train the regressor, cluster the pool, and encode it."""
        from twinbench.methods.patterns.sps.regressor import Regressor

        sizes = self.config.sizes(len(pool))
        questions = self._read(pool.texts)
        sequences = WordSequences(questions)
        self.regressor = Regressor(
            self.config, self.vectors, sequences.words if self.config.tune_vectors else []
        )
        self.regressor.train(pool, sequences, sizes.batch_size, self.context)
        random = random_stream(self.context.seed, "clusters")
        self.clusters = LexicalClusters.fit(questions, sizes.clusters, sizes.frequency_cutoff, random)
        self.index = GroupedIndex(*self._locate(questions))

    def extend(self, pool: Pool, start: int) -> None:
        """Each new question joins its nearest cluster. Nothing is trained."""
        self.index = self.index.extended(*self._locate(self._read(pool.texts[start:])))

    def shrink(self, pool: Pool, kept: Ints) -> None:
        """Drop the vectors of the removed questions."""
        self.index = self.index.shrunk(kept)

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """The k nearest members of each question's nearest cluster."""
        words = self._read([question.text for question in questions])
        found = self.index.search(
            self.regressor.encode(words, self.context), self._searched_clusters(words), k
        )
        wordless = np.array([not each for each in words], dtype=bool)
        found.nearest[wordless], found.distance[wordless] = NO_MATCH, np.inf
        return found

    def candidates(self, texts: Sequence[str]) -> list[Ints]:
        """The members of each text's nearest cluster."""
        return [
            self.index.members[cluster] for cluster in self._searched_clusters(self._read(texts)).tolist()
        ]

    def embed(self, texts: Sequence[str]) -> Floats:
        """The LSTM's last states."""
        return self.regressor.encode(self._read(texts), self.context)

    def state(self) -> State:
        """All that matching needs, word vectors included."""
        searched = {"clusters": self.clusters.state(), "index": self.index.state()}
        return self.words_state() | self.regressor.state() | searched

    def restore(self, state: State) -> None:
        """Take on what `state()` gave, which needs no download."""
        from twinbench.methods.patterns.sps.regressor import Regressor

        self.restore_words(state)
        self.regressor = Regressor.from_state(self.config, self.vectors, state)
        self.clusters = LexicalClusters(**state["clusters"])
        self.index = GroupedIndex(**state["index"])

    def _read(self, texts: Sequence[str]) -> list[list[str]]:
        return [self.words_of(text)[: self.config.max_tokens] for text in texts]

    def _searched_clusters(self, questions: Sequence[Sequence[str]]) -> Ints:
        """Each question's nearest cluster that has members. Removing examples can leave one with none."""
        empty = [cluster for cluster in range(len(self.clusters)) if cluster not in self.index.members]
        return self.clusters.nearest(questions, left_out=empty)

    def _locate(self, questions: Sequence[Sequence[str]]) -> tuple[Floats, Ints]:
        """Each question's vector and cluster."""
        return self.regressor.encode(questions, self.context), self.clusters.nearest(questions)


class AcceptAll(Sps):
    """The fitted sps model with β infinite: it always takes the nearest question of the cluster.

    A baseline of the SPS paper, which shows what rejection buys. It shares the fit of sps.
    """

    rejects = False
    same_fit_as = Sps
    variant_of = "sps"
