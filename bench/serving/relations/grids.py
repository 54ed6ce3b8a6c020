"""A table's data, column by column, as relations read it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TypeAlias

import numpy as np

from twinbench.core.row_hash import Hashes, text_hashes
from twinbench.core.table import Table
from twinbench.methods.columns.stackability import Schema, schema_of
from twinbench.methods.features.columns.equal_names import column_names
from twinbench.methods.features.values import ColumnValues, read_column, read_columns
from twinbench.serving.relations.coded_columns import CodedColumn

Columns: TypeAlias = Sequence[Sequence[str]]
# Given the positions of some columns, it yields their cells for every row of a long table, in batches.
AllRows: TypeAlias = Callable[[Sequence[int]], Iterable[Columns]]

# What pandas and R call the row numbers that they write before the data.
_ROW_NUMBER_HEADERS = ("", "Unnamed: 0", "__index_level_0__", "rownames", "...1")


@dataclass(frozen=True)
class Grid:
    """A table without its empty rows, and without a column that only numbers the rows.

    Attributes:
        table: The table as it was read, which may be a sample.
        positions: Where the grid's columns are in the table.
        columns: The cells of those columns, without the header.
        has_header: False where the table's first row turned out to be data, and is in `columns`.
        all_rows: A reader for all rows of a table that is a sample, if they can still be read.
    """

    table: Table
    positions: range
    columns: Columns
    has_header: bool = True
    all_rows: AllRows | None = None

    @classmethod
    def of(cls, table: Table, numbered: bool | None = None, all_rows: AllRows | None = None) -> Grid:
        """The grid of a table. `numbered` drops the first column, by default if it just counts the rows."""
        if numbered is None:
            numbered = _counts_rows(table, _row_numbers(table))
        positions = range(numbered, len(table.header))
        rows = [row[1:] for row in table.body] if numbered else table.body
        columns = list(zip(*filter(any, rows), strict=True)) or [()] * len(positions)
        return cls(table, positions, columns, all_rows=all_rows if table.sampled_from else None)

    @property
    def header(self) -> tuple[str, ...]:
        """The header cell of each of the grid's columns."""
        return self.table.header[self.positions.start :]

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.positions)

    @property
    def height(self) -> int:
        """The number of rows that the grid holds."""
        return len(self.columns[0])

    @property
    def row_count(self) -> int:
        """The number of rows of the whole table, also where this is a sample."""
        if self.table.sampled_from:
            return self.table.sampled_from + (not self.has_header)
        return self.height

    @property
    def is_complete(self) -> bool:
        """Whether `batches` gives every row of the table."""
        return not self.table.sampled_from or self.all_rows is not None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The headers in a form that is unique, and that ignores case and separators."""
        return column_names(self.header)

    @cached_property
    def read(self) -> list[ColumnValues]:
        """Each column's kind and values."""
        return read_columns(self.columns, self.table.delimiter)

    @cached_property
    def schema(self) -> Schema:
        """What decides whether the table can be stacked on another."""
        return schema_of(self.header, self.read)

    @cached_property
    def texts(self) -> Hashes:
        """The hashes of the cells' text: (rows, columns)."""
        return hashed(self.columns)

    @cached_property
    def values(self) -> Hashes:
        """The hashes of the cells' values: (rows, columns)."""
        return hashed([column.values for column in self.read])

    def holds_only(self, columns: Iterable[int]) -> bool:
        """Whether all other columns are empty. A sample can't show that one is."""
        others = set(range(self.width)).difference(columns)
        if self.table.sampled_from:
            return not others
        return all(_is_empty(self.columns[other]) for other in others)

    def batches(self, columns: Sequence[int]) -> Iterable[Columns]:
        """These columns of every row that can be read, in one batch or more."""
        if self.all_rows is None:
            return [[self.columns[column] for column in columns]]
        first_row = [] if self.has_header else [[[self.header[column]] for column in columns]]
        return chain(first_row, self.all_rows([self.positions[column] for column in columns]))


def hashed(columns: Columns) -> Hashes:
    """The hash of each cell of one column or more: (rows, columns)."""
    coded = [column for column in columns if isinstance(column, CodedColumn)]
    if len(coded) == len(columns):
        return np.stack([text_hashes(column.texts.tolist())[column.codes] for column in coded]).T
    return text_hashes(chain.from_iterable(columns)).reshape(len(columns), len(columns[0])).T


def side_by_side(
    first: Table, second: Table, all_rows: tuple[AllRows | None, AllRows | None] = (None, None)
) -> tuple[Grid, Grid]:
    """The grids of two tables. Each may show that the other has row numbers, or lacks a header."""
    first_numbers, second_numbers = _row_numbers(first), _row_numbers(second)
    # Unnamed years or ids are data, but a slice keeps the numbers that its rows had in the whole.
    counting = _counts_rows(first, first_numbers) or _counts_rows(second, second_numbers)
    extra_columns = len(first.header) - len(second.header)
    left = Grid.of(
        first, bool(counting and first_numbers and (second_numbers or extra_columns > 0)), all_rows[0]
    )
    right = Grid.of(
        second, bool(counting and second_numbers and (first_numbers or extra_columns < 0)), all_rows[1]
    )
    return _with_header_as_row(left, right), _with_header_as_row(right, left)


def _is_empty(cells: Sequence[str]) -> bool:
    distinct = set(cells)
    return len(distinct) < 10 and read_column(list(distinct)).kind == "empty"


def _row_numbers(table: Table) -> list[int]:
    """The first column, if it has distinct whole numbers and no name of its own."""
    if table.header[0] not in _ROW_NUMBER_HEADERS or len(table.header) == 1 or len(table.rows) < 3:
        return []
    numbers = [int(row[0]) for row in table.body if row[0].isdecimal() and len(row[0]) < 19]
    return numbers if len(set(numbers)) == len(table.rows) - 1 else []


def _counts_rows(table: Table, numbers: list[int]) -> bool:
    return bool(numbers) and max(numbers) <= table.row_count


def _with_header_as_row(grid: Grid, other: Grid) -> Grid:
    """A header that is a row of the other table is a row here too: this file has no header."""
    if grid.width != other.width or grid.header == other.header:
        return grid
    header = hashed([[cell] for cell in grid.header]).sum()
    if not header or header not in other.texts.sum(axis=1) or header in grid.texts.sum(axis=1):
        return grid
    columns = [(cell, *column) for cell, column in zip(grid.header, grid.columns, strict=True)]
    return replace(grid, columns=columns, has_header=False)
