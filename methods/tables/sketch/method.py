"""The method, for pairs. Its retriever is in `retriever.py`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.core.table import Table
from twinbench.methods.encoders.contract import EncoderConfig
from twinbench.methods.tables.sketch.reading import SketchReadings, read
from twinbench.methods.tables.sketch.retriever import SketchRetriever
from twinbench.methods.tables.sketch.text_search import TEXT_WEIGHTS, ParsedText
from twinbench.methods.tables.sketch.vocabulary import DIMENSIONS, Vocabulary
from twinbench.methods.tables.sketch.weighting import RECIPE, Statistics
from twinbench.tasks.tables.contract import LabelledPairs, TableMethod, TablePair, distinct_tables


class SketchConfig(EncoderConfig):
    """The options of `sketch`. Its word vectors are distilled from the `encoder`, once."""

    expand: bool = Field(True, description="In search, let tables' neighbours count too")


class Sketch(TableMethod):
    """Words, word vectors and shapes of cells, with no labels and no transformer.

    The cosine of one vector a table: tf-idf of its words, names, whole cells and their shapes, beside a mean
    of static word vectors. In search, the neighbours of both tables count too. It reads any script, needs no
    caption and no header, and the order of columns and of data rows makes no difference. A text is matched
    by BM25 over words, pairs of words and whole cells, and by the word vectors.
    """

    config: SketchConfig
    search_revision = 1
    learns_from_labels = False
    rival_options = ("encoder",)
    fixed_threshold = 0.2
    recipe = RECIPE
    text_weights = TEXT_WEIGHTS

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The revision of the encoder that the word vectors come from, or the digest of its folder."""
        from twinbench.methods.encoders.loading import encoder_inputs

        return encoder_inputs(config.encoder)

    @classmethod
    def retriever_class(cls) -> type[SketchRetriever]:
        """An index of sketches, which takes its statistics from the lake."""
        return SketchRetriever

    def prepare(self) -> None:
        """Load the word vectors. The method can score at once, without fit()."""
        self.vocabulary = Vocabulary.distilled(self.config.encoder)
        self.statistics = Statistics.of([], DIMENSIONS)

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        """Learn which terms are common in the training tables. The labels aren't read."""
        self.statistics = Statistics.of(
            [SketchReadings.parse(self.read(train.tables), DIMENSIONS)], DIMENSIONS
        )

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """A reading for each table, which fit() doesn't change."""
        return read(tables, self.vocabulary)

    def read_texts(self, texts: Sequence[str]) -> list[ParsedText]:
        """Parse keywords or questions, for search."""
        return [ParsedText.of(text, self.vocabulary) for text in texts]

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        """From 0, for nothing in common, to 1, for the same content."""
        if not pairs:
            return np.zeros(0)
        tables, sides = distinct_tables(pairs)
        sketches = self.statistics.sketches(SketchReadings.parse(self.read(tables), DIMENSIONS), self.recipe)
        return sketches.products(sides).round(6).clip(0, 1)

    def state(self) -> State:
        """The statistics and the word vectors, so that a saved model or index needs no encoder."""
        return {"vocabulary": dict(vars(self.vocabulary)), "statistics": dict(vars(self.statistics))}

    def restore(self, state: State) -> None:
        """Take on what `state()` gave, which needs no encoder."""
        self.vocabulary = Vocabulary(**state["vocabulary"])
        self.statistics = Statistics(**state["statistics"])
