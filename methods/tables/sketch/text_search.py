"""Search by a text: a weighted sum of BM25 in several fields, and of cosines with the sketches' vectors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.sequences import position_batches
from twinbench.methods.features.text_terms import FIELD_TERMS, TermField, TextWords
from twinbench.methods.indexes.sketches.store import SketchStore
from twinbench.methods.indexes.text import TextIndex
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.tables.sketch.vocabulary import Vocabulary
from twinbench.methods.tables.sketch.weighting import SketchRecipe, Statistics
from twinbench.tasks.search.contract import Hits

_SHORTLIST = 200  # tables, beyond the k that are asked for
_TABLES_AT_ONCE = 512


@dataclass(frozen=True)
class TextWeights:
    """What each kind of evidence adds to a text's score."""

    fields: Mapping[TermField, float]
    vectors: tuple[float, ...]  # of the cosine with each part of a sketch's vector
    # If so, in a large lake only the tables that lead by their words have their vectors compared.
    words_lead: bool


TEXT_WEIGHTS = TextWeights(
    fields={
        TermField.WORDS: 4.0,
        TermField.PREFIXES: 1.7,
        TermField.PAIRS: 3.3,
        TermField.CELLS: 3.3,
        TermField.HEADER: 0.3,
        TermField.CAPTION: 2.8,
    },
    vectors=(3.0,),
    words_lead=True,
)


@dataclass(frozen=True)
class ParsedText:
    """A text as a query.

    Its words weigh by their rarity in English, since "which" and "did" are rare in tables but say nothing.
    """

    terms: Ints  # distinct
    weights: Floats  # of each term
    is_one_word: bool
    vector: Floats  # with the parts of a reading's vector, each of unit length or zero

    @classmethod
    def of(cls, text: str, vocabulary: Vocabulary, more: Floats | None = None) -> ParsedText:
        """Parse any text. Its vector is the mean of its words' vectors, followed by `more`."""
        words = TextWords([text])
        rows = vocabulary.rows(words.hashes())
        rarities = np.where(words.has_letters, vocabulary.rarities[rows], 1)
        terms, weights = words.query(rarities)

        if len(unknown := np.flatnonzero(rows < 0)):
            rows[unknown] = vocabulary.stem_rows(words.characters, words.starts[unknown], words.ends[unknown])
        total = vocabulary.rarities[rows] @ vocabulary.vectors[rows].astype(np.float32)
        vector = unit_rows(total[None])[0]
        return cls(terms, weights, len(words) == 1, vector if more is None else np.append(vector, more))


@dataclass(frozen=True)
class TextScorer:
    """The parts of an open index that answer a text."""

    terms: TextIndex
    store: SketchStore
    statistics: Statistics
    recipe: SketchRecipe
    weights: TextWeights

    def search(self, query: ParsedText, k: int) -> Hits:
        """The k best of the tables that have a positive score."""
        scores = self.terms.scores(query.terms, query.weights, self.weights.fields)
        if query.is_one_word:
            # The tables that have the word come before any that only have something like it.
            word = query.terms[query.terms // FIELD_TERMS == TermField.WORDS]
            scores[self.terms.holders(word)] += scores.max() + 2 * sum(self.weights.vectors)
        positions = self._candidates(scores, k)
        scores = scores[positions]
        if query.vector.any():
            scores += self._cosines(query.vector, positions) @ self.weights.vectors
        return Hits.best(scores[scores > 0], k, positions[scores > 0])

    def _candidates(self, scores: Floats, k: int) -> Ints:
        if self.weights.words_lead and not self.store.is_small:
            matching = np.flatnonzero(scores > 0)
            if len(matching) >= k:
                return matching[top_k(scores[matching], k + _SHORTLIST)]
        return np.arange(len(scores))

    def _cosines(self, vector: Floats, positions: Ints) -> Floats:
        """The cosine of each part of the vector with that of each table: (positions, parts)."""
        parts = self.statistics.distinctive(vector[None], self.recipe)
        cosines = np.zeros((len(positions), len(parts)))
        for batch in position_batches(len(positions), _TABLES_AT_ONCE):
            stored = self.store.dense.steps[positions[batch]].astype(np.float32)
            for column, (asked, tables) in enumerate(zip(parts, self.recipe.split(stored), strict=True)):
                lengths = np.sqrt(np.einsum("ij,ij->i", tables, tables))
                cosines[batch, column] = np.einsum("ij,j->i", tables, asked[0]) / np.maximum(lengths, 1)
        return cosines
