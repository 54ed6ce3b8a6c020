"""Whether two tables could be stacked, once their columns are matched.

Matching columns aren't enough: any two surveys have an age, a sex and some yes/no answers. So each match
counts by how much its name and its values say, and together they must outweigh the columns that are left.
The weights were chosen on R's datasets from AER to MASS, on SpiderMan's design part, and on slices of those
and of WikiSQL's tables.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import pairwise, starmap
from typing import NamedTuple, TypeAlias

import numpy as np

from twinbench.core.row_hash import text_hashes
from twinbench.methods.features.columns.equal_names import column_names
from twinbench.methods.features.columns.headers import header_words, is_placeholder, short_forms
from twinbench.methods.features.minhash import jaccard, min_hashes
from twinbench.methods.features.values import ColumnValues, Kind

# Names that would suit a column of nearly any table.
_GENERIC_NAMES = re.compile(
    "code|count|dat[ae]?|(date)?time(stamp)?|index|key|label|name|number|rownames|total|type|value"
)
# Names that tables on many subjects have, even if a lake happens to have only one with them.
_COMMON_NAMES = re.compile(
    "address|age|amount|area|category|city|class|comments?|condition|cost|count(r?y)|day|description|"
    "district|duration|educ(ation)?|email|ethnicity|event|experience|(first|last)name|freq(uency)?|gender|"
    "group|height|id|income|lat(itude)?|length|level|location|lon|long(itude)?|married|maritalstatus|month|"
    "notes|occupation|outcome|phone|place|population|position|price|quantity|race|rank|rate|rating|region|"
    "response|result|score|sex|size|state|status|subject|title|treatment|weight|week|years?|zip|"
    "[a-z]?[0-9]*"
)
_ID_WORDS = ("id", "key", "no", "number")
_LONG_NAME = 12
# What a match counts for by its name, and then by its values.
_GENERIC, _ORDINARY, _LONG, _RENAMED = 0.125, 1.0, 2.0, 1.0
_SAME_RANGE, _FEW_SHARED_WORDS, _MANY_SHARED_WORDS = 0.5, 0.75, 1.5
_FLAG_SHARE = 0.5
_RARE = 3.0  # more for a name that no other kind of table in the lake has; half if a column is unmatched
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
_SPARSE_STEPS = 3  # the median step between a column's sorted numbers, in smallest steps
_ROUNDED_COLUMNS = 3
_OTHER_SPREAD = 3
_OTHER_SCALE = 10  # numbers this many times as large, in a range apart, measure something else


class ColumnSummary(NamedTuple):
    """What stackability needs to know of a column.

    Attributes:
        name: The header as `column_names` gives it.
        low: The 5th percentile of its numbers, or NaN if it has none.
        high: Their 95th percentile.
        is_sparse: Whether it has few of the numbers in that range, as amounts do, and ages or years don't.
        distinct: The number of different values.
        signature: The bytes of their MinHash signature.
        rows: The number of cells.
    """

    header: str
    name: str
    kind: Kind
    low: float
    high: float
    is_sparse: bool
    distinct: int
    signature: bytes
    rows: int

    @property
    def is_varied(self) -> bool:
        """Whether it has many values, and few of them repeat."""
        return self.distinct > _FEW_VALUES and 3 * self.distinct > self.rows

    @property
    def is_mostly_distinct(self) -> bool:
        """Whether at most a tenth of its cells are repeats or empty."""
        return 10 * self.distinct >= 9 * self.rows


Schema: TypeAlias = Sequence[ColumnSummary]


def schema_of(header: Sequence[str], columns: Sequence[ColumnValues]) -> Schema:
    """Summarise each column of a table, from its header and its values."""
    sets = [set(column.values) - {""} for column in columns]
    owners = np.repeat(np.arange(len(sets)), list(map(len, sets)))
    signatures = min_hashes(text_hashes(value for each in sets for value in each), owners, len(sets))
    described = zip(header, column_names(header), columns, sets, signatures, strict=True)
    schema = []
    for cell, name, column, values, signature in described:
        numbers = _described_numbers(column)
        schema.append(
            ColumnSummary(
                cell, name, column.kind, *numbers, len(values), signature.tobytes(), len(column.values)
            )
        )
    return schema


def is_stackable(left: Schema, right: Schema, pairs: dict[int, int]) -> bool:
    """Whether the tables hold the same kind of record. `pairs` has each left column's match."""
    return margin(left, right, pairs) >= 1


