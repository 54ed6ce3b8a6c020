"""Similarities from the exact words and characters that two tables share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.features.tfidf import HashedTfidf
from twinbench.methods.tables.hybrid.version_1.reading import Reading
from twinbench.methods.tables.parts import paired_products


@dataclass(frozen=True)
class Lexical:
    """The idf of the training tables."""

    words: HashedTfidf
    characters: HashedTfidf
    numbers: HashedTfidf

    def features(self, reading: Reading, sides: Ints) -> dict[str, list[Floats]]:
        """By family, one value a pair."""
        texts = reading.words

        def alike(tfidf: HashedTfidf, view: str) -> Floats:
            return paired_products(tfidf.transform(texts[view]), sides)

        def mentioned(tfidf: HashedTfidf) -> Floats:
            """One table's subject against all of the other, each way round."""
            vectors = vstack(
                [tfidf.transform(texts["subject"]), tfidf.transform(texts["whole"])], format="csr"
            )
            to_whole = np.array([0, len(texts["subject"])])
            there, back = (paired_products(vectors, pairs + to_whole) for pairs in (sides, sides[:, ::-1]))
            return (there + back) / 2

        cosines = {
            "names": [alike(self.words, "names")],
            "subject": [mentioned(self.words), mentioned(self.characters)],
            "numbers": [alike(self.numbers, "numbers")],
        }
        # Sparse cosines crowd near zero, where the first shared term says most.
        return {family: [np.sqrt(each) for each in values] for family, values in cosines.items()}

    @classmethod
    def from_state(cls, state: State) -> Lexical:
        """From a stored model."""
        return cls(**{name: HashedTfidf.from_state(tfidf) for name, tfidf in state.items()})
