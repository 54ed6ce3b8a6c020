"""The method: similarities in, one probability out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import expit

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.encoders.minilm import MiniLM
from twinbench.methods.tables.hybrid.version_1.lexical import Lexical
from twinbench.methods.tables.hybrid.logistic import fit_monotone
from twinbench.methods.tables.hybrid.version_1.reading import Reading
from twinbench.methods.tables.hybrid.version_1.semantic import Spread, word_matches
from twinbench.methods.tables.parts import require_both_labels
from twinbench.methods.tables.word_sums import WordVectorConfig, WordVectorMethod
from twinbench.tasks.tables.contract import LabelledPairs, TablePair, distinct_tables

Family = Literal["names", "subject", "numbers", "embeddings", "topics", "matches"]
Kind = Literal["lexical", "semantic"]


class HybridConfig(WordVectorConfig):
    without: Family | Kind | None = Field(None, description="Features to leave out, for an ablation")
    penalty: float = Field(50, gt=0, description="Strength of the L2 penalty on the weights")


@dataclass(frozen=True)
class Model:
    lexical: Lexical
    spread: Spread
    weights: Floats
    intercept: float

    def state(self) -> State:
        return vars(self) | {"lexical": self.lexical.state(), "spread": asdict(self.spread)}

    @classmethod
    def from_state(cls, state: State) -> Model:
        lexical, spread = Lexical.from_state(state["lexical"]), Spread(**state["spread"])
        return cls(lexical, spread, state["weights"], state["intercept"])


class Hybrid(WordVectorMethod):
    """A small learned model over several similarities.

    Logistic regression, with no negative weight, over shared names, subjects and numbers, MiniLM embeddings
    and word-to-word matches. A second model, trained on the same pairs without their captions, scores the
    pairs that lack one. The order of columns and of data rows makes no difference.
    """

    config: HybridConfig

    def prepare(self) -> None:
        super().prepare()
        self.encoder = MiniLM.load()

    def fit(self, train: LabelledPairs, validation: LabelledPairs) -> None:
        require_both_labels(train)
        self.bare = self._fit_model(_without_captions(train.pairs), train.labels)
        some_captioned = any(map(_captioned, train.pairs))
        self.captioned = self._fit_model(train.pairs, train.labels) if some_captioned else self.bare

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        captioned = np.array([_captioned(pair) for pair in pairs], dtype=bool)
        scores = np.zeros(len(pairs))
        scores[captioned] = self._predict(self.captioned, [pair for pair in pairs if _captioned(pair)])
        others = [pair for pair in pairs if not _captioned(pair)]
        scores[~captioned] = self._predict(self.bare, _without_captions(others))
        return scores

    def state(self) -> State:
        return super().state() | {"captioned": self.captioned.state(), "bare": self.bare.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self.encoder = MiniLM.load()
        self.captioned, self.bare = Model.from_state(state["captioned"]), Model.from_state(state["bare"])

    def _fit_model(self, pairs: Sequence[TablePair], labels: Bools) -> Model:
        reading, sides = self._read(pairs)
        lexical, spread = Lexical.fit(reading), Spread.fit(reading)
        features = self._features(lexical, spread, reading, sides)
        return Model(lexical, spread, *fit_monotone(features, labels, self.config.penalty))

    def _predict(self, model: Model, pairs: Sequence[TablePair]) -> Floats:
        if not pairs:
            return np.zeros(0)
        features = self._features(model.lexical, model.spread, *self._read(pairs))
        probabilities: Floats = expit(features @ model.weights + model.intercept)
        return probabilities

    def _read(self, pairs: Sequence[TablePair]) -> tuple[Reading, Ints]:
        tables, sides = distinct_tables(pairs)
        return Reading.of(tables, self.encoder, self.context), sides

    def _features(self, lexical: Lexical, spread: Spread, reading: Reading, sides: Ints) -> Floats:
        """(pairs, features)"""
        families: dict[str, list[Floats]] = {}
        if self.config.without != "lexical":
            families |= lexical.features(reading, sides)
        if self.config.without != "semantic":
            families |= spread.features(reading, sides)
            families["matches"] = word_matches(reading, sides, self.vectors, self.encoder)
        kept = (features for family, features in families.items() if family != self.config.without)
        return np.column_stack([feature for features in kept for feature in features])


def _captioned(pair: TablePair) -> bool:
    return all(table.caption.strip() for table in pair)


def _without_captions(pairs: Sequence[TablePair]) -> list[TablePair]:
    return [(replace(left, caption=""), replace(right, caption="")) for left, right in pairs]
