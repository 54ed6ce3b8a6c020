"""A table's columns, read once into all that comparing them needs."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from twinbench.core.arrays import Floats, unit_rows
from twinbench.core.table import Table
from twinbench.methods.features.cells import checksum
from twinbench.methods.features.columns.contents import Contents, table_contents
from twinbench.methods.features.columns.headers import header_words, is_placeholder, singular
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.columns.names import NameClashes, NameWords
from twinbench.methods.features.columns.terms import TermVectors, idf

TERM_VIEWS = ("same_name", "same_placeholder", "name_words", "name_grams", "cells", "words", "grams", "codes")
TRAITS = ("named", "filled", "flag", "number", "date", "text")

_SHAPE_BINS = 128
_GRAM_CHARACTERS = 400
_MOST_CATEGORIES = 8
_RUNS = re.compile(r"(.)\1+")
_WORD_RUNS = re.compile(r"[Aa]+(?: [Aa]+)*")
_YEARS = range(1500, 2100)
_LENGTH_CENTRES = np.linspace(0, 4.5, 16)  # natural logarithms
_COUNT_CENTRES = np.linspace(0, 4.5, 10)  # the same
_MAGNITUDE_CENTRES = np.linspace(-8, 16, 97)  # of `_magnitudes`


@dataclass(frozen=True)
class TableProfile:
    """What is known of each column of one table. It depends on no other table.

    Attributes:
        names: The words of the headers.
        clashes: What may set each header apart from a similar one.
        terms: A sparse vector for each of TERM_VIEWS.
        squared_lengths: Of those, (TERM_VIEWS, columns).
        vectors: By view, rows of unit length or of zeros, (columns, the view's own size).
        traits: 0 or 1, (TRAITS, columns).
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
        magnitudes = [_magnitudes(column.numbers) for column in columns]
        vectors = {
            "name_vector": name_vectors,
            "value_topic": topics,
            "value_type": types,
            "column_vector": unit_rows(name_vectors + topics),
            **_form_vectors(columns),
            "magnitudes": _smooth_histograms(magnitudes, _MAGNITUDE_CENTRES),
            "kinds": unit_rows(np.array([_kind_vector(column) for column in columns], np.float32)),
        }
        traits = np.array([_traits(name, column) for name, column in zip(names, columns, strict=True)])
        means, variances = np.array([_normal_fit(each) for each in magnitudes], np.float32).T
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


def _value_vectors(
    columns: Sequence[Contents], rarities: dict[str, float], lexicon: Lexicon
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


def _form_vectors(columns: Sequence[Contents]) -> dict[str, Floats]:
    """How values look. "Ann Lee 42" has the shape "Aaa Aaa 99" and the outline "a 9"."""
    shapes = [column.shapes() for column in columns]
    joined = ["\n".join(each) for each in shapes]
    outlines = [_RUNS.sub(r"\1", _WORD_RUNS.sub("a", text)).splitlines() for text in joined]
    lengths = [np.log([len(shape) or 1 for shape in each]) for each in shapes]
    variety = [np.log([len(column.values)] if column.values else []) for column in columns]
    repetition = [-np.log([column.distinct_share] if column.values else []) for column in columns]
    return {
        "shapes": _hashed_shares(shapes),
        "outlines": _hashed_shares(outlines),
        "characters": _hashed_shares([text.replace("\n", "") for text in joined]),
        "lengths": _smooth_histograms(lengths, _LENGTH_CENTRES),
        "variety": _smooth_histograms(variety, _COUNT_CENTRES),
        "repetition": _smooth_histograms(repetition, _COUNT_CENTRES),
    }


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
    kinds = (column.kind == kind for kind in ("flag", "number", "date", "text"))
    return [bool(name), column.kind != "empty", *kinds]
