"""The options of sps-plus. Each part that the ablation removes has one."""

from pydantic import Field

from twinbench.methods.patterns.selection.selector import SelectionConfig
from twinbench.methods.patterns.words import WordsConfig


class SpsPlusConfig(WordsConfig, SelectionConfig):
    """One default serves every corpus: what depends on the size of the pool follows from it."""

    hidden: int = Field(64, ge=1, le=1000, description="Size of a token's vector, and of the LSTM each way")
    max_tokens: int = Field(96, ge=1, le=1000, description="Tokens read of each question")
    shapes: bool = Field(True, description="Read case, signs, numbers and the schema, not plain words alone")
    schema_links: bool = Field(True, description="Mark the words that name a table or a column")
    learned_vectors: bool = Field(True, description="Add a learned vector to that of each frequent word")
    attention: bool = Field(True, description="Pool the LSTM's states by attention too")
    ngrams: bool = Field(True, description="Join the network with a linear model of n-grams")
    constituents: bool = Field(True, description="Score a pattern by its parts, not as a whole")
    word_dropout: float = Field(0.1, ge=0, lt=1, description="Share of words hidden in training")
    dropout: float = Field(0.2, ge=0, lt=1, description="Share of features hidden in training")
    epochs: int = Field(7, ge=1, description="Passes over the pool")
    learning_rate: float = Field(0.008, gt=0, le=1, description="The network's largest step size")
    batch_size: int | None = Field(None, ge=1, description="Questions a step: 256, less for a small pool")

    def batch_size_for(self, pool_size: int) -> int:
        """The one that is set, or else a 64th of the pool, from 16 to 256."""
        return self.batch_size or min(256, max(16, pool_size // 64))
