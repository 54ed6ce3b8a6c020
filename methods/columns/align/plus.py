"""`align-plus`: `align` with a sentence encoder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from twinbench.core.table import Table
from twinbench.methods.columns.align.method import Align
from twinbench.methods.columns.align.reading import with_embeddings
from twinbench.methods.encoders.contract import EncoderConfig
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder
from twinbench.methods.features.columns.profiles import TableProfile


class AlignPlusConfig(EncoderConfig):
    """The options of `align-plus`."""

    encoder: str = Field(
        "all-mpnet-base-v2",
        min_length=1,
        description="A sentence-transformers model. The weights were fitted for the default",
    )


class AlignPlus(Align):
    """`align`, with a sentence encoder's cosines among its similarities.

    The encoder reads each column's name, and its name with eight of its values. It is not fine-tuned. The
    weights were fitted as those of `align` were.
    """

    scorer_file = Align.scorer_file.with_name("align-plus.npz")
    rival_options = ("encoder",)
    config: AlignPlusConfig

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str | Path]:
        """The inputs of `align`, and the encoder."""
        return {**super().inputs(config), **encoder_inputs(config.encoder)}

    def prepare(self) -> None:
        """Load the weights, the word vectors and the encoder."""
        super().prepare()
        self._encoder = load_encoder(self.config.encoder)

    def profile(self, table: Table) -> TableProfile:
        """Read and encode a table once, for any number of calls to `score_profiles`."""
        return with_embeddings(super().profile(table), table, self._encoder, self.context)
