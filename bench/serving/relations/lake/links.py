"""How one of a lake's tables relates to another that stands for it."""

from __future__ import annotations

from typing import NamedTuple

from twinbench.serving.relations.differences import caption_differences, differences
from twinbench.serving.relations.groups import Member, MemberRelation
from twinbench.serving.relations.overlap import Overlap


class Link(NamedTuple):
    """How one table relates to another that stands for it, by their numbers in the lake.

    Attributes:
        member: What the first table is to the other.
        to: The number of the other table.
        columns: Maps the name of each matched column of the first table to the name of its match. It is
            None if columns match by their names.
    """

    member: Member
    to: int
    columns: dict[str, str] | None = None


def link_of(overlap: Overlap, names: tuple[str, str], to: int) -> Link:
    """The link from the left table to the right one, of which it is a copy, a near copy or a part."""
    left, right, rows = overlap.left, overlap.right, overlap.rows
    columns = {left.names[i]: right.names[j] for i, j in overlap.pairing.pairs.items()}
    if rows is None:
        found = caption_differences(left.table, right.table)
        relation: MemberRelation = "equivalent" if found else "identical"
        return Link(Member(names[0], relation, names[1], left.row_count, 0, found), to, columns)
    relation = "different"
    different_rows = max(left.row_count, right.row_count) - overlap.shared_rows
    if overlap.left_is_inside and not overlap.right_is_inside:
        relation, different_rows = "contained", 0
    elif overlap.left_is_inside and not overlap.estimated:
        relation = "equivalent"
    elif not overlap.estimated:
        different_rows = left.row_count + right.row_count - 2 * overlap.shared_rows - rows.edited.count
    found = differences(rows, ("it", names[1]))
    is_estimate = overlap.estimated and relation != "contained"
    member = Member(names[0], relation, names[1], left.row_count, different_rows, found, is_estimate)
    return Link(member, to, columns)
