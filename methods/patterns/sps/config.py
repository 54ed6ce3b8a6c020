"""The options of sps. The defaults are the paper's, where it gives one."""

from typing import NamedTuple

from pydantic import Field

from twinbench.methods.patterns.words import WordsConfig

# A pool of this many questions or more gets the paper's sizes. A smaller one gets them in proportion.
FULL_POOL = 30_000


class Sizes(NamedTuple):
    """The options that depend on the size of the pool."""

    batch_size: int
    clusters: int
    frequency_cutoff: int


class SpsConfig(WordsConfig):
    """The options of sps."""

    tune_vectors: bool = Field(True, description="Also train the vectors of the pool's words")
    hidden: int = Field(100, ge=1, le=1000, description="Size of the LSTM, and so of a question's vector")
    max_tokens: int = Field(64, ge=1, le=1000, description="Words read of each question")
    epochs: int = Field(25, ge=1, description="Passes over the pool")
    learning_rate: float = Field(0.003, gt=0, le=1, description="Adam's step size")
    batch_size: int | None = Field(
        None, ge=2, le=8192, description="Questions whose pairs make one step: 1024, less for a small pool"
    )
    clusters: int | None = Field(
        None, ge=1, description="k of k-means: 500, less for a small pool. 1 searches the whole pool"
    )
    frequency_cutoff: int | None = Field(
        None, ge=0, description="Cluster by the words seen more often than this: 50, less for a small pool"
    )

    def sizes(self, pool_size: int) -> Sizes:
        """Those that are set, and for the others the paper's, in proportion to the pool."""
        share = min(1.0, pool_size / FULL_POOL)
        return Sizes(
            self.batch_size or max(32, round(1024 * share)),
            self.clusters or max(1, round(500 * share)),
            max(1, round(50 * share)) if self.frequency_cutoff is None else self.frequency_cutoff,
        )
