"""Deciding how two tables relate, from the columns and rows that they have in common."""

from __future__ import annotations

from twinbench.core.table import Table
from twinbench.methods.columns.stackability import is_stackable
from twinbench.serving.relations.all_rows import spooled_rows
from twinbench.serving.relations.differences import caption_differences, differences
from twinbench.serving.relations.explanation import ColumnMatch, Explanation, Relation, TableDifference
from twinbench.serving.relations.grids import AllRows, Grid, side_by_side
from twinbench.serving.relations.matcher import Matcher
from twinbench.serving.relations.overlap import NEAR_DUPLICATE, Overlap, find_overlap
from twinbench.serving.relations.pairing import Pairing, pair_columns


def explain(
    first: Table, second: Table, matcher: Matcher | None = None, second_rows: AllRows | None = None
) -> Explanation:
    """Match two tables' columns and rows. Neither headers nor any order need be the same.

    Args:
        first: A table. Where a verdict depends on the rows that a sample lacks, they are used if it was read
            with `every_row`, and otherwise the verdict is `estimated`.
        second: The other table, which is treated in the same way.
        matcher: The column matcher. By default it is `align`.
        second_rows: A reader for all rows of the second table, if that wasn't read with `every_row`.
    """
    grids = side_by_side(first, second, (spooled_rows(first), second_rows or spooled_rows(second)))
    overlap = find_overlap(*grids, matcher or Matcher.named(None))
    relation = _relation(overlap)
    found: list[TableDifference] = []
    if overlap.exact:
        found = caption_differences(first, second)
    elif overlap.rows and (relation in ("duplicate", "contains", "contained") or overlap.may_be_part):
        found = differences(overlap.rows, ("the first", "the second"))
    return Explanation(
        relation,
        _column_matches(overlap.left, overlap.right, overlap.pairing),
        overlap.shared_rows,
        overlap.changed_rows,
        overlap.left.row_count,
        overlap.right.row_count,
        overlap.estimated,
        overlap.exact and not found,
        found,
    )


def match_columns(first: Table, second: Table, matcher: Matcher | None = None) -> list[ColumnMatch]:
    """The matching columns of two tables or samples, as `explain` gives them, without counting any rows."""
    left, right = side_by_side(first, second)
    return _column_matches(left, right, pair_columns(left, right, matcher or Matcher.named(None)))


def _column_matches(left: Grid, right: Grid, pairing: Pairing) -> list[ColumnMatch]:
    return [
        ColumnMatch(
            left.header[i],
            right.header[j],
            round(pairing.scores[i], 3),
            left.positions[i],
            right.positions[j],
        )
        for i, j in pairing.pairs.items()
    ]


def _relation(overlap: Overlap) -> Relation:
    if overlap.left_is_inside != overlap.right_is_inside:
        return "contained" if overlap.left_is_inside else "contains"
    if overlap.closeness >= NEAR_DUPLICATE:
        return "duplicate"
    schemas = overlap.left.schema, overlap.right.schema
    would_repeat_rows = overlap.repeats_records or overlap.may_be_part
    if not would_repeat_rows and is_stackable(*schemas, overlap.pairing.pairs):
        return "unionable"
    return "related" if overlap.pairing.pairs else "unrelated"
