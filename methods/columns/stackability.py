"""Whether two tables could be stacked, once their columns are matched.

Matching columns aren't enough: any two surveys have an age, a sex and some yes/no answers. So each match
counts by how much its name and its values say, and together they must outweigh the columns that are left.
The weights were chosen on slices of WikiSQL's tables, and on R's datasets from AER to MASS.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from twinbench.core.row_hash import text_hashes
from twinbench.methods.features.columns.equal_names import column_names
from twinbench.methods.features.columns.headers import header_words, is_placeholder
from twinbench.methods.features.minhash import jaccard, min_hashes
from twinbench.methods.features.values import ColumnValues, Kind

# Names that would suit a column of nearly any table.
_GENERIC_NAMES = re.compile(
    "code|count|dat[ae]?|(date)?time(stamp)?|index|key|label|name|number|total|type|value"
)
_LONG_NAME = 12
# What a match counts for by its name, and then by its values.
_GENERIC, _ORDINARY, _LONG, _RENAMED = 0.125, 1.0, 2.0, 1.0
_SAME_RANGE, _FEW_SHARED_WORDS, _MANY_SHARED_WORDS = 0.5, 0.75, 1.5
_FLAG_SHARE = 0.5
# What the matches must add up to: at least, for each column of the narrower table that has none, and for
# each column by which the other is wider, up to a limit.
_LEAST_EVIDENCE, _UNMATCHED, _WIDER, _MOST_FOR_WIDER = 1.125, 4.0, 2.0, 7.0
_FEW_VALUES = 8
_OTHER_SCALE = 10  # numbers this many times as large, in a range apart, measure something else


class Column(NamedTuple):
    """What stackability needs to know of a column.

    Attributes:
        name: From `column_names`.
        low: Of numbers, the 5th percentile. Otherwise NaN.
        high: Their 95th.
        distinct: The number of different values.
        signature: The bytes of their MinHash signature.
    """

    header: str
    name: str
    kind: Kind
    low: float
    high: float
    distinct: int
    signature: bytes


Schema: TypeAlias = Sequence[Column]


def schema_of(header: Sequence[str], columns: Sequence[ColumnValues]) -> Schema:
    """From a table's header and its columns' values."""
    sets = [set(column.values) - {""} for column in columns]
    owners = np.repeat(np.arange(len(sets)), list(map(len, sets)))
    signatures = min_hashes(text_hashes(value for each in sets for value in each), owners, len(sets))
    described = zip(header, column_names(header), columns, sets, signatures, strict=True)
    return tuple(
        Column(cell, name, column.kind, *_usual_range(column), len(values), signature.tobytes())
        for cell, name, column, values, signature in described
    )


def is_stackable(left: Schema, right: Schema, pairs: dict[int, int]) -> bool:
    """Whether the tables hold the same kind of record. `pairs` has each left column's match."""
    return margin(left, right, pairs) >= 1


def margin(left: Schema, right: Schema, pairs: dict[int, int], wider_by: int | None = None) -> float:
    """The evidence for stacking, as a multiple of what it takes. `wider_by` overrides the tables' widths."""
    narrower = min(len(left), len(right))
    wider_by = abs(len(left) - len(right)) if wider_by is None else wider_by
    matched = [(left[i], right[j]) for i, j in pairs.items()]
    renamed = sum(one.name != other.name for one, other in matched)
    unmatched = narrower - len(matched)
    if unmatched or wider_by or renamed:
        unmatched += sum(_conflict(one, other) for one, other in matched)
        unmatched += _split_columns(left, right) + _split_columns(right, left)
    needed = _UNMATCHED * unmatched + min(_WIDER * wider_by, _MOST_FOR_WIDER)
    # An extract keeps its names. With other names, a few columns are easily found in a wide table.
    needed += _WIDER * wider_by * renamed / max(len(matched), 1)
    return sum(_evidence(one, other) for one, other in matched) / max(needed, _LEAST_EVIDENCE)


