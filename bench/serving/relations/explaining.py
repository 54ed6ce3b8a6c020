"""From what two tables have in common to the verdict."""

from __future__ import annotations

import os
from dataclasses import replace

from twinbench.core.table import Table
from twinbench.datasets.sources.references import local_path, split_reference
from twinbench.methods.columns.stackability import is_stackable
from twinbench.serving.relations.all_rows import spooled_rows
from twinbench.serving.relations.differences import differences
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
        second: Likewise.
        matcher: By default `align`.
        second_rows: Another way to all rows of the second.
    """
    grids = side_by_side(first, second, (spooled_rows(first), second_rows or spooled_rows(second)))
    overlap = find_overlap(*grids, matcher or Matcher.named(None))
    relation = _relation(overlap)
    is_version = relation in ("duplicate", "contains", "contained")
    return Explanation(
        relation,
        _column_matches(overlap.left, overlap.right, overlap.pairing),
        overlap.shared_rows,
        overlap.changed_rows,
        overlap.left.row_count,
        overlap.right.row_count,
        overlap.estimated,
        overlap.exact,
        differences(overlap.rows, ("the first", "the second")) if is_version and overlap.rows else [],
    )


def minding_links(explanation: Explanation, first: object, second: object) -> Explanation:
    """The explanation of the tables at two references, which isn't `exact` if a link makes them one file."""
    if not (
        explanation.exact and isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike)
    ):
        return explanation
    one, other = (local_path(split_reference(each)[0]) for each in (first, second))
    if one is None or other is None or one.absolute() == other.absolute() or one.resolve() != other.resolve():
        return explanation
    text = "both paths lead to the same file: deleting it loses the table under both names"
    return replace(explanation, exact=False, differences=[TableDifference("same_file", 0, text)])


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
    if not overlap.repeats_records and is_stackable(*schemas, overlap.pairing.pairs):
        return "unionable"
    return "related" if overlap.pairing.pairs else "unrelated"
