"""BM25 over the fields of `text_terms`: the part of a text's score that comes from shared words."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.text_terms import FIELD_TERMS, TermField
from twinbench.methods.indexes.bm25 import Bm25Index
from twinbench.tasks.search.contract import Previous

_K1 = 0.3  # whether a table has a word says far more than how often it has it
# The tables of a lake differ a thousandfold in size, and a word must still count in the largest.
_LONGEST = 4


class TextIndex:
    """A BM25 index with a field for each `TermField`, mapped from a folder."""

    def __init__(self, folder: Path) -> None:
        self._bm25 = Bm25Index(folder, _K1, longest=_LONGEST)
        # Idf grows with the lake. Divided by this, that of the rarest term is about 1 at any size.
        self._scale = float(np.log1p(self._bm25.inverted.documents))

    @staticmethod
    def write(
        folder: Path, counts: Iterable[scipy.sparse.csr_array], previous: Previous | None = None
    ) -> None:
        """Index documents, given as `InvertedIndex.write` takes them."""
        Bm25Index.write(folder, counts, previous, len(TermField), FIELD_TERMS)

    def scores(self, terms: Ints, weights: Floats, fields: Mapping[TermField, float]) -> Floats:
        """Each document's score for distinct terms, with a weight for each and for each field."""
        by_field = np.array([fields[field] for field in TermField])
        return self._bm25.scores(terms, weights * by_field[terms // FIELD_TERMS] / self._scale)

    def holders(self, terms: Ints) -> Ints:
        """The documents that have one of the terms."""
        inverted = self._bm25.inverted
        return np.unique(inverted.postings[inverted.rows(terms)].indices)
