"""A column's kind and values. The whole column decides how an ambiguous cell such as `1,234` is read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from twinbench.methods.features.values.dates import read_date
from twinbench.methods.features.values.numbers import read_number, rounded

Kind: TypeAlias = Literal["empty", "flag", "number", "date", "text"]

_MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"])
_FLAGS = {
    "": "",
    **dict.fromkeys(["1", "true", "t", "yes", "y", "wahr", "vrai", "verdadero"], "1"),
    **dict.fromkeys(["0", "false", "f", "no", "n", "falsch", "faux", "falso"], "0"),
}
_DIGIT = re.compile("[0-9]")
_COMMON_DECIMAL = re.compile(r"-?[0-9]{1,12}\.(?:[0-9]{1,2}|[0-9]{4,20})")
_LONGEST_VALUE = 50  # longer text is neither a number nor a date
_KIND_SHARE = 0.8  # of a column's filled cells: the others are notes or mistakes


class Notation(NamedTuple):
    """How a column writes its values.

    Attributes:
        decimal_comma: Whether `1,234` is a little over one, and `1.234` over a thousand.
        day_first: Whether `01/02/2020` is in February. If nothing tells, such a date stays as it is.
        flags: Whether the column holds only spellings of true and false, which are then read as 1 and 0.
        currency: The sign that all its amounts have, if any. Their values leave it out.
    """

    decimal_comma: bool = False
    day_first: bool | None = None
    flags: bool = False
    currency: str = ""


class ColumnValues(NamedTuple):
    """The values of one column, without its header.

    Attributes:
        kind: What at least four in five of its filled cells are. A column of 0 and 1 is of flags.
        values: One for each cell, equal where the cells mean the same. A missing value is empty, a flag
            is 1 or 0, a number is as `float` reads it, a date is in ISO spelling and in UTC, and other text
            is in lower case with single spaces.
        notation: How it writes its values, so that `values_in` can read more of its cells.
    """

    kind: Kind
    values: Sequence[str]
    notation: Notation


class _ParsedCell(NamedTuple):
    """One cell, read in both ways: `usual` with a decimal point or the month first, and `other` not."""

    kind: Kind
    usual: str
    other: str
    evidence: str = ""  # "point", "comma", "month" or "day", where only that one can have written the cell
    currency: str = ""
    text: str = ""  # of a date that has two readings

    def under(self, decimal_comma: bool) -> str:
        """Its value where numbers have this decimal mark."""
        return self.other if decimal_comma and self.kind == "number" else self.usual


class _DistinctCells:
    """A column's cells, each read once."""

    def __init__(self, cells: Sequence[str]) -> None:
        self._cells, self._distinct = cells, list(set(cells))
        self._read = list(map(_read_cell, self._distinct))
        self._forms = {(kind, evidence, currency) for kind, _, _, evidence, currency, _ in self._read}
        self.evidence = {evidence for _, evidence, _ in self._forms}

    def has_doubtful_commas(self) -> bool:
        """Whether the column has a number like `1,234`, which has decimals only if its comma marks them."""
        numbers = (cell for cell in self._read if cell.kind == "number")
        return any(number.usual != number.other and "." in number.other for number in numbers)

    def read(self, decimal_comma: bool, day_first: bool | None) -> ColumnValues:
        """Read the values. The arguments give the table's notation, which the column's own overrides."""
        decimal_comma = bool(_which(self.evidence, "comma", "point", decimal_comma))
        kind, currencies = self._kind(decimal_comma), {currency for _, _, currency in self._forms if currency}
        notation = Notation(
            decimal_comma,
            _which(self.evidence, "day", "month", day_first),
            kind == "flag",
            min(currencies) if len(currencies) == 1 else "",
        )
        values = [_value(cell, notation) for cell in self._read]
        if values == self._distinct:
            return ColumnValues(kind, self._cells, notation)
        by_cell = dict(zip(self._distinct, values, strict=True))
        return ColumnValues(kind, list(map(by_cell.__getitem__, self._cells)), notation)

    def _kind(self, decimal_comma: bool) -> Kind:
        kinds = {kind for kind, _, _ in self._forms if kind != "empty"}
        if not kinds:
            return "empty"
        if all(cell.under(decimal_comma) in _FLAGS for cell in self._read):
            return "flag"
        if len(kinds) == 1:
            return kinds.pop()
        kind_of = {cell: read.kind for cell, read in zip(self._distinct, self._read, strict=True)}
        counts = Counter(map(kind_of.__getitem__, self._cells))
        filled = len(self._cells) - counts["empty"]
        return next((kind for kind in kinds if counts[kind] >= _KIND_SHARE * filled), "text")


