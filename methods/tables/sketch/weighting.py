"""From readings to sketches: what is common in a corpus counts for less, and each view gets its share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.methods.features.characters import HASH_BITS
from twinbench.methods.features.runs import find, owners_of, totals
from twinbench.methods.indexes.sketches.sketches import SLOTS, Sketches
from twinbench.methods.tables.sketch.reading import SketchReadings, TermView
from twinbench.methods.tables.sketch.vocabulary import DIMENSIONS

# Statistics are smoothed as if by this many more tables that share nothing, so a handful changes little.
_UNSEEN_TABLES = 20
# The more values a body has beyond this, the more it says beside the head: up to twice as much.
_PLAIN_BODY = 96
_BODY = [TermView.BODY_WORDS, TermView.CELLS, TermView.ENDS, TermView.SHAPES]
# Added to a term's hash. Head and body share their words' slots, so a caption's word can meet a cell's.
_SALTS = np.array([0x9E3779B1 * max(view, TermView.BODY_WORDS) for view in TermView])


@dataclass(frozen=True)
class SketchRecipe:
    """The share of a sketch's squared length that each part gets. A part that a table lacks gets none."""

    views: Mapping[TermView, float]
    vectors: tuple[tuple[int, float], ...]  # the size and the share of each part of a reading's vector

    @property
    def dimensions(self) -> int:
        """The length of the whole vector."""
        return sum(size for size, _ in self.vectors)

    def split(self, vectors: Floats) -> list[Floats]:
        """The parts of vectors."""
        return np.split(vectors, np.cumsum([size for size, _ in self.vectors[:-1]], dtype=int), axis=-1)


RECIPE = SketchRecipe(
    views={
        TermView.HEAD_WORDS: 2.5,
        TermView.BODY_WORDS: 3.0,
        TermView.NAMES: 1.3,
        TermView.TRIGRAMS: 0.8,
        TermView.HEADERS: 0.3,
        TermView.CELLS: 1.5,
        TermView.ENDS: 1.8,
        TermView.SHAPES: 1.0,
    },
    vectors=((DIMENSIONS, 3.0),),
)


@dataclass(frozen=True)
class Statistics:
    """What is common in a corpus."""

    keys: Ints  # of the terms that several tables have, rising
    idf: Floats  # of each of those, and last the 1 of all others
    mean: Floats  # of the vectors
    trust: Floats  # a single number: how far to go by the mean, from 0 to 1

    @classmethod
    def of(cls, corpus: Iterable[SketchReadings], dimensions: int) -> Statistics:
        """The statistics of a corpus that comes in batches. Those of an empty one change nothing."""
        count, total, found = 0, np.zeros(dimensions), [np.zeros(0, np.uint32)]
        for readings in corpus:
            count += len(readings.vectors)
            total += readings.vectors.sum(axis=0, dtype=np.float64)
            found.append(readings.terms["key"].copy())
        keys, tables = np.unique(np.concatenate(found), return_counts=True)
        smoothed, shared = count + _UNSEEN_TABLES, tables > 1
        idf = np.log(smoothed / np.append(tables[shared], 1)) / np.log(smoothed)
        mean = (total / max(count, 1)).astype(np.float32)
        return cls(keys[shared], idf.astype(np.float32), mean, np.array([count / smoothed], np.float32))

    def only_of(self, slots: Ints) -> Statistics:
        """A copy with only the terms that fill one of these ascending slots, and so are still in the lake."""
        kept = find(slots, _slots(self.keys)) >= 0
        return replace(self, keys=self.keys[kept], idf=self.idf[np.append(kept, True)])

    def term_weights(self, readings: SketchReadings) -> tuple[Ints, Ints, Floats]:
        """Each term's table, view and tf-idf weight. A table's weights in one view have unit length."""
        keys = readings.terms["key"].astype(np.int64)
        tables, views = owners_of(readings.offsets), keys >> HASH_BITS
        weights = readings.terms["value"].astype(np.float32) * self.idf[find(self.keys, keys)]
        parts = tables * len(TermView) + views
        return tables, views, weights / np.sqrt(np.bincount(parts, np.square(weights)))[parts]

    def distinctive(self, vectors: Floats, recipe: SketchRecipe) -> list[Floats]:
        """Each part of the vectors, less the direction that all tables share (Arora et al., 2017).

        Subtracting the mean itself would give tables unlike the corpus, such as foreign ones, one direction.
        """
        parts = []
        for part, mean in zip(recipe.split(vectors), recipe.split(self.mean), strict=True):
            common = unit_rows(mean[None])
            along = self.trust * (part * common).sum(axis=1, keepdims=True)
            parts.append(unit_rows(part - along * common))
        return parts

    def sketches(self, readings: SketchReadings, recipe: SketchRecipe) -> Sketches:
        """The sketch of each reading. It doesn't depend on the other readings of the batch."""
        tables, views, weights = self.term_weights(readings)
        shares = np.tile([recipe.views[view] for view in TermView], (len(readings.vectors), 1))
        values = np.bincount(tables[views == TermView.CELLS], minlength=len(shares))
        shares[:, _BODY] *= np.sqrt(values / _PLAIN_BODY).clip(1, 2)[:, None]
        weights *= np.sqrt(shares)[tables, views]
        keys, weights = totals(tables * SLOTS + _slots(readings.terms["key"]), weights)
        parts = zip(self.distinctive(readings.vectors, recipe), recipe.vectors, strict=True)
        vectors = np.hstack([part * share**0.5 for part, (_, share) in parts])
        tables = keys // SLOTS
        squares = np.bincount(tables, np.square(weights)) + np.square(vectors).sum(axis=1)
        lengths = np.sqrt(squares).astype(np.float32)
        weights, vectors = weights / lengths[tables], vectors / lengths[:, None]
        return Sketches.of(np.bincount(tables), keys % SLOTS, weights, vectors)


def _slots(keys: Ints) -> Ints:
    """The dimension of the sparse vector that each term adds to."""
    return np.asarray((keys + _SALTS[keys >> HASH_BITS]) % SLOTS)
