"""The column that a row of a user's file means, by its name or by its position."""

from difflib import get_close_matches
from pathlib import Path

from twinbench.core.exchange import FileRow, read_number
from twinbench.core.problems import problem, quoted
from twinbench.core.table import Table, clean

SIDES = ("left", "right")


def names_a_column(row: FileRow, side: str) -> bool:
    """Whether the row has a value under SIDE_column or SIDE_position."""
    return bool(row.values.get(f"{side}_column") or row.values.get(f"{side}_position"))


def column_position(file: Path, row: FileRow, side: str, table: Table) -> int:
    """The position, from 0, in that side's table. Where the row gives a name too, the two must agree."""
    name, typed = row.values.get(f"{side}_column", ""), row.values.get(f"{side}_position", "")
    if not name and not typed:
        raise problem(file, row.line, f"No {side} column. Give {side}_column, or {side}_position from 0.")
    named = _named(file, row, side, table) if name else []
    if not typed:
        if named[1:]:
            cause = f"{len(named)} columns of {quoted(row.values[side])} are named {quoted(name)}."
            raise problem(file, row.line, f"{cause} Say which with {side}_position, from 0.")
        return named[0]

    number = read_number(file, row, f"{side}_position")
    if not (number.is_integer() and 0 <= number < len(table.header)):
        cure = f"Write a whole number from 0 to {len(table.header) - 1}."
        raise problem(file, row.line, f"The {side}_position {quoted(typed)} is no column's. {cure}")
    position = int(number)
    if named and position not in named:
        cause = f"{quoted(name)} is at position {named[0]}, not {position}."
        raise problem(file, row.line, f"{cause} Positions count from 0.")
    return position


def _named(file: Path, row: FileRow, side: str, table: Table) -> list[int]:
    """The columns with just this name, or else with this name in another case or spacing."""
    name = row.values[f"{side}_column"]
    for spelling in (clean, _loose):
        wanted = spelling(name)
        if found := [position for position, each in enumerate(table.header) if spelling(each) == wanted]:
            return found
    near = get_close_matches(name, table.header, n=1)
    cure = f"Did you mean {quoted(near[0])}?" if near else f"Correct the name, or give {side}_position."
    raise problem(file, row.line, f"No column {quoted(name)} in {quoted(row.values[side])}. {cure}")


def _loose(name: str) -> str:
    return " ".join(clean(name).casefold().split())
