"""Which of the columns that contain some values is the one that they refer to.

Small whole numbers are contained in almost any column, so containment alone says little.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import takewhile, zip_longest
from typing import NamedTuple

from twinbench.datasets.readers.files import EXTENSIONS
from twinbench.methods.features.columns.headers import header_words, singular

_KEY_WORDS = frozenset(["id", "key", "code", "no", "nr", "num", "number", "fk", "pk", "ref"])
_EXTENSION = re.compile("|".join(rf"{re.escape(each)}(?=#|$)" for each in EXTENSIONS), re.IGNORECASE)


class Column(NamedTuple):
    """What is known of a column beside its values. `table` is its table's name in the lake, or its path."""

    table: str
    name: str
    position: int
    distinct: int
    filled: int


class Evidence(NamedTuple):
    """The signs that a candidate is the key which a column refers to. Each is from 0 to 1."""

    uniqueness: float  # of the candidate's values
    like_names: float  # of the two columns, where the candidate's may be completed by its table's
    names_its_table: float  # the column's name is like that of the candidate's table
    is_first: float  # keys mostly lead their table
    coverage: float  # the share of the candidate's values that the column uses, if it is a key
    nearness: float  # of the two tables' paths
    other_table: float


# Set on the design part of SpiderMan.
WEIGHTS = Evidence(
    uniqueness=0.14,
    like_names=0.22,
    names_its_table=0.14,
    is_first=0.08,
    coverage=0.12,
    nearness=0.23,
    other_table=0.07,
)
# Other exports of the column's own table have its name, its place and its values, but are no keys.
_PENALTY_FOR_REPEATS = 0.7


def join_score(column: Column, candidate: Column, containment: float) -> float:
    """Score a candidate from 0 up to the containment, the share of the column's values that it holds."""
    found = evidence(column, candidate, containment)
    total = sum(weight * each for weight, each in zip(WEIGHTS, found, strict=True))
    # Part of a composite key repeats its values too, so two rows for each value go unpunished.
    repeats = max(1 - 2 * candidate.distinct / candidate.filled, 0)
    return containment * total * (1 - _PENALTY_FOR_REPEATS * repeats)


def evidence(column: Column, candidate: Column, containment: float) -> Evidence:
    """What `join_score` weighs."""
    table = table_title(candidate.table)
    names_its_table = _likeness(_trigrams(column.name, _KEY_WORDS), _trigrams(table))
    uniqueness = (candidate.distinct / candidate.filled) ** 4
    return Evidence(
        uniqueness=uniqueness,
        like_names=max(
            name_likeness(column.name, candidate.name),
            name_likeness(column.name, f"{table} {candidate.name}"),
            # A key that is only called "id" is known by its table's name.
            0 if _trigrams(candidate.name, _KEY_WORDS) else names_its_table * uniqueness,
        ),
        names_its_table=names_its_table,
        is_first=float(candidate.position == 0),
        coverage=uniqueness * min(containment * column.distinct / candidate.distinct, 1),
        nearness=_nearness(column.table, candidate.table),
        other_table=float(column.table != candidate.table),
    )


def name_likeness(first: str, second: str) -> float:
    """How alike two names are, from 0 to 1, by their shared trigrams. Case and plurals don't count."""
    return _likeness(_trigrams(first), _trigrams(second))


def table_title(name: str) -> str:
    """The last part of a table's name: `orders` for `shop/orders.csv` or `shop.db#orders`."""
    return _name_parts(name)[-1]


@lru_cache(2**16)
def _trigrams(name: str, ignored: frozenset[str] = frozenset()) -> frozenset[str]:
    text = "".join(singular(word) for word in header_words(name) if word not in ignored)
    padded = f" {text} "
    return frozenset(padded[start : start + 3] for start in range(len(text)))


def _likeness(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0.0


def _nearness(first: str, second: str) -> float:
    """The share of their folders, database or schema that two tables' names have in common."""
    places = list(zip_longest(_name_parts(first)[:-1], _name_parts(second)[:-1]))
    shared = list(takewhile(lambda pair: pair[0] == pair[1], places))
    return len(shared) / len(places) if places else 1.0


@lru_cache(2**16)
def _name_parts(name: str) -> list[str]:
    return re.split(r"[/#]|__|\.(?=\D)", _EXTENSION.sub("", name))
