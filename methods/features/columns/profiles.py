"""A table's columns, read once into all that comparing them needs."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from twinbench.core.arrays import Floats, unit_rows
from twinbench.core.table import Table
from twinbench.methods.features.cells import checksum
from twinbench.methods.features.columns.contents import Contents, table_contents
from twinbench.methods.features.columns.headers import header_words, is_placeholder, singular
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.columns.names import NameWords
from twinbench.methods.features.columns.terms import TermVectors, idf

TERM_VIEWS = ("same_name", "same_placeholder", "name_words", "name_grams", "cells", "words", "grams", "codes")
VECTOR_VIEWS = ("name_vector", "value_vector", "column_vector", "shapes", "outlines", "characters")
VECTOR_VIEWS += ("lengths", "magnitudes", "kinds")
TRAITS = ("named", "filled", "flag", "number", "date", "text", "variety", "distinct_share", "length")

_SHAPE_BINS = 128
_GRAM_CHARACTERS = 400
_MOST_CATEGORIES = 8
_RUNS = re.compile(r"(.)\1+")
_WORD_RUNS = re.compile(r"[Aa]+(?: [Aa]+)*")
_YEARS = range(1500, 2100)
_LENGTH_CENTRES = np.linspace(0, 4.5, 16)  # natural logarithms
_MAGNITUDE_CENTRES = np.linspace(-8, 16, 97)  # of `_magnitudes`


@dataclass(frozen=True)
class TableProfile:
    """What is known of each column of one table. It depends on no other table.

    Attributes:
        names: The words of the headers.
        terms: A sparse vector for each of TERM_VIEWS.
        squared_lengths: Of those, (TERM_VIEWS, columns).
        vectors: For each of VECTOR_VIEWS, rows of unit length or of zeros, (columns, its own size).
        traits: From 0 to 1, (TRAITS, columns).
        number_means: The mean magnitude of each column's numbers.
        number_variances: The variance of those magnitudes. It is 0 where a column has no numbers.
    """

    names: NameWords
    terms: TermVectors
    squared_lengths: Floats
    vectors: tuple[Floats, ...]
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

        name_vectors, value_vectors = name_words.name_vectors(), _value_vectors(columns, rarities, lexicon)
        magnitudes = [_magnitudes(column.numbers) for column in columns]
        vectors = (
            name_vectors,
            value_vectors,
            unit_rows(name_vectors + value_vectors),
            *_form_vectors(columns),
            _smooth_histograms(magnitudes, _MAGNITUDE_CENTRES),
            unit_rows(np.array([_kind_vector(column) for column in columns], np.float32)),
        )
        traits = np.array([_traits(name, column) for name, column in zip(names, columns, strict=True)])
        means, variances = np.array([_normal_fit(each) for each in magnitudes], np.float32).T
        return cls(
            name_words, terms, terms.squared_lengths(), vectors, traits.T.astype(np.float32), means, variances
        )


def _name_terms(header: str, name: Sequence[str], lexicon: Lexicon) -> list[dict[str, float]]:
    """The views `same_name` to `name_grams`."""
    joined = "".join(name)
    placeholder = "" if name else header.strip().casefold()
    marked = f"<{joined}>" if name else ""
    return [
        {joined: 1} if name else {},
        {placeholder: 1} if placeholder else {},
        {singular(word): 0.25 + lexicon.rarity(word) for word in name},
        dict.fromkeys(chain(_grams(marked, 3), _grams(marked, 4)), 1),
    ]


def _value_terms(column: Contents, rarities: dict[str, float], lexicon: Lexicon) -> list[dict[str, float]]:
    """The views `cells` to `codes`. Flags have no terms: any two columns of yes and no share their values."""
    if column.kind == "flag":
        return [{}, {}, {}, {}]
    cells = {value: lexicon.rarity(value.replace(".", "")) for value in column.values}
    if column.kind != "text":
        return [cells, {}, {}, {}]
    words = {word: rarities[word] * (1 + math.log(count)) for word, count in Counter(column.words).items()}
    grams = dict.fromkeys(_grams(f" {' '.join(words)[:_GRAM_CHARACTERS]} ", 3), 1.0)
    # A few categories are often written as their initials, as N and S stand for north and south.
    initials = [value[0] for value in column.values] if len(column.values) <= _MOST_CATEGORIES else []
    return [cells, words, grams, dict.fromkeys(initials, 1)]


def _grams(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(len(text) - size + 1)]


def _value_vectors(columns: Sequence[Contents], rarities: dict[str, float], lexicon: Lexicon) -> Floats:
    """The mean vector of each column's words, weighted by their rarity in English and in this table."""
    counts = [Counter(word for word in column.words if not word.isdecimal()) for column in columns]
    holders = Counter(chain.from_iterable(counts))
    rows = {word: row for row, word in enumerate(holders)}
    weights = idf(np.array(list(holders.values())), len(columns)) * [rarities[word] for word in holders]
    vectors = lexicon.vectors(list(holders)) * weights[:, None].astype(np.float32)
    sums = [np.sqrt(list(words.values())) @ vectors[[rows[word] for word in words]] for words in counts]
    return unit_rows(np.array(sums, np.float32))


