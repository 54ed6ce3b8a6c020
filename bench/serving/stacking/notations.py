"""Columns whose tables write numbers or dates in ways that contradict each other, and one way for them all.

Side by side, nothing would tell one table's `1,234` or `01/02/2024` from another's.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

from twinbench.core.problems import quoted
from twinbench.core.table import Table
from twinbench.datasets.sampling.batches import text_array
from twinbench.methods.features.values import ColumnValues, read_columns
from twinbench.methods.features.values.dates import read_date
from twinbench.methods.features.values.numbers import read_number

Way: TypeAlias = Literal["point", "comma", "month first", "day first", "either first"]

_MARKS: tuple[Way, ...] = ("point", "comma")
_ORDERS: tuple[Way, ...] = ("month first", "day first")
_UNCHANGED = "They are written as they are."
_MAY_DIFFER = re.compile(r",\d|/\d\d?/\d\d|-\d\d?-\d{4}|\.\d{3}\.\d{3}")
_MARKED_NUMBER = re.compile(r"\d[.,]\d")
_SPACE_IN_NUMBER = re.compile(r"(?<=\d)['’\s](?=\d)")
_DAY_AND_MONTH = re.compile(r"\d\d?([-/])\d\d?\1(\d{4}|\d\d)\b")


class Notations:
    """How each table writes each column of the output. Tables are known by their order, from 0."""

    def __init__(self) -> None:
        self._tables = 0
        self._ways: defaultdict[int, dict[int, Way]] = defaultdict(dict)  # by column, then by table
        self._shown: defaultdict[int, dict[Way, str]] = defaultdict(dict)  # a table whose cells show each

    def see(self, table: Table, label: str, targets: Sequence[int | None]) -> None:
        """Look at the next table, or its sample. `targets` are the output's columns for its own."""
        columns = [cells[1:] for cells in table.columns]
        for cells, way, target in zip(columns, _ways_of(columns, table.delimiter), targets, strict=True):
            if target is None or way is None:
                continue
            self._ways[target][self._tables] = way
            shows_it = _MARKED_NUMBER.search if way in _MARKS else _DAY_AND_MONTH.match
            if any(map(shows_it, cells)):
                self._shown[target].setdefault(way, label)
        self._tables += 1

    def conflicts(self) -> dict[int, tuple[Way, ...]]:
        """The columns that are rewritten, each with the ways that are.

        Once one column gets points, all with decimal commas do, since readers take one mark for a file.
        """
        found: dict[int, tuple[Way, ...]] = dict.fromkeys(self._showing(*_ORDERS), _ORDERS)
        if self._showing(*_MARKS):
            for target in self._showing("comma"):
                found[target] = (*found.get(target, ()), *_MARKS)
        return found

    def rewritten(self, cells: Any, table: int, target: int, ways: Collection[Way]) -> Any:
        """An Arrow array of a table's cells, with points or ISO dates if it has one of these ways."""
        way = self._ways[target].get(table)
        if way not in ways:
            return cells
        rewrite: Callable[[str], str] = (
            partial(_with_decimal_point, has_decimal_comma=way == "comma")
            if way in _MARKS
            else partial(_with_iso_date, is_day_first=way == "day first")
        )
        encoded = cells.dictionary_encode()
        return text_array(map(rewrite, encoded.dictionary.to_pylist())).take(encoded.indices)

    def notes(self, names: Sequence[str], verbatim: bool) -> Iterator[str]:
        """A sentence for each conflict. `names` are those of the output's columns."""
        if mixed := self._showing(*_MARKS):
            shown = self._shown[mixed[0]]
            columns = ", ".join(quoted(names[target]) for target in self._showing("comma"))
            outcome = f"The numbers of {columns} now have a point, and no thousands separators."
            yield (
                f"{quoted(names[mixed[0]])} has numbers with a decimal comma from {shown['comma']}, and with "
                f"a point from {shown['point']}. {_UNCHANGED if verbatim else outcome}"
            )
        for target in self._showing(*_ORDERS):
            shown, name = self._shown[target], quoted(names[target])
            outcome = "They are written as year-month-day."
            yield (
                f"{name} has dates with the day first from {shown['day first']}, and with the month first "
                f"from {shown['month first']}. {_UNCHANGED if verbatim else outcome}"
            )
            if label := shown.get("either first"):
                yield f"Nothing tells whether the day comes first in {name} of {label}, so its dates stay."

    def _showing(self, *ways: Way) -> list[int]:
        """The columns that have all of these ways."""
        return [target for target, shown in self._shown.items() if all(way in shown for way in ways)]


def _ways_of(columns: Sequence[Sequence[str]], delimiter: str) -> list[Way | None]:
    """Reading values is slow, and most tables have no cell that could be read in two ways."""
    if not any(_MAY_DIFFER.search("\n".join(cells)) for cells in columns):
        return ["point"] * len(columns)
    return list(map(_way_of, read_columns(columns, delimiter)))


def _way_of(values: ColumnValues) -> Way | None:
    if values.kind == "text":
        return None
    if values.kind != "date":
        return "comma" if values.notation.decimal_comma else "point"
    if values.notation.day_first is None:
        return "either first"
    return "day first" if values.notation.day_first else "month first"


def _with_decimal_point(cell: str, has_decimal_comma: bool) -> str:
    """Only marks change: every digit stays, and so does a currency or a percent sign."""
    number = read_number(" ".join(cell.split()))
    if number is None:
        return cell
    cell = _SPACE_IN_NUMBER.sub("", cell)
    if number.with_point is None or (has_decimal_comma and number.with_comma is not None):
        return cell.replace(".", "").replace(",", ".")
    return cell.replace(",", "")


def _with_iso_date(cell: str, is_day_first: bool) -> str:
    """A time after the date stays as it is."""
    found = _DAY_AND_MONTH.match(cell)
    date = read_date(found[0]) if found else None
    if found is None or date is None:
        return cell
    iso = date.day_first if is_day_first else date.month_first
    return iso + cell[found.end() :] if iso else cell
