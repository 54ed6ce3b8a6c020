"""Columns whose tables write numbers or dates in ways that contradict each other, and one way for them all.

Side by side, nothing would tell one table's `1,234` or `01/02/2024` from another's. A table's ways are judged
from all its rows, since a single cell such as `13/01/2024` may be all that tells.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import pyarrow.compute as pc

from twinbench.core.problems import quoted
from twinbench.datasets.sampling.batches import text_array
from twinbench.methods.features.values import Kind, Notation, read_columns
from twinbench.methods.features.values.dates import read_date
from twinbench.methods.features.values.numbers import Number, read_number
from twinbench.serving.relations.grids import Grid
from twinbench.serving.stacking.buffer import Chunk, RowBuffer

# The way in which a cell is written. With the last three, it can be read in two ways.
Way: TypeAlias = Literal["point", "comma", "month first", "day first", "1.234", "1,234", "either first"]

_MARKS: tuple[Way, ...] = ("point", "comma")
_ORDERS: tuple[Way, ...] = ("month first", "day first")
_UNCHANGED = "They are written as they are."
_MAY_DIFFER = r",\d|/\d\d?/\d\d|-\d\d?-\d{4}|\.\d{3}\.\d{3}"
_MARKED_NUMBER = r"^[^\pL]*\d[.,]\d(?:[^\pL]|[eE])*$"
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)['’\s](?=\d)")
_DAY_AND_MONTH = re.compile(r"^\d\d?(?:/\d\d?/|-\d\d?-)(?:\d{4}|\d\d)\b")
_LONGEST_DAY = len("13/01/2024 ")


class _ColumnNotation(NamedTuple):
    """How one table writes one column.

    Attributes:
        ways: The ways in which its cells are written, or are taken to be.
        has_both_marks: Whether its cells, or failing those its table's, show a decimal comma and a point.
    """

    kind: Kind
    notation: Notation
    ways: frozenset[Way] = frozenset()
    has_both_marks: bool = False


class Notations:
    """How each table writes each column of the output. Tables are known by their order, from 0."""

    def __init__(self, rows: RowBuffer) -> None:
        self._rows = rows
        self._columns: list[dict[int, _ColumnNotation]] = []  # by table, then by the output's column
        self._delimiters: list[str] = []
        self._shown: defaultdict[int, dict[Way, str]] = defaultdict(dict)  # the first table with each way

    def see(self, sample: Grid, targets: Sequence[int | None]) -> None:
        """Look at the next table. `targets` are the output's columns for those of its grid."""
        read = zip(targets, sample.read, strict=True)
        self._columns.append(
            {at: _ColumnNotation(each.kind, each.notation) for at, each in read if at is not None}
        )
        self._delimiters.append(sample.table.delimiter)

    def judge(self) -> None:
        """Go through all rows, once all tables are seen."""
        # Most stacks have no cell that could be read in two ways.
        columns = (texts for chunk in self._rows for texts in self._numbers_and_dates(chunk).values())
        if not any(map(_may_differ, columns)):
            return
        for table, label in enumerate(self._rows.labels):
            self._judge_table(table)
            for target, column in self._columns[table].items():
                for way in column.ways:
                    self._shown[target].setdefault(way, label)

    def of(self, table: int, target: int) -> Notation:
        """The notation of a table in one of the output's columns."""
        return self._columns[table][target].notation

    @cached_property
    def _with_points(self) -> list[int]:
        """The columns that get decimal points. All with commas do if one must, since a file has one mark."""
        return self._showing("comma") if self._showing(*_MARKS) else []

    @cached_property
    def _with_iso_dates(self) -> list[int]:
        return self._showing(*_ORDERS)

    def misleading_columns(self, verbatim: bool) -> set[int]:
        """The columns in which a `1.234` that stays as it is may stand for over a thousand."""
        rewritten = [] if verbatim else self._with_points
        return {*self._showing("comma")}.difference(rewritten).union(self._showing("1.234"))

    def rewritten(self, chunk: Chunk) -> Chunk:
        """The chunk with decimal points and ISO dates in the columns whose tables contradict each other."""
        columns = dict(chunk.columns)
        for target in {*self._with_points, *self._with_iso_dates} & self._numbers_and_dates(chunk).keys():
            column = self._columns[chunk.table][target]
            texts = columns[target].texts.to_pylist()
            if target in self._with_points:
                texts = [_with_decimal_point(text, column) for text in texts]
            if target in self._with_iso_dates:
                texts = [_with_iso_date(text, column.notation.day_first) for text in texts]
            columns[target] = columns[target]._replace(texts=text_array(texts))
        return chunk._replace(columns=columns)

    def notes(self, names: Sequence[str], verbatim: bool) -> Iterator[str]:
        """A sentence for each conflict. `names` are those of the output's columns."""
        if mixed := self._showing(*_MARKS):
            shown = self._shown[mixed[0]]
            columns = ", ".join(quoted(names[target]) for target in self._with_points)
            outcome = f"The numbers of {columns} now have a point, and no thousands separators."
            yield (
                f"{quoted(names[mixed[0]])} has numbers with a decimal comma from {shown['comma']}, and with "
                f"a point from {shown['point']}. {_UNCHANGED if verbatim else outcome}"
            )
        for target in self._with_points:
            if label := self._shown[target].get("1,234") or self._shown[target].get("1.234"):
                yield (
                    f"{label} has both decimal marks, so numbers such as 1,234 and 1.234 in "
                    f"{quoted(names[target])} can be read in two ways. Those stay as they are."
                )
        for target in self._with_iso_dates:
            shown, name = self._shown[target], quoted(names[target])
            outcome = "They are written as year-month-day."
            yield (
                f"{name} has dates with the day first from {shown['day first']}, and with the month first "
                f"from {shown['month first']}. {_UNCHANGED if verbatim else outcome}"
            )
            if label := shown.get("either first"):
                yield f"Nothing tells whether the day comes first in {name} of {label}, so such dates stay."

    def _showing(self, *ways: Way) -> list[int]:
        """The columns that have all of these ways."""
        return sorted(target for target, shown in self._shown.items() if all(way in shown for way in ways))

    def _numbers_and_dates(self, chunk: Chunk) -> dict[int, Any]:
        """The `texts` of a chunk's columns, except columns of text, where a comma is no decimal mark."""
        columns = self._columns[chunk.table]
        return {at: chunk.columns[at].texts for at, column in columns.items() if column.kind != "text"}

    def _judge_table(self, table: int) -> None:
        """Find a table's notations. One example of each way stands for a column, read as `compare` would."""
        examples: defaultdict[int, dict[Way, str]] = defaultdict(dict)
        for chunk in self._rows.of_table(table):
            for target, texts in self._numbers_and_dates(chunk).items():
                examples[target].update(_examples_in(texts))
        read = read_columns([list(each.values()) for each in examples.values()], self._delimiters[table])
        in_table = {way for each in examples.values() for way in each}
        for (target, found), values in zip(examples.items(), read, strict=True):
            column = self._columns[table][target]
            notation = column.notation._replace(
                decimal_comma=values.notation.decimal_comma, day_first=values.notation.day_first
            )
            has_both_marks = len(found.keys() & _MARKS or in_table.intersection(_MARKS)) == len(_MARKS)
            ways = frozenset(_settled(way, notation, has_both_marks) for way in found)
            self._columns[table][target] = _ColumnNotation(column.kind, notation, ways, has_both_marks)


