"""A logistic regression over the similarities of a pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from scipy.special import expit

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.contracts import Context, State
from twinbench.methods.tables.hybrid.config import HybridConfig, Lexical
from twinbench.methods.tables.hybrid.embeddings import recipe_for
from twinbench.methods.tables.hybrid.logistic import chosen_penalty, fit_monotone
from twinbench.methods.tables.hybrid.profiles import HybridProfile, Profiler
from twinbench.methods.tables.hybrid.similarities import Background
from twinbench.methods.tables.sketch.weighting import SketchRecipe
from twinbench.tasks.tables.contract import TablePair, distinct_tables


@dataclass(frozen=True)
class ProfiledPairs:
    """Pairs, with all that is known of them before any training."""

    profiles: list[HybridProfile]
    sides: Ints  # (pairs, 2) positions in `profiles`
    matches: Floats
    recipe: SketchRecipe

    @classmethod
    def of(cls, pairs: Sequence[TablePair], profiler: Profiler, context: Context) -> ProfiledPairs:
        """Each distinct table is read once."""
        tables, sides = distinct_tables(pairs)
        profiles = profiler.profiles(tables, context)
        matches = profiler.matches(pairs, dict(zip(tables, profiles, strict=True)), context)
        return cls(profiles, sides, matches, recipe_for(profiler.encoder))

    def features(self, background: Background, without: str | None) -> Floats:
        """(pairs, features), less a family or a kind of them."""
        families = background.similarities(self.profiles, self.sides, self.recipe)
        families["matches"] = list(self.matches.T)
        return np.column_stack(
            [
                feature
                for family, features in families.items()
                if without not in (family, "lexical" if family in get_args(Lexical) else "semantic")
                for feature in features
            ]
        )


@dataclass(frozen=True)
class PairClassifier:
    """No weight is negative, so sharing more never lowers a score."""

    background: Background
    weights: Floats
    intercept: float
    penalty: float

    @classmethod
    def fit(cls, batch: ProfiledPairs, labels: Bools, config: HybridConfig) -> PairClassifier:
        """Everything comes from these pairs, the penalty too unless the config gives one."""
        background = Background.of(batch.profiles, batch.recipe)
        features = batch.features(background, config.without)
        penalty = config.penalty or chosen_penalty(features, labels, batch.sides)
        return cls(background, *fit_monotone(features, labels, penalty), penalty)

    def predict(self, batch: ProfiledPairs, config: HybridConfig) -> Floats:
        """The probability that each pair is similar."""
        probabilities: Floats = expit(
            batch.features(self.background, config.without) @ self.weights + self.intercept
        )
        return probabilities

    def state(self) -> State:
        """All that `from_state` needs."""
        return vars(self) | {"background": self.background.state()}

    @classmethod
    def from_state(cls, state: State) -> PairClassifier:
        """The model whose `state()` this is."""
        return cls(
            Background.from_state(state["background"]), state["weights"], state["intercept"], state["penalty"]
        )
