"""The retriever: train on the lake, embed each column in its table's context, and match."""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Config, State
from twinbench.core.progress import progress_bar
from twinbench.core.sequences import batches, sample
from twinbench.core.table import Table
from twinbench.methods.encoders.contract import CHECKED_TEXTS, MINILM
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder
from twinbench.methods.search.column_matching import ColumnRetriever
from twinbench.methods.search.starmie.sequences import (
    Frequencies,
    Serialised,
    TokenisedColumns,
    column_words,
    serialise,
)
from twinbench.methods.search.starmie.views import Views, drop_column, drop_words

if TYPE_CHECKING:
    from twinbench.methods.encoders.bert import Bert
    from twinbench.methods.search.starmie.network import StarmieNetwork

_MOST_TABLES = 2000  # from which idf is counted and training batches are drawn


class StarmieConfig(Config):
    """The options of `starmie-mini`."""

    epochs: int = Field(5, ge=0, description="Passes over the lake, unless max_steps ends them")
    max_steps: int = Field(20, ge=0, description="The most batches that are trained on")
    batch_size: int = Field(32, ge=1, description="Tables in a batch")
    learning_rate: float = Field(1e-4, gt=0, description="AdamW's first rate, which falls linearly to zero")
    temperature: float = Field(0.15, gt=0, description="Of the contrastive loss")
    augmentation: Literal["drop-words", "drop-column"] = Field(
        "drop-words", description="What a table's second view lacks: half of each column's words, or a column"
    )
    threshold: float = Field(0.3, ge=0, lt=1, description="Columns whose cosine is no higher stay apart")
    layers: int = Field(
        6, ge=0, le=6, description="How many of MiniLM's six layers are trained, from the top"
    )


class StarmieMini(ColumnRetriever):
    """Our small stand-in for Starmie: contrastive column embeddings, trained on the lake.

    It is not the authors' model, and says little about theirs: it trains MiniLM for about a
    minute, where Starmie trains all of RoBERTa for hours. A table is one sequence, without caption or header.
    The score is the total of the best one-to-one matching of columns, over cosines above 0.3.
    """

    version = 2
    expand_by_default = True
    config: StarmieConfig

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """MiniLM's revision."""
        return encoder_inputs(MINILM)

    def prepare(self) -> None:
        """Load MiniLM."""
        self.encoder = load_encoder()

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Raise UserError if at least half of the tables are mostly in a script that MiniLM lacks."""
        starts = ([words[:20] for words in column_words(table)] for table in sample(tables, CHECKED_TEXTS))
        self.encoder.require_readable([" ".join(chain.from_iterable(each)) for each in starts])

    def fit(self, lake: Sequence[Table]) -> None:
        """Count idf and train, on an even sample of the lake."""
        from twinbench.methods.search.starmie.network import train

        tables = sample(lake, _MOST_TABLES)
        self.frequencies = Frequencies.of(tables)
        self.model = self._untrained()
        config, steps = self.config, self._steps(tables)
        with progress_bar("Training starmie-mini", len(steps)) as advance:
            train(self.model, self._transformer, steps, config.learning_rate, config.temperature, advance)

    def state(self) -> State:
        """The words' frequencies and the trained weights."""
        return {"frequencies": dict(vars(self.frequencies)), "weights": self.model.weights()}

    def restore(self, state: State) -> None:
        """Load MiniLM, and put the trained layers on it."""
        self.prepare()
        self.frequencies = Frequencies(**state["frequencies"])
        self.model = self._untrained()
        self.model.load_weights(state["weights"])

    @property
    def threshold(self) -> float:
        """The option `threshold`."""
        return self.config.threshold

    @property
    def dimensions(self) -> int:
        """The length of MiniLM's vectors."""
        return self.encoder.dimensions

    def embed_columns(self, tables: Sequence[Table]) -> list[Floats]:
        """The trained network's vectors. Words in a script that MiniLM lacks count by their characters."""
        if not tables:
            return []
        serialised = [self._serialise(table) for table in tables]
        sequences = list(chain.from_iterable(serialised))
        model = self.model.to(self.context.device)
        vectors = model.embed(self._transformer, [sequence.columns for sequence in sequences])
        for row, text in enumerate(chain.from_iterable(sequence.texts for sequence in sequences)):
            if text.spelt:
                vectors[row] = text.completed(vectors[row])
        widths = [sum(len(sequence.columns) for sequence in each) for each in serialised]
        return [vectors[start:end] for start, end in pairwise(np.cumsum([0, *widths]))]

    @property
    def _transformer(self) -> Bert:
        return self.encoder.network.on(self.context.device).transformer

    def _untrained(self) -> StarmieNetwork:
        from twinbench.methods.search.starmie.network import StarmieNetwork

        return StarmieNetwork(self.encoder.network.transformer, self.config.layers).to(self.context.device)

    def _serialise(self, table: Table) -> list[Serialised]:
        return serialise(table, self.frequencies, self.encoder.tokenizer)

    def _steps(self, tables: Sequence[Table]) -> list[list[Views]]:
        """The batches, in training order."""
        config, chance = self.config, random.Random(self.context.seed)
        chosen = sample(tables, config.max_steps * config.batch_size)
        sequences = [each.columns for table in chosen for each in self._serialise(table)]
        if config.augmentation == "drop-column":
            sequences = [columns for columns in sequences if len(columns) > 1]
        epochs = (chance.sample(sequences, len(sequences)) for _ in range(config.epochs))
        in_order = (batch for epoch in epochs for batch in batches(epoch, config.batch_size))
        return [[self._views(each, chance) for each in batch] for batch in islice(in_order, config.max_steps)]

    def _views(self, columns: TokenisedColumns, chance: random.Random) -> Views:
        if self.config.augmentation == "drop-column":
            return drop_column(columns, chance)
        return drop_words(columns, self.encoder.tokenizer.pieces, chance)
