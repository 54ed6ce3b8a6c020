"""The options of sps-plus. Each part that the ablation removes has one."""

from pydantic import Field

from twinbench.core.contracts import Config


class SpsPlusConfig(Config):
    vectors: str = Field("minilm", description="minilm, random, or a word2vec or GloVe file")
    dimensions: int = Field(300, ge=1, description="Size of the word vectors; a file's own size wins")
    hidden: int = Field(96, ge=1, le=1000, description="Size of a token's vector, and of the LSTM each way")
    max_tokens: int = Field(64, ge=1, le=1000, description="Tokens read of each question")
    shapes: bool = Field(True, description="Read case, the form of numbers, and punctuation")
    learned_vectors: bool = Field(True, description="Add a learned vector to that of each frequent word")
    attention: bool = Field(True, description="Pool the LSTM's states by attention, as well as by maximum")
    constituents: bool = Field(True, description="Score a pattern by its constituents, not as a whole")
    word_dropout: float = Field(0.1, ge=0, lt=1, description="Share of words hidden in training")
    dropout: float = Field(0.2, ge=0, lt=1, description="Share of features hidden in training")
    calibrate: bool = Field(True, description="Fit a temperature on known questions kept from training")
    epochs: int = Field(6, ge=1, description="Passes over the pool")
    learning_rate: float = Field(0.005, gt=0, le=1, description="Adam's largest step size")
    batch_size: int | None = Field(None, ge=1, description="Questions a step: 128, less for a small pool")

    def batch_size_for(self, pool_size: int) -> int:
        return self.batch_size or min(128, max(8, pool_size // 256))
