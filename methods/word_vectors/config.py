"""The option that chooses word vectors."""

from pydantic import Field

from twinbench.core.contracts import Context
from twinbench.methods.encoders.contract import EncoderConfig
from twinbench.methods.encoders.loading import encoder_inputs
from twinbench.methods.word_vectors.vectors import WordVectors, load_word_vectors


class VectorsConfig(EncoderConfig):
    """The choice of word vectors."""

    vectors: str = Field(
        "minilm",
        description="Word vectors: minilm (distilled from `encoder`), random, tables, columns, "
        "or a word2vec or GloVe file",
    )

    def load_vectors(self, dimensions: int, context: Context) -> WordVectors:
        """The chosen vectors. A file's own size wins over `dimensions`."""
        return load_word_vectors(self.vectors, dimensions, context, encoder=self.encoder)

    def vector_inputs(self) -> dict[str, str]:
        """For `Method.inputs`: the encoder, if the vectors are distilled from it."""
        return encoder_inputs(self.encoder) if self.vectors == "minilm" else {}
