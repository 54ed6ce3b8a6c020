"""The base of matchers that write each column as one text, and embed it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.methods.columns.base import Column, MatcherConfig, SimilarityMatcher
from twinbench.methods.encoders.contract import EncoderConfig
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder


class EncodedConfig(MatcherConfig, EncoderConfig):
    """The options of every such matcher."""

    max_tokens: int = Field(64, ge=8, description="Where a column's text is cut")


class EncodedMatcher(SimilarityMatcher):
    """Define `text`. The similarity of two columns is the cosine of their texts' vectors."""

    rival_options = ("encoder",)
    config: EncodedConfig

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The encoder's revision, or the digest of its folder."""
        return encoder_inputs(config.encoder)

    def prepare(self) -> None:
        """Load the encoder."""
        self.encoder = load_encoder(self.config.encoder)

    @abstractmethod
    def text(self, column: Column) -> str:
        """What the encoder reads of a column."""

    def similarities(self, left: Sequence[Column], right: Sequence[Column]) -> Floats:
        """The cosine of each pair of columns' vectors."""
        texts = [self.text(column) for column in (*left, *right)]
        vectors = self.encoder.encode(texts, self.context, self.config.max_tokens)
        return vectors[: len(left)] @ vectors[len(left) :].T
