"""What the methods share that read a question as word vectors."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from twinbench.core.contracts import Context, State
from twinbench.methods.features.tokens import keras_words, tokenize
from twinbench.methods.word_vectors.config import VectorsConfig
from twinbench.methods.word_vectors.vectors import WordVectors


class WordsConfig(VectorsConfig):
    """Which word vectors. `encoder` is the model that `vectors=minilm` distils them from."""

    vectors: str = Field("minilm", description="minilm, random, or a word2vec or GloVe file")
    dimensions: int = Field(300, ge=1, description="Size of the word vectors; a file's own size wins")


class ReadsWords:
    """A mixin for a method whose config is a `WordsConfig`."""

    config: Any
    context: Context
    # False in a model of format 1, which learnt from text that was split at spaces alone.
    any_script = True

    @classmethod
    def inputs(cls, config: WordsConfig) -> Mapping[str, str]:
        """The revision of the encoder behind the word vectors."""
        return config.vector_inputs()

    def prepare(self) -> None:
        """Load the word vectors."""
        self.vectors: WordVectors = self.config.load_vectors(self.config.dimensions, self.context)

    def words_of(self, text: str) -> list[str]:
        """The text's words, cut as those of the pool were."""
        return tokenize(text) if self.any_script else keras_words(text)

    def words_state(self) -> State:
        """The part of the method's state that `restore_words` reads."""
        return {"vectors": self.vectors.state(), "any_script": self.any_script}

    def restore_words(self, state: State) -> None:
        """Read words as the method did that had this state."""
        self.vectors = WordVectors.from_state(state["vectors"], as_fitted=True)
        self.any_script = state.get("any_script", False)
