"""Cells as numbers that are equal where the values are, whichever program wrote the file."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from twinbench.core.table import Table

Hashes: TypeAlias = NDArray[np.uint64]

# Matching is quadratic in the columns, so those beyond this many count as part of the last.
MOST_COLUMNS = 2000

_MISSING = frozenset(["na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"])
_NUMBER_STARTS = frozenset("0123456789+-.")
_INTEGER = re.compile(r"([+-]?)0*(\d+)(?:\.0*)?")
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?(?:Z|\+00:?00)?")
# Not a half: many numbers end in 5, and a parser's last bit would then decide which way they go.
_ROUNDS_UP_BY = math.sqrt(2) / 3
_ROW_NUMBERS = ("", "Unnamed: 0", "__index_level_0__")


def plain(cell: str) -> str:
    """One spelling for each value: 1.0 is 1, midnight is the date alone, and a missing value is empty."""
    # The commonest cells of a long table, by a quicker way.
    if len(cell) < 10 and cell[:1] not in "0." and cell.replace(".", "", 1).isdecimal():
        return cell.rstrip("0").rstrip(".") if "." in cell else cell
    text = " ".join(cell.split())
    if text[:1] not in _NUMBER_STARTS:
        return "" if len(text) < 5 and text.lower() in _MISSING else text
    if "," in text:
        if _GROUPED.fullmatch(text):
            text = text.replace(",", "")
        elif _DECIMAL_COMMA.fullmatch(text):
            text = text.replace(",", ".")
    if len(text) > 40:
        return text
    if whole := _INTEGER.fullmatch(text):
        return f"-{whole[2]}" if whole[1] == "-" and whole[2] != "0" else whole[2]
    if _DECIMAL.fullmatch(text):
        return _rounded(float(text))
    if moment := _MOMENT.fullmatch(text):
        time = f"{moment[2]}{moment[3] or ':00'}{(moment[4] or '').rstrip('0').rstrip('.')}"
        return moment[1] if time == "00:00:00" else f"{moment[1]} {time}"
    return text


def _rounded(number: float) -> str:
    """Well short of the digits that programs cut: spreadsheets keep 15, and pandas' JSON 10 decimals.

    That is to 7 decimals, but to between 5 and 12 digits, and to cents at least.
    """
    if not 1e-30 < abs(number) < 1e13:
        return f"{number + 0:.14g}"
    digits = math.floor(math.log10(abs(number))) + 1
    decimals = max(min(7, 12 - digits), 5 - digits, 2)
    steps = math.floor(abs(number) * 10**decimals + _ROUNDS_UP_BY)
    return f"{math.copysign(steps / 10**decimals, number):.{decimals}f}".rstrip("0").rstrip(".")


@lru_cache(maxsize=2**17)
def cell_hash(cell: str) -> int:
    """Of the cell's plain spelling in any case. It is 0 for a missing value."""
    text = plain(cell)
    return xxh3_64_intdigest(text.casefold().encode(errors="surrogatepass")) if text else 0


def hashed(rows: Sequence[Sequence[str]]) -> Hashes:
    """The hashes of the cells of all rows, one after the other."""
    return np.fromiter(map(cell_hash, chain.from_iterable(rows)), np.uint64)


def mixed(values: Hashes, salt: int = 0) -> Hashes:
    """Other hashes, unrelated to these: the finaliser of SplitMix64."""
    values = values + np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def row_numbers(table: Table) -> list[int]:
    """The first column, if it may be the unnamed row numbers that pandas and R write before the data."""
    if table.header[0] not in _ROW_NUMBERS or len(table.header) == 1 or len(table.rows) < 3:
        return []
    numbers = [int(row[0]) for row in table.body if row[0].isdecimal() and len(row[0]) < 19]
    return numbers if len(set(numbers)) == len(table.rows) - 1 else []


def data_rows(table: Table, numbered: bool | None = None) -> Sequence[Sequence[str]]:
    """The header and body, without the first column if it is `numbered`: by default, if it counts from 0."""
    if numbered is None:
        numbers = row_numbers(table)
        numbered = bool(numbers) and max(numbers) < table.row_count
    rows = tuple(row[1:] for row in table.rows) if numbered else table.rows
    if len(rows[0]) > MOST_COLUMNS:
        last = MOST_COLUMNS - 1
        rows = tuple((*row[:last], "|".join(map(plain, row[last:]))) for row in rows)
    return rows


@dataclass(frozen=True)
class Grid:
    """A table's data as text, header first, and its body as hashes: (rows, columns)."""

    table: Table
    rows: Sequence[Sequence[str]]
    cells: Hashes

    @classmethod
    def of(cls, table: Table, numbered: bool | None = None) -> Grid:
        """Hash every cell of `data_rows`. Rows with nothing in them are left out."""
        rows = data_rows(table, numbered)
        cells = hashed(rows[1:]).reshape(len(rows) - 1, len(rows[0]))
        filled = np.asarray(cells.any(axis=1))
        return cls(table, [rows[0], *compress(rows[1:], filled)], cells[filled])

    @property
    def row_count(self) -> int:
        """Of the whole table, also where this is a sample."""
        return self.table.sampled_from or len(self.cells)


def side_by_side(first: Table, second: Table) -> tuple[Grid, Grid]:
    """Two tables' grids, where each tells something about the other: which column only numbers the rows."""
    sides = [(table, row_numbers(table)) for table in (first, second)]
    # Unnamed years or ids are data, but a slice keeps the numbers that its rows had in the whole.
    counting = any(numbers and max(numbers) <= table.row_count for table, numbers in sides)
    left, right = (
        Grid.of(table, counting and bool(numbers) and (bool(others) or len(table.header) > len(other.header)))
        for (table, numbers), (other, others) in (sides, sides[::-1])
    )
    return _with_lost_row(left, right), _with_lost_row(right, left)


def _with_lost_row(grid: Grid, other: Grid) -> Grid:
    """A header that is a row of the other table is a row here too: this file simply has no header."""
    header = hashed(grid.rows[:1])
    if header.sum() in other.cells.sum(axis=1) and header.sum() not in grid.cells.sum(axis=1):
        return Grid(grid.table, [grid.rows[0], *grid.rows], np.vstack([header, grid.cells]))
    return grid