def _form_vectors(columns: Sequence[Contents]) -> list[Floats]:
    """The views `shapes` to `lengths`. "Ann Lee 42" has the shape "Aaa Aaa 99" and the outline "a 9"."""
    shapes = [column.shapes() for column in columns]
    joined = ["\n".join(each) for each in shapes]
    outlines = [_RUNS.sub(r"\1", _WORD_RUNS.sub("a", text)).splitlines() for text in joined]
    lengths = [np.log([len(shape) or 1 for shape in each]) for each in shapes]
    return [
        _hashed_shares(shapes),
        _hashed_shares(outlines),
        _hashed_shares([text.replace("\n", "") for text in joined]),
        _smooth_histograms(lengths, _LENGTH_CENTRES),
    ]


def _hashed_shares(columns: Sequence[Iterable[str]]) -> Floats:
    """The square roots of the terms' shares. Two such rows' product is the Bhattacharyya coefficient."""
    counts = np.zeros((len(columns), _SHAPE_BINS), np.float32)
    for position, terms in enumerate(columns):
        for term, count in Counter(terms).items():
            counts[position, checksum(term) % _SHAPE_BINS] += count
    return unit_rows(np.sqrt(counts))


def _magnitudes(numbers: Sequence[float]) -> Floats:
    """About the number of digits, with the number's sign, and smooth around zero."""
    return np.asarray(np.arcsinh(5 * np.array(numbers, float)) / math.log(10))


def _smooth_histograms(columns: Sequence[Floats], centres: Floats) -> Floats:
    """As `_hashed_shares`, for numbers. Each is spread over the bins around it."""
    step = centres[1] - centres[0]
    bins = np.clip(np.rint((np.concatenate(columns) - centres[0]) / step), 0, len(centres) - 1).astype(int)
    owners = np.arange(len(columns)).repeat([len(each) for each in columns])
    counts = np.bincount(owners * len(centres) + bins, minlength=len(columns) * len(centres))
    spread = np.exp(-0.5 * ((centres[:, None] - centres) / step) ** 2)
    return unit_rows(np.sqrt(counts.reshape(len(columns), -1) @ spread)).astype(np.float32)


def _normal_fit(magnitudes: Floats) -> tuple[float, float]:
    """The fewer numbers there are, the less sure their range is, so the variance is widened."""
    if not len(magnitudes):
        return 0, 0
    return float(magnitudes.mean()), float(magnitudes.var()) + 1e-5 + 0.05 / len(magnitudes) ** 3


def _kind_vector(column: Contents) -> list[float]:
    """Flag, text, date, number, and whether the numbers are fractions. Years are both dates and numbers."""
    is_number = column.kind == "number" and bool(column.numbers)
    fractions = is_number and not all(number.is_integer() for number in column.numbers)
    years = is_number and not fractions and all(int(number) in _YEARS for number in column.numbers)
    is_date = column.kind == "date" or years
    return [column.kind == "flag", column.kind == "text", is_date, is_number, 0.7 * fractions]


def _traits(name: Sequence[str], column: Contents) -> list[float]:
    """In the order of TRAITS."""
    mean_length = sum(map(len, column.examples)) / max(len(column.examples), 1)
    return [
        bool(name),
        column.kind != "empty",
        *(column.kind == kind for kind in ("flag", "number", "date", "text")),
        min(math.log1p(len(column.values)) / math.log(50), 1),
        column.distinct_share,
        min(math.log1p(mean_length) / math.log(80), 1),
    ]