def _may_differ(texts: Any) -> bool:
    """Whether some text of an Arrow array might mean something else in another table."""
    has_only_digits = not pc.ascii_is_decimal(texts).false_count  # far quicker than the search
    return not has_only_digits and bool(pc.match_substring_regex(texts, _MAY_DIFFER).true_count)


def _examples_in(texts: Any) -> Iterator[tuple[Way, str]]:
    """At least one example of each way in which the texts of an Arrow array are written."""
    numbers = texts.filter(pc.match_substring_regex(texts, _MARKED_NUMBER))
    # Only the length and the first digit of each run of digits matter, which leaves few texts to read.
    for text in pc.replace_substring_regex(numbers, r"\B\d", "1").unique().to_pylist():
        if number := _number(text):
            is_doubtful = number.with_point and number.with_comma
            if is_doubtful:
                yield "1,234" if "," in text else "1.234", text
            else:
                yield "point" if number.with_point else "comma", text
    dates = texts.filter(pc.match_substring_regex(texts, _DAY_AND_MONTH.pattern))
    for start in pc.utf8_slice_codeunits(dates, 0, _LONGEST_DAY).unique().to_pylist():
        found = _DAY_AND_MONTH.match(start)
        if found and (date := read_date(found[0])):
            if all(date):
                yield "either first", found[0]
            else:
                yield "day first" if date.day_first else "month first", found[0]


def _settled(way: Way, notation: Notation, has_both_marks: bool) -> Way:
    """The way of a cell that can be read in two, if the rest of its table tells."""
    if way in ("1.234", "1,234") and not has_both_marks:
        return "comma" if notation.decimal_comma else "point"
    if way == "either first" and notation.day_first is not None:
        return "day first" if notation.day_first else "month first"
    return way


def _number(cell: str) -> Number | None:
    return read_number(" ".join(cell.split()))


def _with_decimal_point(cell: str, column: _ColumnNotation) -> str:
    """Rewrite a number with a decimal point. Every digit stays, and so does a currency or a percent sign."""
    number = _number(cell)
    if number is None:
        return cell
    has_decimal_comma = number.with_point is None
    if number.with_point and number.with_comma:
        if column.has_both_marks and number.with_point != number.with_comma:
            return cell
        has_decimal_comma = column.notation.decimal_comma
    cell = _SPACE_IN_NUMBER.sub("", cell)
    return cell.replace(".", "").replace(",", ".") if has_decimal_comma else cell.replace(",", "")


def _with_iso_date(cell: str, is_day_first: bool | None) -> str:
    """Rewrite a date as year-month-day. A time after it stays, and so does a date with two readings."""
    found = _DAY_AND_MONTH.match(cell)
    date = read_date(found[0]) if found else None
    if found is None or date is None:
        return cell
    if is_day_first is None:
        readings = set(date) - {None}
        iso = readings.pop() if len(readings) == 1 else None
    else:
        iso = date.day_first if is_day_first else date.month_first
    return iso + cell[found.end() :] if iso else cell
