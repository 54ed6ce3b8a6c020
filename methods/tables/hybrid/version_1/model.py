"""A logistic regression over 14 similarities, as it was stored."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context, State
from twinbench.methods.encoders.loading import load_encoder
from twinbench.methods.tables.hybrid.version_1.lexical import Lexical
from twinbench.methods.tables.hybrid.version_1.reading import Reading
from twinbench.methods.tables.hybrid.version_1.semantic import EmbeddingMoments, word_matches
from twinbench.methods.word_vectors.vectors import WordVectors
from twinbench.tasks.tables.contract import TablePair, distinct_tables


class FirstVersion:
    """The two models of a stored state: "captioned" and "bare"."""

    def __init__(self, state: State, without: str | None) -> None:
        self.state, self._without = state, without
        self._vectors = WordVectors.from_state(state["vectors"], as_fitted=True)

    def predict(self, name: str, pairs: Sequence[TablePair], context: Context) -> Floats:
        """The named model's probability that each pair is similar."""
        model, (tables, sides) = self.state[name], distinct_tables(pairs)
        reading = Reading.of(tables, load_encoder(), context)
        families: dict[str, list[Floats]] = {}
        if self._without != "lexical":
            families |= Lexical.from_state(model["lexical"]).features(reading, sides)
        if self._without != "semantic":
            families |= EmbeddingMoments(**model["spread"]).features(reading, sides)
            families["matches"] = word_matches(reading, sides, self._vectors)
        kept = [each for family, features in families.items() if family != self._without for each in features]
        probabilities: Floats = expit(np.column_stack(kept) @ model["weights"] + model["intercept"])
        return probabilities
