"""What `hybrid` takes from tables and pairs before any training data has a say, and so needs only once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.contracts import Context
from twinbench.core.table import Table
from twinbench.methods.encoders.contract import TextEncoder
from twinbench.methods.features.characters import Characters
from twinbench.methods.features.tfidf import Unit, count
from twinbench.methods.tables.hybrid.embeddings import embed, embed_tables, readings_with
from twinbench.methods.tables.hybrid.texts import word_views
from twinbench.methods.tables.outline import Outline
from twinbench.methods.tables.shared_cache import SharedCache
from twinbench.methods.tables.sketch.vocabulary import Vocabulary
from twinbench.methods.word_vectors.vectors import WordVectors
from twinbench.tasks.tables.contract import TablePair

NGRAMS: dict[Unit, tuple[int, int]] = {"word": (1, 1), "character": (4, 4)}
_BY_CHARACTER = ("caption", "header", "body", "subject", "whole")
MATCHED = ("caption", "header", "body")
_MOST_MATCHED_WORDS = 150
_MOST_REMEMBERED = 12_000  # of tables, and of pairs; a profile takes about 30 kB

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


@dataclass(frozen=True)
class HybridProfile:
    """What is read from one table, for comparing it with any other."""

    reading: bytes  # for its sketch
    counts: dict[tuple[str, Unit], tuple[Ints, Floats]]  # of each view's hashed words or n-grams
    embeddings: dict[str, Floats]
    words: dict[str, list[str]]  # of each view in MATCHED, distinct


class Memo(SharedCache[Any, Any]):
    """A shared cache that fills itself, and is emptied when it grows too large."""

    def through(self, keys: Sequence[Key], make: Callable[[list[Key]], list[Value]]) -> list[Value]:
        """The value of each key. Those that are missing are made in one batch."""
        values = [self.get(key) for key in keys]
        missing = list(dict.fromkeys(key for key, value in zip(keys, values, strict=True) if value is None))
        made = dict(zip(missing, make(missing), strict=True)) if missing else {}
        if len(self) + len(made) > _MOST_REMEMBERED:
            self.clear()
        self.update(made)
        return [made[key] if value is None else value for key, value in zip(keys, values, strict=True)]


class Profiler:
    """Makes profiles and word matches, and remembers them where the context allows."""

    def __init__(self, encoder: TextEncoder, vocabulary: Vocabulary, vectors: WordVectors) -> None:
        self.encoder, self.vocabulary, self.vectors = encoder, vocabulary, vectors
        self._profiles, self._matches = Memo(), Memo()

    def profiles(self, tables: Sequence[Table], context: Context) -> list[HybridProfile]:
        """One for each table."""
        memo = self._profiles if context.use_cache else Memo()
        return memo.through(tables, lambda missing: self._profile(missing, context))

    def matches(
        self, pairs: Sequence[TablePair], profiles: dict[Table, HybridProfile], context: Context
    ) -> Floats:
        """(pairs, MATCHED): the mean cosine of a word to its nearest in the other table, by rarity."""
        memo = self._matches if context.use_cache else Memo()
        return np.array(
            memo.through(pairs, lambda missing: self._match([(profiles[a], profiles[b]) for a, b in missing]))
        )

    def _profile(self, tables: list[Table], context: Context) -> list[HybridProfile]:
        outlines = list(map(Outline.of, tables))
        embeddings = embed_tables(tables, outlines, self.encoder, context)
        grids = [outline.grid_text for outline in outlines]
        embeddings["grid"] = embed(grids, self.encoder, context)
        views = list(map(word_views, tables, outlines))
        counted: dict[Unit, Sequence[str]] = {"word": list(views[0]), "character": _BY_CHARACTER}
        counts = {
            (name, unit): _counts([view[name] for view in views], unit)
            for unit, names in counted.items()
            for name in names
        }
        return [
            HybridProfile(
                reading,
                {key: rows[row] for key, rows in counts.items()},
                {name: vectors[row] for name, vectors in embeddings.items()},
                {
                    name: list(dict.fromkeys(views[row][name].split()))[:_MOST_MATCHED_WORDS]
                    for name in MATCHED
                },
            )
            for row, reading in enumerate(readings_with(tables, embeddings, self.vocabulary))
        ]

    def _match(self, pairs: list[tuple[HybridProfile, HybridProfile]]) -> list[list[float]]:
        rows: dict[str, int] = {"": 0}
        numbered = [
            [
                [[rows.setdefault(word, len(rows)) for word in side.words[name]] for side in pair]
                for name in MATCHED
            ]
            for pair in pairs
        ]
        directions, text = unit_rows(self.vectors.lookup(list(rows))), Characters(list(rows))
        rarities = self.vocabulary.rarities[self.vocabulary.rows(text.hashes(text.starts, text.ends))]

        def match(left: list[int], right: list[int]) -> float:
            if not (left and right):
                return 0.0
            cosines = directions[left] @ directions[right].T
            there = cosines.max(axis=1) @ rarities[left] / rarities[left].sum()
            back = cosines.max(axis=0) @ rarities[right] / rarities[right].sum()
            return float(there + back) / 2

        return [[match(*sides) for sides in views] for views in numbered]


def _counts(texts: list[str], unit: Unit) -> list[tuple[Ints, Floats]]:
    matrix = count(texts, unit, NGRAMS[unit])
    return [(matrix.indices[start:end], matrix.data[start:end]) for start, end in pairwise(matrix.indptr)]
