"""Why two tables match: their columns, their shared rows, and the relation that follows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.table import Table
from twinbench.serving.relations.cells import Grid, Hashes, side_by_side
from twinbench.serving.relations.columns import matching, signatures, similarities, unionability
from twinbench.serving.relations.keys import shared_keys
from twinbench.serving.relations.rows import Overlap, agreements, changed_rows, row_hashes
from twinbench.serving.relations.sampled import shares

Relation: TypeAlias = Literal["duplicate", "contains", "contained", "unionable", "related", "unrelated"]

NEAR_DUPLICATE = 0.9  # the share of cells that must be the same, in both tables
UNIONABLE = 0.5
# Form alone stays below this: it takes a shared name, values or words.
CLEAR_MATCH = 0.6


@dataclass(frozen=True)
class ColumnMatch:
    """A column of each table, by its header, and how alike they are, from 0 to 1."""

    left: str
    right: str
    score: float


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
    """

    relation: Relation
    columns: list[ColumnMatch]
    shared_rows: int
    changed_rows: int
    left_rows: int
    right_rows: int
    estimated: bool

    def summary(self) -> str:
        """The relation and the rows, in a line."""
        if self.relation == "unrelated":  # the topic may be the same, which is the score's to say
            return "unrelated by their cells: no columns match by name or by value"
        about = "about " if self.estimated and self.shared_rows else ""
        changed = f", and {about}{self.changed_rows:,} differ in one cell" if self.changed_rows else ""
        sampled = " (from a sample)" if self.estimated else ""
        return (
            f"{self.relation}: {len(self.columns):,} matching column{'s' * (len(self.columns) != 1)}; "
            f"of {self.left_rows:,} and {self.right_rows:,} rows, {about}{self.shared_rows:,} "
            f"{'is' if self.shared_rows == 1 else 'are'} shared{changed}{sampled}"
        )


@dataclass(frozen=True)
class Alignment:
    """An explanation, with what grouping and drawing tables need beside it."""

    explanation: Explanation
    left: Grid
    right: Grid
    partners: dict[int, int]  # positions of the matching columns
    closeness: float  # the share of cells that are the same, or 0 if the columns differ


def explain(first: Table, second: Table) -> Explanation:
    """Match two tables' columns and rows. Neither headers nor any order need be the same."""
    return align(first, second).explanation


def align(left_table: Table, right_table: Table) -> Alignment:
    """`explain`, with what it found on the way."""
    left, right = side_by_side(left_table, right_table)
    columns = np.split(signatures([left.rows, right.rows])[0], [len(left.rows[0])])
    similarity = similarities(columns[0][None], columns[1][None])[0]
    first, second, overlap = _best_pairing(left, right, similarity)
    share = shares(left, right, overlap)
    # Rows that are the same bear out every pair of columns.
    scores = 1 - (1 - similarity[first, second]) * (1 - max(share.left, share.right))

    estimated = bool(left.table.sampled_from or right.table.sampled_from)
    shared = round(min(share.left * left.row_count, share.right * right.row_count))
    changed = 0
    if overlap.count:
        found = changed_rows(left.cells[:, first], right.cells[:, second], overlap)
        changed = min(round(found * shared / overlap.count), min(left.row_count, right.row_count) - shared)
    all_left, all_right = _covers(left, first), _covers(right, second)
    longer = max(left, right, key=lambda grid: grid.row_count)
    same_checksum = left.table.checksum is not None and left.table.checksum == right.table.checksum
    may_be_copy = all_left and all_right and (same_checksum or not share.repeats_unknown)
    closeness = _closeness(longer, shared, changed, len(first)) if may_be_copy else 0.0

    inside = all_left and share.all_left and left.row_count <= right.row_count
    around = all_right and share.all_right and right.row_count <= left.row_count
    relation: Relation
    if inside != around:
        relation = "contained" if inside else "contains"
    elif (inside and may_be_copy) or closeness >= NEAR_DUPLICATE:
        relation = "duplicate"
    elif unionability(scores, *similarity.shape) >= UNIONABLE:
        relation = "unionable"
    else:
        keys = [shared_keys(left, i, right, j) for i, j in zip(first.tolist(), second.tolist(), strict=True)]
        scores = np.maximum(scores, keys)
        clear = scores >= CLEAR_MATCH
        relation = "related" if clear.any() else "unrelated"
        first, second, scores = first[clear], second[clear], scores[clear]
    matches = [
        ColumnMatch(left.rows[0][i], right.rows[0][j], round(float(score), 3))
        for i, j, score in zip(first, second, scores, strict=True)
    ]
    if same_checksum and shared == longer.row_count:
        estimated = False
    explanation = Explanation(relation, matches, shared, changed, left.row_count, right.row_count, estimated)
    return Alignment(
        explanation, left, right, dict(zip(first.tolist(), second.tolist(), strict=True)), closeness
    )


def _closeness(longer: Grid, shared: int, changed: int, width: int) -> float:
    """The share of the longer table's cells that the other has too, less what repeats give by chance."""
    if not shared or 2 * shared < longer.row_count:
        return 0.0
    # Of a row that occurs n times, any other slice of the same data has all but about √n.
    repeats = np.unique(row_hashes(longer.cells), return_counts=True)[1]
    telling = longer.row_count * float(np.sqrt(repeats).sum()) / len(longer.cells)
    return 1 - (longer.row_count - shared - changed * (1 - 1 / width)) / telling


def _best_pairing(left: Grid, right: Grid, similarity: Floats) -> tuple[Ints, Ints, Overlap]:
    """The matching of columns under which most cells are shared; without shared rows, that by similarity."""
    best = None
    for weights in _weights(left, right, similarity):
        partners = matching(weights[None])[0][0]
        first = np.flatnonzero(partners >= 0)
        second = partners[first]
        overlap = Overlap.of(left.cells[:, first], right.cells[:, second])
        whole = _covers(left, first) or _covers(right, second)
        if not (whole or _is_telling(left, right, first, overlap)):
            overlap = Overlap(np.zeros_like(overlap.left), np.zeros_like(overlap.right))
        if best is None or overlap.count * len(first) > best[2].count * len(best[0]):
            best = first, second, overlap
        if whole and (overlap.left.all() or overlap.right.all()):
            break
    assert best is not None  # there is always the matching by similarity
    return best


def _weights(left: Grid, right: Grid, similarity: Floats) -> Iterator[Floats]:
    yield similarity
    clear = np.where(similarity >= CLEAR_MATCH, similarity, 0)
    for agreement in agreements(left.cells, right.cells):
        yield np.where(agreement > 0.5, 1 + agreement + similarity / 1000, clear)


def _covers(grid: Grid, columns: Ints) -> bool:
    """Whether these are all the columns that hold anything."""
    return not np.delete(grid.cells, columns, axis=1).any()


def _is_telling(left: Grid, right: Grid, columns: Ints, overlap: Overlap) -> bool:
    """Where each table has columns of its own, rows may agree by chance: in a rank, a year, a constant."""
    if 2 * overlap.count < min(len(left.cells), len(right.cells)) or not overlap.count:
        return False

    def varying(cells: Hashes) -> int:
        return int((cells != cells[0]).any(axis=0).sum())

    matched = varying(left.cells[overlap.left][:, columns])
    return matched >= 2 and 2 * matched > min(varying(left.cells), varying(right.cells))
