"""A sentence encoder on each column, as in the baselines of Boutaleb et al. (2025), with a matching."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.core.sequences import sample
from twinbench.core.table import Table
from twinbench.methods.encoders.contract import CHECKED_TEXTS, EncoderConfig
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder
from twinbench.methods.features.cells import clipped
from twinbench.methods.features.columns.texts import column_text, ranked_columns
from twinbench.methods.search.column_matching import ColumnRetriever


class ColumnsConfig(EncoderConfig):
    """The options of `columns`."""

    values: int = Field(20, ge=0, description="The most distinct cells that are read of a column")
    max_tokens: int = Field(64, ge=8, description="Where a column's text is cut")


class Columns(ColumnRetriever):
    """A sentence encoder on each column, and the best one-to-one matching.

    A column is one text: its header and its commonest cells. The total cosine of the best matching is divided
    by the geometric mean of the two tables' numbers of columns. It reads no caption and learns nothing.
    """

    rival_options = ("encoder",)
    config: ColumnsConfig
    expand_by_default = True
    search_revision = 1

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The encoder's revision, or the digest of its folder."""
        return encoder_inputs(config.encoder)

    def prepare(self) -> None:
        """Load the encoder."""
        self.encoder = load_encoder(self.config.encoder)

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Raise UserError if at least half of the tables are mostly in a script that the encoder lacks."""
        self.encoder.require_readable(
            [" ".join(self._texts(table)) for table in sample(tables, CHECKED_TEXTS)]
        )

    def state(self) -> State:
        """The encoder's digest. Its weights stay where they are."""
        return {"encoder": self.encoder.identity.digest}

    def restore(self, state: State) -> None:
        """Load the encoder, unless it has changed."""
        self.encoder = load_encoder(self.config.encoder, state["encoder"])

    @property
    def dimensions(self) -> int:
        """The length of the encoder's vectors."""
        return self.encoder.dimensions

    def embed_columns(self, tables: Sequence[Table]) -> list[Floats]:
        """The encoder's vector of each column's text."""
        texts = [self._texts(table) for table in tables]
        flat = [text for columns in texts for text in columns]
        vectors = self.encoder.encode(flat, self.context, self.config.max_tokens)
        return [vectors[start:end] for start, end in pairwise(np.cumsum([0, *map(len, texts)]))]

    def divisors(self, query_width: int, widths: Ints) -> Floats:
        """The geometric mean of the widths: a table scores 1 against itself, and gains nothing by width."""
        return np.asarray(np.sqrt(query_width * widths))

    def _texts(self, table: Table) -> list[str]:
        texts = []
        for header, cells, _ in ranked_columns(table):
            text = column_text(header, cells[: self.config.values])
            texts.append(clipped(text, self.config.max_tokens))
        return texts
