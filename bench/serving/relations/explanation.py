"""What is said of two tables: their matching columns, their relation, and what differs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from twinbench.core.wording import counted

Relation: TypeAlias = Literal["duplicate", "contains", "contained", "unionable", "related", "unrelated"]
DifferenceKind: TypeAlias = Literal[
    "cells",
    "formatting",
    "caption",
    "headers",
    "order",
    "left_rows",
    "right_rows",
    "left_columns",
    "right_columns",
    "other_content",
    "unseen",
    "same_file",
]


@dataclass(frozen=True)
class ColumnMatch:
    """A column of each table that hold the same thing.

    Attributes:
        left: The header in the first table.
        right: The header in the second.
        score: 1 where shared rows or a shared header settle the match, and otherwise the matcher's score.
        left_position: The column's position in the first table, from 0. Unlike a header, it is unique.
        right_position: The column's position in the second table.
    """

    left: str
    right: str
    score: float
    left_position: int
    right_position: int


@dataclass(frozen=True, slots=True)
class Example:
    """One place where two tables differ. What doesn't apply to it is None.

    Attributes:
        left: The text in the first table: a cell, a header, or the cells of a row.
        right: The text in the second.
        column: The header of the cell's column in the first table.
        left_row: The row's number in the first table, from 1, without the header and empty rows.
        right_row: Its number in the second.
    """

    left: str | None = None
    right: str | None = None
    column: str | None = None
    left_row: int | None = None
    right_row: int | None = None


@dataclass(frozen=True, slots=True)
class TableDifference:
    """One way in which two tables differ.

    Attributes:
        kind: `cells` with other values; cells with the same values in other `formatting`; `caption`;
            `headers`; `order`; `left_rows`, `right_rows`, `left_columns` or `right_columns`, which only that
            table has; `other_content` of a table's file, such as a workbook's formulas or other sheets;
            `unseen`, where only samples were compared; or `same_file`, where two paths lead to one file.
        count: The number of those cells, headers, rows or columns.
        text: A description of the difference.
        examples: The first ten places where it occurs.
    """

    kind: DifferenceKind
    count: int
    text: str
    examples: list[Example] = field(default_factory=list)


@dataclass(frozen=True)
class Explanation:
    """How the first of two tables relates to the second.

    Attributes:
        relation: `duplicate`, `contains` (all of the second's rows and columns), `contained`, `unionable`,
            `related` or `unrelated`.
        columns: The matching columns, one to one, in the first table's order.
        shared_rows: Rows that are equal in all matching columns.
        changed_rows: Further rows that differ in one cell only.
        left_rows: Rows of the first table, without its header and empty rows.
        right_rows: The same for the second.
        estimated: Whether the rows were counted in a sample, because a table is long.
        exact: Whether either can be deleted without loss. Both have the same caption, and the same text in
            every cell under the same headers, in any order of rows and columns. Their files are equal, or
            hold nothing else. It never rests on a sample, and a link to a file is no copy of it.
        differences: All that differs, if one table is a duplicate or a part of the other and isn't exact.
    """

    relation: Relation
    columns: list[ColumnMatch]
    shared_rows: int
    changed_rows: int
    left_rows: int
    right_rows: int
    estimated: bool
    exact: bool
    differences: list[TableDifference]

    def summary(self) -> str:
        """The relation and the rows, in a line."""
        if self.relation == "unrelated":  # the topic may be the same, which is the score's to say
            return "unrelated by their cells: no columns match by name or by value"
        if any(difference.kind == "same_file" for difference in self.differences):
            return "one file under two names, not a copy"
        if self.exact:
            size = f"{counted(self.left_rows, 'row')} and {counted(len(self.columns), 'column')}"
            return f"duplicate, exact: the same text in every cell of {size}, under the same headers"
        relation: str = "duplicate, not exact" if self.relation == "duplicate" else self.relation
        if self.relation == "unionable" or (self.relation == "duplicate" and self.estimated):
            relation = f"probably {relation}"
        about = "about " if self.estimated and self.shared_rows else ""
        changed = f", and {about}{counted(self.changed_rows, 'differs', 'differ')} in one cell"
        shared = counted(self.shared_rows, "is shared", "are shared")
        return (
            f"{relation}: {counted(len(self.columns), 'matching column')}; "
            f"of {self.left_rows:,} and {self.right_rows:,} rows, {about}{shared}"
            f"{changed if self.changed_rows else ''}{' (from a sample)' if self.estimated else ''}"
        )
