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
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple, TypeAlias

import numpy as np

from twinbench.core.row_hash import text_hashes
from twinbench.methods.features.columns.equal_names import column_names
from twinbench.methods.features.columns.headers import header_words, is_placeholder
from twinbench.methods.features.minhash import jaccard, min_hashes
from twinbench.methods.features.values import ColumnValues, Kind

# Names that would suit a column of nearly any table.
_GENERIC_NAMES = re.compile(
    "code|count|dat[ae]?|(date)?time(stamp)?|index|key|label|name|number|rownames|total|type|value"
)
_LONG_NAME = 12
# What a match counts for by its name, and then by its values.
_GENERIC, _ORDINARY, _LONG, _RENAMED = 0.125, 1.0, 2.0, 1.0
_SAME_RANGE, _FEW_SHARED_WORDS, _MANY_SHARED_WORDS = 0.5, 0.75, 1.5
_FLAG_SHARE = 0.5
# What the matches must add up to.
_LEAST_EVIDENCE = 1.125
_TELLING_NAMES = 2.5  # for one header to be enough, whatever the values
_OTHER_CATEGORIES = 2.0  # more under a shorter header, for each column whose categories all differ
_FEW_AND_RENAMED = 2.0  # more where only one or two columns match, and not by name
_UNMATCHED = 3.5  # more for each column of the narrower table that has no match
_WIDER = 4.0  # and where the other table is wider by as many columns as match
_MOST_FOR_WIDER, _MOST_FOR_AN_EXTRACT = 6.0, 3.25  # the second, if all of the narrower's columns match
_WIDER_IF_RENAMED = 2.0  # for each further column
_MOST_SPLIT = 2  # with more, a row of one table isn't the same kind of thing as a row of the other
_FOR_EACH_RENAMED = 0.6  # at least, so that C1, C2, ... isn't taken for S1, S2, ...

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]{2})?")
_NUMBERS_READ = 200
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
        rows: The number of cells.
    """

    header: str
    name: str
    kind: Kind
    low: float
    high: float
    distinct: int
    signature: bytes
    rows: int

    @property
    def is_varied(self) -> bool:
        """Whether it has many values, and few of them repeat."""
        return self.distinct > _FEW_VALUES and 3 * self.distinct > self.rows


Schema: TypeAlias = Sequence[Column]


def schema_of(header: Sequence[str], columns: Sequence[ColumnValues]) -> Schema:
    """From a table's header and its columns' values."""
    sets = [set(column.values) - {""} for column in columns]
    owners = np.repeat(np.arange(len(sets)), list(map(len, sets)))
    signatures = min_hashes(text_hashes(value for each in sets for value in each), owners, len(sets))
    described = zip(header, column_names(header), columns, sets, signatures, strict=True)
    schema = []
    for cell, name, column, values, signature in described:
        low, high = _usual_range(column)
        schema.append(
            Column(cell, name, column.kind, low, high, len(values), signature.tobytes(), len(column.values))
        )
    return schema


def is_stackable(left: Schema, right: Schema, pairs: dict[int, int]) -> bool:
    """Whether the tables hold the same kind of record. `pairs` has each left column's match."""
    return margin(left, right, pairs) >= 1


def margin(left: Schema, right: Schema, pairs: dict[int, int], wider_by: int | None = None) -> float:
    """The evidence for stacking, as a multiple of what it takes. `wider_by` overrides the tables' widths."""
    wider_by = abs(len(left) - len(right)) if wider_by is None else wider_by
    matched = [(left[i], right[j]) for i, j in pairs.items()]
    evidence = sum(_evidence(one, other) for one, other in matched)
    renamed = sum(one.name != other.name for one, other in matched)
    unmatched = min(len(left), len(right)) - len(matched)
    if not (unmatched or wider_by or renamed):
        # A short header, such as `group, outcome`, is easily shared by tables on other subjects.
        doubts = (
            0
            if has_telling_names([column.header for column in left])
            else sum(starmap(_differ_in_categories, matched))
        )
        return evidence / (_LEAST_EVIDENCE + _OTHER_CATEGORIES * doubts)

    split = _split_columns(left, right) + _split_columns(right, left)
    if split > _MOST_SPLIT:
        return 0.0
    unmatched += split + sum(_conflict(one, other) for one, other in matched)
    most_for_wider = _MOST_FOR_WIDER if unmatched else _MOST_FOR_AN_EXTRACT
    needed = (
        _LEAST_EVIDENCE
        + _UNMATCHED * unmatched
        + min(_WIDER * wider_by / max(len(matched), 1), most_for_wider)
    )
    # An extract keeps its names. With other names, a few columns are easily found in a wide table.
    needed += _WIDER_IF_RENAMED * wider_by * renamed / max(len(matched), 1)
    if renamed and len(matched) <= 2:
        needed += _FEW_AND_RENAMED
    return evidence / max(needed, _FOR_EACH_RENAMED * renamed)


def hold_same_records(left: Schema, right: Schema, pairs: dict[int, int]) -> bool:
    """Whether two tables are versions of one, with some columns renamed, added or computed anew.

    Most of their varied columns then have the same values. The snapshots of a series share only their keys.
    """
    varied = [(left[i], right[j]) for i, j in pairs.items() if left[i].is_varied and right[j].is_varied]
    same = [
        one for one, other in varied if _shared_values(one, other) >= 0.8 * min(one.distinct, other.distinct)
    ]
    numbers = sum(column.kind == "number" for column in same)
    if len(same) == len(varied):
        return numbers >= 2
    return 3 * len(same) >= 2 * len(varied) and numbers >= 3


def has_telling_names(header: Sequence[str]) -> bool:
    """Whether this header alone makes two tables stackable. `time, value` doesn't."""
    return sum(map(_name_evidence, header)) >= _TELLING_NAMES


def may_match(one: Kind, other: Kind) -> bool:
    """Whether columns of these kinds could hold the same thing. Flags are written as numbers or as text."""
    return one == other or not {"empty", "flag"}.isdisjoint((one, other))


def share_text(one: Column, other: Column) -> bool:
    """Whether both are columns of text, and one has a fifth of the other's values."""
    return one.kind == other.kind == "text" and 5 * _shared_values(one, other) >= min(
        one.distinct, other.distinct
    )


def _shared_values(one: Column, other: Column) -> float:
    similarity = float(jaccard(*(np.frombuffer(each.signature, np.uint16) for each in (one, other))))
    return similarity * (one.distinct + other.distinct) / (1 + similarity)


def _usual_range(column: ColumnValues) -> tuple[float, float]:
    if column.kind != "number":
        return math.nan, math.nan
    values = column.values[:: 1 + len(column.values) // _NUMBERS_READ]
    numbers = sorted(map(float, filter(_NUMBER.fullmatch, values))) or [math.nan]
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
        numbers = one if one.kind == "number" else other
        is_telling = numbers.distinct > _FEW_VALUES or _name_evidence(one.header) < _ORDINARY
        return is_telling and not _shared_values(one, other)
    smaller, larger = sorted((one, other), key=lambda column: abs(column.high))
    is_apart = smaller.high < larger.low or larger.high < smaller.low
    return is_apart and smaller.distinct > _FEW_VALUES and abs(larger.high) > _OTHER_SCALE * abs(smaller.high)


def _differ_in_categories(one: Column, other: Column) -> bool:
    """A column with a single value may be what the tables were split by."""
    are_categories = all(
        each.kind == "text" and 1 < each.distinct <= _FEW_VALUES and each.rows >= 3 * each.distinct
        for each in (one, other)
    )
    return are_categories and not _shared_values(one, other)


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
