"""TabSim's options."""

from typing import Literal

from pydantic import Field

from twinbench.methods.word_vectors.config import VectorsConfig


class SiameseConfig(VectorsConfig):
    """The options that the three variants share."""

    epochs: int = Field(20, ge=1, description="The most epochs to train for")
    patience: int = Field(3, ge=1, description="Stop after this many epochs without a lower validation loss")
    batch_size: int = Field(32, ge=1, description="The most pairs in a training step")
    rows: int = Field(9, ge=1, le=100, description="Rows read from a table, the header included")
    columns: int = Field(9, ge=1, le=100, description="Columns read from a table")
    caption: bool = Field(True, description="Whether the caption is read")
    orientation: Literal["horizontal", "vertical"] = Field(
        "horizontal", description="vertical: headers are in the first column, so every table is turned"
    )


class TabSimConfig(SiameseConfig):
    """The options of the variant with attention."""

    pooling: Literal["concat", "mean"] = Field(
        "concat", description="How attended cells and columns are joined; mean ignores their order"
    )