def margin(
    left: Schema,
    right: Schema,
    pairs: dict[int, int],
    wider_by: int | None = None,
    rare_names: Container[str] = (),
) -> float:
    """The evidence for stacking, as a multiple of what it takes.

    Args:
        left: A table's columns.
        right: The other table's columns.
        pairs: Each left column's match.
        wider_by: Overrides the difference of the tables' widths.
        rare_names: The names that no other kind of table in the lake has.
    """
    wider_by = abs(len(left) - len(right)) if wider_by is None else wider_by
    matched = [(left[i], right[j]) for i, j in pairs.items()]
    evidence = sum(_evidence(one, other) for one, other in matched)
    renamed = sum(one.name != other.name for one, other in matched)
    unmatched = min(len(left), len(right)) - len(matched)
    if not (unmatched or wider_by or renamed):
        if has_telling_names([column.header for column in left]):
            return evidence / _LEAST_EVIDENCE
        # A short header, such as `group, outcome`, is easily shared by tables on other subjects.
        if all(starmap(_lie_apart, matched)):
            return 0.0
        return evidence / (_LEAST_EVIDENCE + _OTHER_CATEGORIES * sum(starmap(_differ_in_categories, matched)))
    if (unmatched or wider_by) and _list_other_things(left, right, pairs):
        return 0.0

    split = _split_columns(left, right) + _split_columns(right, left)
    if split > _MOST_SPLIT:
        return 0.0
    unmatched += split + sum(_conflict(one, other) for one, other in matched)
    rare = sum(one.name in rare_names and _tells_the_subject(one, other) for one, other in matched)
    evidence += rare * (_RARE / 2 if unmatched else _RARE)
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

    Other records hardly ever have the same amounts or measurements. The snapshots of a series do share their
    keys, so most such columns must agree, and not only the first.
    """
    varied = [(i, j) for i, j in pairs.items() if left[i].is_varied and right[j].is_varied]
    telling = [(i, j) for i, j in varied if left[i].kind == "text" or left[i].is_sparse or right[j].is_sparse]
    same = [(i, j) for i, j in telling if _share_most_values(left[i], right[j])]
    measured = [(left[i], right[j]) for i, j in same if i and j and left[i].kind == "number"]
    # Rounded numbers repeat, so other records have them too: it takes several such columns.
    is_exact = any(one.is_mostly_distinct and other.is_mostly_distinct for one, other in measured)
    return 2 * len(same) > len(telling) and (is_exact or len(measured) >= _ROUNDED_COLUMNS)


def has_telling_names(header: Sequence[str]) -> bool:
    """Whether this header alone makes two tables stackable. `time, value` doesn't."""
    return sum(map(_name_evidence, header)) >= _TELLING_NAMES


def may_match(one: Kind, other: Kind) -> bool:
    """Whether columns of these kinds could hold the same thing. Flags are written as numbers or as text."""
    return one == other or not {"empty", "flag"}.isdisjoint((one, other))


def share_text(one: ColumnSummary, other: ColumnSummary) -> bool:
    """Whether both are columns of text, and one has a fifth of the other's values."""
    return one.kind == other.kind == "text" and 5 * _shared_values(one, other) >= min(
        one.distinct, other.distinct
    )


def _share_most_values(one: ColumnSummary, other: ColumnSummary) -> bool:
    return 2 * _shared_values(one, other) > min(one.distinct, other.distinct)


def _shared_values(one: ColumnSummary, other: ColumnSummary) -> float:
    similarity = float(jaccard(*(np.frombuffer(each.signature, np.uint16) for each in (one, other))))
    return similarity * (one.distinct + other.distinct) / (1 + similarity)