def read_column(cells: Sequence[str]) -> ColumnValues:
    """Read one column's cells. Prefer `read_columns` where the table's other columns are at hand."""
    return read_columns([cells])[0]


def read_columns(columns: Iterable[Sequence[str]], delimiter: str = "") -> list[ColumnValues]:
    """Read the columns of one table, without their headers.

    A column that doesn't show its own decimal mark, or its order of day and month, takes that of the other
    columns. Failing those, a comma is a decimal mark if the file's `delimiter` was a semicolon.
    """
    distinct = list(map(_DistinctCells, columns))
    evidence = {sign for column in distinct for sign in column.evidence}
    has_commas = delimiter == ";" and any(column.has_doubtful_commas() for column in distinct)
    decimal_comma = bool(_which(evidence, "comma", "point", has_commas))
    day_first = _which(evidence, "day", "month", None)
    return [column.read(decimal_comma, day_first) for column in distinct]


def values_in(cells: Sequence[str], notation: Notation) -> list[str]:
    """The values of cells whose notation is known, as `ColumnValues` describes them."""
    values = {cell: _value(_read_cell(cell), notation) for cell in set(cells)}
    return list(map(values.__getitem__, cells))


def _which(evidence: Iterable[str], yes: str, no: str, otherwise: bool | None) -> bool | None:
    """True if the evidence has only `yes`, False if it has only `no`, and `otherwise` for both or none."""
    has_yes, has_no = yes in evidence, no in evidence
    return otherwise if has_yes == has_no else has_yes


def _value(cell: _ParsedCell, notation: Notation) -> str:
    value = cell.under(notation.decimal_comma)
    if notation.flags and value in _FLAGS:
        return _FLAGS[value]
    if cell.kind == "number":
        return value if cell.currency == notation.currency else cell.currency + value
    if cell.usual == cell.other:
        return cell.usual
    if notation.day_first is None:
        return cell.text
    return cell.other if notation.day_first else cell.usual


@lru_cache(maxsize=2**17)
def _read_cell(cell: str) -> _ParsedCell:
    # The commonest cells of a long table come first, by quicker ways.
    if cell.isdecimal() and cell.isascii():
        number = cell.lstrip("0") or "0"
        return _ParsedCell("number", number, number)
    if _COMMON_DECIMAL.fullmatch(cell):
        number = rounded(float(cell))
        return _ParsedCell("number", number, number, "point")

    text = " ".join(cell.casefold().split())
    if text in _MISSING:
        return _ParsedCell("empty", "", "")
    if len(text) > _LONGEST_VALUE or not _DIGIT.search(text):
        return _ParsedCell("text", text, text)
    if amount := read_number(text):
        point, comma = amount.with_point, amount.with_comma
        evidence = "" if point and comma else "point" if point else "comma"
        return _ParsedCell("number", point or comma or "", comma or point or "", evidence, amount.currency)
    if date := read_date(text):
        month, day = date
        evidence = "" if month and day else "month" if month else "day"
        return _ParsedCell("date", month or day or "", day or month or "", evidence, text=text)
    return _ParsedCell("text", text, text)
