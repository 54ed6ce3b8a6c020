"""Finding tables by the words of their names. A path is often all the title that a table has.

Retrievers see content alone, so the index searches names itself, and adds that to a retriever's scores.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.datasets.readers.files import EXTENSIONS
from twinbench.datasets.sources.contract import container_extensions
from twinbench.methods.features.english import stems, without_stop_words
from twinbench.methods.features.hashes import word_counts
from twinbench.methods.features.tokens import plain_words, split_camel_case, without_accents
from twinbench.methods.indexes.bm25 import idf
from twinbench.methods.indexes.documents import pack, unpack_in_batches
from twinbench.methods.indexes.inverted import InvertedIndex
from twinbench.tasks.search.contract import Previous


def words_of(text: str) -> list[str]:
    """A text's words, without case and Latin accents. `orderItems` gives both its words and the whole."""
    words, split = plain_words(text), split_camel_case(text)
    return list(map(without_accents, words if split == text else [*words, *plain_words(split)]))


def name_stems(name: str) -> list[str]:
    """The stems in a table's name, without the extensions of its files."""
    return stems(words_of(_extensions().sub("", name)))


@cache
def _extensions() -> re.Pattern[str]:
    known = "|".join(map(re.escape, EXTENSIONS + container_extensions()))
    return re.compile(f"(?:{known})(?=#|$)", re.IGNORECASE)


def query_stems(text: str) -> list[str]:
    """The stems of the words that say what a text is about."""
    return stems(without_stop_words(words_of(text)))


class NameIndex:
    """A document for each distinct table, with the words of all its names."""

    def __init__(self, folder: Path) -> None:
        self._index = InvertedIndex(folder)

    @staticmethod
    def write(folder: Path, names: Iterable[Sequence[str]], previous: Previous | None) -> None:
        """Index each table's names, by position. With `previous`, give only the tables that it lacks."""
        terms = (_terms(each) for each in names)
        documents = (pack(each, np.ones(len(each))) for each in terms)
        InvertedIndex.write(folder, unpack_in_batches(documents), previous)

    def query(self, text: str) -> NameQuery:
        """A text, ready to be compared with names."""
        return NameQuery(self._index, text)


class NameQuery:
    """A name's score is the share of the text's words that it has, where a rarer word weighs more."""

    def __init__(self, index: InvertedIndex, text: str) -> None:
        self._index = index
        self._terms, _ = word_counts(query_stems(text))
        self._frequencies = index.frequencies(self._terms)
        weights = idf(self._frequencies, index.documents)
        self._weights = weights / (weights.sum() or 1)

    def shares(self) -> Floats | None:
        """For each table, the share that its names have together. None if no name has any of the words."""
        return self._index.products(self._terms, self._weights) if self._frequencies.any() else None

    def share_of(self, name: str) -> float:
        """The share of the text's words that one name has."""
        return float(self._weights[np.isin(self._terms, _terms([name]))].sum())


def _terms(names: Sequence[str]) -> Ints:
    return word_counts([stem for name in names for stem in name_stems(name)])[0]
