"""Groups of a lake's tables, and what each table is to the others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from twinbench.core.wording import counted
from twinbench.serving.relations.explanation import TableDifference

GroupRelation: TypeAlias = Literal["duplicate", "contained", "unionable"]
RELATIONS: tuple[GroupRelation, ...] = ("duplicate", "contained", "unionable")
MemberRelation: TypeAlias = Literal[
    "first", "identical", "equivalent", "contained", "different", "unionable", "overlapping"
]


@dataclass(frozen=True, slots=True)
class Member:
    """A table of a group.

    Attributes:
        table: Its name in the index.
        relation: `first`, for the table that stands for the group. Otherwise what it is to the table `to`:
            `identical`, an exact copy, which can be deleted without loss; `equivalent`, with the same values
            but another caption, other headers or formatting, or more in its file; `contained`; `different`,
            for any other near copy; `unionable`; or `overlapping`, which is unionable but has most of its
            rows in the other too.
        to: The name of that other table.
        rows: Its number of rows.
        different_rows: For a near copy, the rows that either table has and the other lacks. A row that was
            edited counts once. For an overlapping table, its rows that the other lacks.
        differences: For a near copy or a subset, all that differs from the other. This one is the left table.
        estimated: Whether the verdict rests on samples of long tables, whose source couldn't be read.
    """

    table: str
    relation: MemberRelation
    to: str | None
    rows: int
    different_rows: int = 0
    differences: Sequence[TableDifference] = ()
    estimated: bool = False

    def summary(self) -> str:
        """What the table is, in a few words."""
        match self.relation:
            case "identical":
                return f"identical to {self.to}"
            case "equivalent":
                return f"the same values as {self.to}, but not identical"
            case "contained":
                return f"contained in {self.to}"
            case "overlapping":
                about = "about " if self.estimated else ""
                return f"all but {about}{self.different_rows:,} of its rows are in {self.to} too"
            case "different" if self.estimated:
                return f"probably a near copy of {self.to}"
            case "different":
                return f"differs from {self.to} in {counted(self.different_rows, 'row')}"
        return counted(self.rows, "row")


@dataclass(frozen=True, slots=True)
class GroupColumn:
    """A column that a group's tables have.

    Attributes:
        name: Its header in the first table that has it.
        headers: Its header in each table that has it, by the table's name.
    """

    name: str
    headers: dict[str, str]


@dataclass(frozen=True)
class Group:
    """Tables that belong together.

    Attributes:
        relation: `duplicate`, for the first table with its copies and near copies; `contained`, for the first
            table with its subsets; or `unionable`, for tables whose columns suggest that they could be
            stacked, the widest first. The copies and subsets that were found are left out of those.
        tables: Their names in the index.
        exact: Whether all are identical.
        members: What each table is to the others, in the order of `tables`.
        columns: Which of their columns is which.
        checked: Whether their sources were found as they had been indexed. If not, they were out of reach.
    """

    relation: GroupRelation
    tables: list[str]
    exact: bool
    members: list[Member]
    columns: list[GroupColumn]
    checked: bool