def has_telling_names(header: Sequence[str]) -> bool:
    """Whether this header alone makes two tables stackable. `time, value` doesn't."""
    return sum(map(_name_evidence, header)) >= _LEAST_EVIDENCE


def may_match(one: Column, other: Column) -> bool:
    """Whether the columns' kinds allow it. Flags are written as numbers or as text."""
    return one.kind == other.kind or not {"empty", "flag"}.isdisjoint((one.kind, other.kind))


def share_text(one: Column, other: Column) -> bool:
    """Whether both are columns of text, and one has a fifth of the other's values."""
    if one.kind != "text" or other.kind != "text":
        return False
    similarity = float(jaccard(*(np.frombuffer(each.signature, np.uint16) for each in (one, other))))
    shared = similarity * (one.distinct + other.distinct) / (1 + similarity)
    return 5 * shared >= min(one.distinct, other.distinct)


def _usual_range(column: ColumnValues) -> tuple[float, float]:
    numbers = []
    for value in column.values if column.kind == "number" else ():
        with suppress(ValueError):
            numbers.append(float(value))
    numbers = sorted(filter(math.isfinite, numbers)) or [math.nan]
    outliers = len(numbers) // 20
    return numbers[outliers], numbers[-1 - outliers]


def _evidence(one: Column, other: Column) -> float:
    by_name = _name_evidence(one.header)
    if one.name != other.name:
        by_name = min(max(by_name, _name_evidence(other.header), _RENAMED / 2), _RENAMED)
    if "flag" in (one.kind, other.kind):
        return _FLAG_SHARE * by_name
    if one.kind != other.kind or one.kind == "empty":
        return by_name
    if one.kind == "date":
        return by_name + _SAME_RANGE
    if one.kind == "number":
        span = max(one.high, other.high) - min(one.low, other.low)
        overlap = min(one.high, other.high) - max(one.low, other.low)
        return by_name + _SAME_RANGE * (2 * overlap >= span)
    if not share_text(one, other):
        return by_name
    return by_name + (
        _MANY_SHARED_WORDS if max(one.distinct, other.distinct) > _FEW_VALUES else _FEW_SHARED_WORDS
    )


@lru_cache(maxsize=2**16)
def _name_evidence(header: str) -> float:
    if is_placeholder(header):
        return 0.0
    name = column_names([header])[0]
    if _GENERIC_NAMES.fullmatch(name) or (len(name) <= 2 and name.isascii()):
        return _GENERIC
    return _LONG if len(name) >= _LONG_NAME else _ORDINARY


def _conflict(one: Column, other: Column) -> bool:
    """Whether the values show that two matched columns hold different things after all."""
    if {one.kind, other.kind} in ({"number", "text"}, {"number", "date"}):
        return min(one.distinct, other.distinct) > _FEW_VALUES or _name_evidence(one.header) < _ORDINARY
    smaller, larger = sorted((one, other), key=lambda column: abs(column.high))
    is_apart = smaller.high < larger.low or larger.high < smaller.low
    return is_apart and smaller.distinct > _FEW_VALUES and abs(larger.high) > _OTHER_SCALE * abs(smaller.high)


def _split_columns(one: Schema, other: Schema) -> int:
    """The columns of `one` that `other` has several of, as doubles have two winners and singles one."""
    names = {column.name for column in one}
    others = [_words(column.header) for column in other if column.name not in names]
    if len(others) < 2:
        return 0
    other_names = {column.name for column in other}
    uses = Counter(word for words in others for word in words)
    own = (_words(column.header) for column in one if column.name not in other_names)
    return sum(
        bool(words) and min(map(uses.__getitem__, words)) > 1 and sum(words < each for each in others) > 1
        for words in own
    )


@lru_cache(maxsize=2**16)
def _words(header: str) -> frozenset[str]:
    return frozenset() if is_placeholder(header) else frozenset(header_words(header))
