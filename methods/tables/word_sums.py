"""What the methods that use pretrained word vectors have in common."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.methods.features.tokens import tokenize
from twinbench.methods.word_vectors.config import VectorsConfig
from twinbench.methods.word_vectors.vectors import WordVectors
from twinbench.tasks.tables.contract import TableMethod

_WORDS_AT_ONCE = 50_000


class WordVectorConfig(VectorsConfig):
    """The choice of word vectors, and of their size."""

    dimensions: int = Field(200, ge=1, description="Size of a word vector; a file's own size wins")


class WordVectorMethod(TableMethod):
    """A table method that holds word vectors, as `self.vectors`, and saves them with its model."""

    config: WordVectorConfig

    @classmethod
    def inputs(cls, config: WordVectorConfig) -> dict[str, str]:
        """The encoder that the word vectors are distilled from, if any."""
        return config.vector_inputs()

    def prepare(self) -> None:
        """Load the word vectors."""
        self.vectors = self.config.load_vectors(self.config.dimensions, self.context)

    def state(self) -> State:
        """The word vectors."""
        return {"vectors": self.vectors.state()}

    def restore(self, state: State) -> None:
        """Take on stored word vectors."""
        self.vectors = WordVectors.from_state(state["vectors"])

    def mean_vectors(self, texts: Sequence[str], split: Callable[[str], list[str]] = tokenize) -> Floats:
        """(texts, dimensions): the mean over each text's words, or zero if it has none."""
        from scipy.sparse import csr_array

        positions: dict[str, int] = {}
        columns: list[int] = []
        occurrences: list[int] = []
        ends = [0]
        for text in texts:
            counted = Counter(split(text))
            columns += [positions.setdefault(word, len(positions)) for word in counted]
            occurrences += counted.values()
            ends.append(len(columns))
        sums, words = np.zeros((len(texts), self.vectors.dimensions)), list(positions)
        if not words:
            return sums
        counts = csr_array((np.array(occurrences, float), columns, ends), (len(texts), len(words)))
        for start in range(0, len(words), _WORDS_AT_ONCE):
            part = slice(start, start + _WORDS_AT_ONCE)
            sums += counts[:, part] @ self.vectors.lookup(words[part])
        means: Floats = sums / np.maximum(counts.sum(axis=1), 1)[:, None]
        return means
