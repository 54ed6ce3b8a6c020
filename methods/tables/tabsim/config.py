"""TabSim's options, and the sizes that the paper fixes (section IV-D)."""

from typing import Literal

from pydantic import Field

from twinbench.core.contracts import Config

CAPTION_TOKENS = 12
CELL_TOKENS = 4
WORD_DIMENSIONS = 200
WIDTH = 100  # of a caption, a cell, a column and a table's content
MARGIN = 1.0


class SiameseConfig(Config):
    vectors: str = Field(
        "minilm", description="Word vectors: minilm, random, tables, columns, or a word2vec or GloVe file"
    )
    epochs: int = Field(20, ge=1, description="The most epochs to train for")
    patience: int = Field(3, ge=1, description="Stop after this many epochs without a lower validation loss")
    batch_size: int = Field(32, ge=1, description="Pairs in a training step")
    rows: int = Field(9, ge=1, le=100, description="Rows read from a table, the header included")
    columns: int = Field(9, ge=1, le=100, description="Columns read from a table")
    caption: bool = Field(True, description="Whether the caption is read")
    orientation: Literal["horizontal", "vertical"] = Field(
        "horizontal", description="vertical: headers are in the first column, so every table is turned"
    )


class TabSimConfig(SiameseConfig):
    pooling: Literal["concat", "mean"] = Field(
        "concat", description="How attended cells and columns are joined; mean ignores their order"
    )
