"""A sentence encoder on each column."""

from pydantic import Field

from twinbench.methods.columns.base import Column, StrengthOption, ThresholdOption
from twinbench.methods.columns.encoded import EncodedConfig, EncodedMatcher
from twinbench.methods.features.cells import ranked
from twinbench.methods.features.columns.headers import header_words
from twinbench.methods.features.columns.texts import column_text


class ColumnEncoderConfig(EncodedConfig):
    """The options of `column-encoder`."""

    values: int = Field(20, ge=0, description="The most distinct cells that are read of a column")
    strength: StrengthOption = 4
    threshold: ThresholdOption = -0.337


class ColumnEncoder(EncodedMatcher):
    """The cosine of two columns under a sentence encoder.

    A column is one text: the words of its name, then its commonest cells. `--set encoder=NAME` takes any
    sentence-transformers model.
    """

    config: ColumnEncoderConfig

    def text(self, column: Column) -> str:
        """The column's name and commonest cells, such as "birth date: 1990-04-02, 1984-11-30"."""
        name = " ".join(header_words(column[0]))
        return column_text(name, ranked(column[1:])[: self.config.values])
