"""What the methods that add up pretrained word vectors have in common."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Config, State
from twinbench.methods.text.tokens import tokenize
from twinbench.methods.word_vectors.vectors import WordVectors, load_word_vectors
from twinbench.tasks.tables.contract import TableMethod


class WordVectorConfig(Config):
    vectors: str = Field("minilm", description="minilm, random, tables, columns, or a word2vec or GloVe file")
    dimensions: int = Field(200, ge=1, description="Size of a word vector; a file's own size wins")


class WordVectorMethod(TableMethod):
    config: WordVectorConfig

    def prepare(self) -> None:
        self.vectors = load_word_vectors(self.config.vectors, self.config.dimensions, self.context)

    def state(self) -> State:
        return {"vectors": self.vectors.state()}

    def restore(self, state: State) -> None:
        self.vectors = WordVectors.from_state(state["vectors"])

    def mean_vectors(self, texts: Sequence[str]) -> Floats:
        """(texts, dimensions): the mean over each text's words, or zero if it has none."""
        places: dict[str, int] = {}
        words: list[int] = []
        ends = [0]
        for text in texts:
            words += [places.setdefault(word, len(places)) for word in tokenize(text)]
            ends.append(len(words))
        if not words:
            return np.zeros((len(texts), self.vectors.dimensions))
        counts = csr_array((np.ones(len(words)), words, ends), (len(texts), len(places)))
        means: Floats = counts @ self.vectors.lookup(list(places)) / np.maximum(np.diff(ends), 1)[:, None]
        return means
