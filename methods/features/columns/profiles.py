"""A table's columns, read once into all that comparing them needs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from twinbench.core.arrays import Floats, unit_rows
from twinbench.core.table import Table
from twinbench.methods.features.columns.contents import ColumnContents, table_contents
from twinbench.methods.features.columns.forms import form_vectors, number_range
from twinbench.methods.features.columns.headers import header_words, is_placeholder, singular
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.columns.names import NameClashes, NameWords
from twinbench.methods.features.columns.terms import TermVectors, idf
from twinbench.methods.features.tokens import character_ngrams

TERM_VIEWS = ("same_name", "same_placeholder", "name_words", "name_grams", "cells", "words", "grams", "codes")
TRAITS = ("named", "filled", "flag", "number", "date", "text")

_GRAM_CHARACTERS = 400
_MOST_CATEGORIES = 8


@dataclass(frozen=True)
class TableProfile:
    """What is known of each column of one table. It depends on no other table.

    Attributes:
        names: The words of the headers.
        clashes: What may set each header apart from a similar one.
        terms: A sparse vector for each of TERM_VIEWS.
        squared_lengths: The squared length of each of those vectors, (TERM_VIEWS, columns).
        vectors: By view, rows of unit length or of zeros, (columns, the view's own size).
        traits: Whether each column has each trait, as 0 or 1, (TRAITS, columns).
        number_means: The mean magnitude of each column's numbers.
        number_variances: The variance of those magnitudes. It is 0 where a column has no numbers.
    """

    names: NameWords
    clashes: NameClashes
    terms: TermVectors
    squared_lengths: Floats
    vectors: Mapping[str, Floats]
    traits: Floats
    number_means: Floats
    number_variances: Floats

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.terms.shape[1]

    @classmethod
    def of(cls, table: Table, lexicon: Lexicon) -> TableProfile:
        """Read a table. It may lack headers or rows, and its caption is not used."""
        columns = table_contents(table)
        names = [[] if is_placeholder(header) else header_words(header) for header in table.header]
        name_words = NameWords.of(names, lexicon)
        rarities = {word: lexicon.rarity(word) for word in set(chain(*(each.words for each in columns)))}

        by_column = [
            _name_terms(header, name, lexicon) + _value_terms(column, rarities, lexicon)
            for header, name, column in zip(table.header, names, columns, strict=True)
        ]
        terms = TermVectors.of(list(zip(*by_column, strict=True))).weighted_by_idf()

        name_vectors = name_words.name_vectors()
        topics, types = _value_vectors(columns, rarities, lexicon)
        vectors = {
            "name_vector": name_vectors,
            "value_topic": topics,
            "value_type": types,
            "column_vector": unit_rows(name_vectors + topics),
            **form_vectors(columns),
        }
        traits = np.array([_traits(name, column) for name, column in zip(names, columns, strict=True)])
        means, variances = np.array([number_range(column) for column in columns], np.float32).T
        return cls(
            names=name_words,
            clashes=NameClashes.of(names, lexicon),
            terms=terms,
            squared_lengths=terms.squared_lengths(),
            vectors=vectors,
            traits=traits.T.astype(np.float32),
            number_means=means,
            number_variances=variances,
        )

    def with_vectors(self, **vectors: Floats) -> TableProfile:
        """The profile with more views, such as an encoder's."""
        return replace(self, vectors={**self.vectors, **vectors})


def _name_terms(header: str, name: Sequence[str], lexicon: Lexicon) -> list[dict[str, float]]:
    """A column's terms in the views `same_name` to `name_grams`."""
    joined = "".join(name)
    placeholder = "" if name else header.strip().casefold()
    marked = f"<{joined}>" if name else ""
    return [
        {joined: 1} if name else {},
        {placeholder: 1} if placeholder else {},
        {singular(word): lexicon.weight_in_name(word) for word in name},
        dict.fromkeys(chain(character_ngrams(marked, 3), character_ngrams(marked, 4)), 1),
    ]


def _value_terms(
    column: ColumnContents, rarities: dict[str, float], lexicon: Lexicon
) -> list[dict[str, float]]:
    """A column's terms in the views `cells` to `codes`. Flags have none, since all flags are alike."""
    if column.kind == "flag":
        return [{}, {}, {}, {}]
    cells = {value: lexicon.rarity(value.replace(".", "")) for value in column.values}
    if column.kind != "text":
        return [cells, {}, {}, {}]
    words = {word: rarities[word] * (1 + math.log(count)) for word, count in Counter(column.words).items()}
    grams = dict.fromkeys(character_ngrams(f" {' '.join(words)[:_GRAM_CHARACTERS]} ", 3), 1.0)
    # A few categories are often written as their initials, as N and S stand for north and south.
    initials = [value[0] for value in column.values] if len(column.values) <= _MOST_CATEGORIES else []
    return [cells, words, grams, dict.fromkeys(initials, 1)]


def _value_vectors(
    columns: Sequence[ColumnContents], rarities: dict[str, float], lexicon: Lexicon
) -> tuple[Floats, Floats]:
    """Two means of the vectors of each column's words.

    The topic leans on words that are rare in English and in this table. The type counts every word alike, so
    that it shows what the values have in common, such as "street" or "university".
    """
    counts = [Counter(word for word in column.words if not word.isdecimal()) for column in columns]
    holders = Counter(chain.from_iterable(counts))
    rows = {word: row for row, word in enumerate(holders)}
    vectors = lexicon.vectors(list(holders))
    weights = idf(np.array(list(holders.values())), len(columns)) * [rarities[word] for word in holders]

    topics, types = np.zeros((2, len(columns), vectors.shape[1]), np.float32)
    for position, words in enumerate(counts):
        own, times = [rows[word] for word in words], np.array(list(words.values()))
        topics[position], types[position] = np.array([np.sqrt(times) * weights[own], times]) @ vectors[own]
    return unit_rows(topics), unit_rows(types)


def _traits(name: Sequence[str], column: ColumnContents) -> list[float]:
    """Whether the column has each of TRAITS."""
    kinds = (column.kind == kind for kind in ("flag", "number", "date", "text"))
    return [bool(name), column.kind != "empty", *kinds]
