"""The similarities of pairs, given what is common in the training tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.contracts import State
from twinbench.methods.features.characters import HASH_BITS
from twinbench.methods.features.runs import offsets_of
from twinbench.methods.features.tfidf import BUCKETS, HashedTfidf, Unit
from twinbench.methods.tables.hybrid.profiles import NGRAMS, HybridProfile
from twinbench.methods.tables.sketch.reading import SketchReadings, TermView
from twinbench.methods.tables.sketch.weighting import SketchRecipe, Statistics

# By family: the unit, one table's view and the other's. Where the views differ, both ways round count.
_COSINES: dict[str, list[tuple[Unit, str, str]]] = {
    "words": [
        *((unit, view, view) for unit in NGRAMS for view in ("caption", "header", "body")),
        ("word", "head", "body"),
    ],
    "names": [
        ("word", "names", "names"),
        ("word", "head names", "head names"),
        ("word", "head names", "whole"),
    ],
    "subject": [(unit, "subject", "whole") for unit in NGRAMS],
    "numbers": [("word", "numbers", "numbers")],
}
_EMBEDDINGS = [(view, view) for view in ("whole", "caption", "grid", "columns")] + [("caption", "grid")]
_CELL_VIEWS = (TermView.HEADERS, TermView.CELLS, TermView.ENDS, TermView.SHAPES)
# The views whose idf serves each unit. Numbers have words of their own.
_COUNTED: dict[Unit, tuple[str, ...]] = {"word": ("whole", "numbers"), "character": ("whole",)}


@dataclass(frozen=True)
class Background:
    """What is common in the training tables."""

    statistics: Statistics
    tfidf: dict[str, HashedTfidf]  # by unit
    directions: dict[str, Floats]  # of the mean embedding, by view
    covariance: Floats  # of whole tables' embeddings, with a trace of 1

    @classmethod
    def of(cls, profiles: Sequence[HybridProfile], recipe: SketchRecipe) -> Background:
        """The background of the training tables."""
        readings = SketchReadings.parse([profile.reading for profile in profiles], recipe.dimensions)
        tfidf = {}
        for unit, (first, *others) in _COUNTED.items():
            counts = sum((_counts(profiles, view, unit) for view in others), _counts(profiles, first, unit))
            tfidf[str(unit)] = HashedTfidf.from_counts(counts, unit, NGRAMS[unit])
        embeddings = _embeddings(profiles)
        directions = {view: unit_rows(each.mean(axis=0)[None])[0] for view, each in embeddings.items()}
        whole = _less(embeddings["whole"], directions["whole"])
        covariance = (whole.T @ whole / len(whole)).astype(np.float32)
        return cls(Statistics.of([readings], recipe.dimensions), tfidf, directions, covariance)

    def similarities(
        self, profiles: Sequence[HybridProfile], sides: Ints, recipe: SketchRecipe
    ) -> dict[str, list[Floats]]:
        """By family, one value for each pair of `sides`."""
        readings = SketchReadings.parse([profile.reading for profile in profiles], recipe.dimensions)
        lexical = self._lexical(profiles, sides) | {"cells": self._cells(readings, sides)}
        static = self.statistics.distinctive(readings.vectors, recipe)[0]
        whole_sketch = self.statistics.sketches(readings, recipe).products(sides)
        vectors = {view: _less(each, self.directions[view]) for view, each in _embeddings(profiles).items()}
        # Sparse cosines crowd near zero, where the first shared term says most.
        return {family: list(np.sqrt(cosines)) for family, cosines in lexical.items()} | {
            "sketch": [np.sqrt(whole_sketch.clip(0)), _products(static, static, sides)],
            "embeddings": [_products(vectors[one], vectors[other], sides) for one, other in _EMBEDDINGS],
            "topics": [self._topics(vectors["whole"], sides)],
        }

    def state(self) -> State:
        """All that `from_state` needs."""
        tfidf = {unit: each.state() for unit, each in self.tfidf.items()}
        return vars(self) | {"statistics": dict(vars(self.statistics)), "tfidf": tfidf}

    @classmethod
    def from_state(cls, state: State) -> Background:
        """The background whose `state()` this is."""
        tfidf = {unit: HashedTfidf.from_state(each) for unit, each in state["tfidf"].items()}
        return cls(Statistics(**state["statistics"]), tfidf, state["directions"], state["covariance"])

    def _lexical(self, profiles: Sequence[HybridProfile], sides: Ints) -> dict[str, list[Floats]]:
        weighed = {key: self.tfidf[key[1]].weigh(_counts(profiles, *key)) for key in profiles[0].counts}
        return {
            family: [
                _products(weighed[one, unit], weighed[other, unit], sides) for unit, one, other in cosines
            ]
            for family, cosines in _COSINES.items()
        }

    def _cells(self, readings: SketchReadings, sides: Ints) -> list[Floats]:
        tables, views, weights = self.statistics.term_weights(readings)
        cosines = []
        for view in _CELL_VIEWS:
            chosen = views == view
            offsets = offsets_of(np.bincount(tables[chosen], minlength=len(readings.vectors)))
            hashes = readings.terms["key"][chosen].astype(np.int64) % 2**HASH_BITS
            matrix = csr_array((weights[chosen], hashes, offsets), (len(readings.vectors), 2**HASH_BITS))
            cosines.append(_products(matrix, matrix, sides))
        return cosines

    def _topics(self, vectors: Floats, sides: Ints) -> Floats:
        """The cosine of two tables' similarities to the training tables, which needn't be kept for that.

        It shrinks for a table that is like none of them, whose similarities are mostly noise.
        """
        mapped = vectors @ self.covariance
        typical = np.square(self.covariance).sum()
        lengths = np.sqrt((mapped * vectors).sum(axis=1) + typical / 2 + 1e-9)
        return cast(Floats, _products(mapped, vectors, sides) / lengths[sides].prod(axis=1))


def _counts(profiles: Sequence[HybridProfile], view: str, unit: Unit) -> csr_array:
    columns, counts = zip(*(profile.counts[view, unit] for profile in profiles), strict=True)
    offsets = offsets_of(np.array(list(map(len, columns)))).astype(np.int32)
    return csr_array((np.concatenate(counts), np.concatenate(columns), offsets), (len(profiles), BUCKETS))


def _embeddings(profiles: Sequence[HybridProfile]) -> dict[str, Floats]:
    views = profiles[0].embeddings
    return {view: np.array([profile.embeddings[view] for profile in profiles], np.float64) for view in views}


def _less(vectors: Floats, direction: Floats) -> Floats:
    """Without the direction, at about unit length: a vector along it mustn't turn rounding into another."""
    rest = vectors - np.outer(vectors @ direction, direction)
    return cast(Floats, rest / np.sqrt(np.square(rest).sum(axis=1, keepdims=True) + 1e-3))


def _products(one: Floats | csr_array, other: Floats | csr_array, sides: Ints) -> Floats:
    """The dot product of a row of `one` with a row of `other`: the mean of both ways round."""
    ways = [sides] if one is other else [sides, sides[:, ::-1]]
    products = [(one[way[:, 0]] * other[way[:, 1]]).sum(axis=1) for way in ways]
    return cast(Floats, np.mean(products, axis=0, dtype=np.float64))