def _described_numbers(column: ColumnValues) -> tuple[float, float, bool]:
    """A `ColumnSummary`'s `low`, `high` and `is_sparse`."""
    if column.kind != "number":
        return math.nan, math.nan, False
    values = column.values[:: 1 + len(column.values) // _NUMBERS_READ]
    numbers = sorted(map(float, filter(_NUMBER.fullmatch, values))) or [math.nan]
    outliers = len(numbers) // 20
    steps = sorted(higher - lower for lower, higher in pairwise(numbers) if higher > lower)
    is_sparse = len(steps) >= _FEW_VALUES and steps[len(steps) // 2] >= _SPARSE_STEPS * steps[0]
    return numbers[outliers], numbers[-1 - outliers], is_sparse


def _have_same_range(one: ColumnSummary, other: ColumnSummary) -> bool:
    span = max(one.high, other.high) - min(one.low, other.low)
    overlap = min(one.high, other.high) - max(one.low, other.low)
    return 2 * overlap >= span


def _evidence(one: ColumnSummary, other: ColumnSummary) -> float:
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
        return by_name + _SAME_RANGE * _have_same_range(one, other)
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
    return _LONG if len(name) >= _LONG_NAME and not _thing_identified(header) else _ORDINARY


def _tells_the_subject(one: ColumnSummary, other: ColumnSummary) -> bool:
    """Whether a match hints at the tables' subject. Flags and ids don't, since many tables have them."""
    return not (
        "flag" in (one.kind, other.kind)
        or _GENERIC_NAMES.fullmatch(one.name)
        or _COMMON_NAMES.fullmatch(one.name)
        or is_placeholder(one.header)
        or _thing_identified(one.header)
        or _conflict(one, other)
        or _differ_in_spread(one, other)
    )


def _list_other_things(left: Schema, right: Schema, pairs: dict[int, int]) -> bool:
    """Whether the tables' rows are different kinds of thing, however well their columns match.

    A table that starts with a `student_id` for each row lists students. One that starts with a `teacher_id`
    doesn't, and nor does one in which `student_id` repeats. A table of frequencies lists no single things.
    """
    own = (
        *(column for i, column in enumerate(left) if i not in pairs),
        *(right[j] for j in set(range(len(right))).difference(pairs.values())),
    )
    if any(column.name in ("freq", "frequency") and column.kind == "number" for column in own):
        return True
    first, second = _thing_listed(left), _thing_listed(right)
    if first and second:
        return first.isdisjoint(second.union(*map(short_forms, second))) and second.isdisjoint(
            first.union(*map(short_forms, first))
        )
    referring = (
        right[j] if first else left[i] for i, j in pairs.items() if (first and i == 0) or (second and j == 0)
    )
    return not all(column.is_mostly_distinct for column in referring)


def _thing_listed(schema: Schema) -> frozenset[str]:
    return _thing_identified(schema[0].header) if schema[0].distinct == schema[0].rows else frozenset()


@lru_cache(maxsize=2**16)
def _thing_identified(header: str) -> frozenset[str]:
    """The words before the last, if that is `id` or the like."""
    words = header_words(header)
    return frozenset(words[:-1] if words and words[-1] in _ID_WORDS else ())


def _differ_in_spread(one: ColumnSummary, other: ColumnSummary) -> bool:
    """Whether one column's numbers spread far wider than the other's, as monthly and daily returns do."""
    narrow, wide = sorted((one, other), key=lambda column: column.high - column.low)
    return narrow.distinct > _FEW_VALUES and wide.high - wide.low > _OTHER_SPREAD * (narrow.high - narrow.low)


def _lie_apart(one: ColumnSummary, other: ColumnSummary) -> bool:
    """Whether both have many numbers, and their usual ranges don't meet."""
    is_apart = one.high < other.low or other.high < one.low
    return is_apart and min(one.distinct, other.distinct) > _FEW_VALUES


def _conflict(one: ColumnSummary, other: ColumnSummary) -> bool:
    """Whether the values show that two matched columns hold different things after all."""
    if {one.kind, other.kind} in ({"number", "text"}, {"number", "date"}):
        numbers = one if one.kind == "number" else other
        is_telling = numbers.distinct > _FEW_VALUES or _name_evidence(one.header) < _ORDINARY
        return is_telling and not _shared_values(one, other)
    smaller, larger = sorted((one, other), key=lambda column: abs(column.high))
    is_apart = smaller.high < larger.low or larger.high < smaller.low
    return is_apart and smaller.distinct > _FEW_VALUES and abs(larger.high) > _OTHER_SCALE * abs(smaller.high)


def _differ_in_categories(one: ColumnSummary, other: ColumnSummary) -> bool:
    """Whether both have a few categories, and share none. A single one may be what tables were split by."""
    are_categories = all(
        each.kind == "text" and 1 < each.distinct <= _FEW_VALUES and each.rows >= 3 * each.distinct
        for each in (one, other)
    )
    return are_categories and not _shared_values(one, other)


def _split_columns(one: Schema, other: Schema) -> int:
    """Count the columns of `one` that `other` has several of, as doubles have two winners and singles one."""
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
