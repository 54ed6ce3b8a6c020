"""What two tables have in common: their matching columns, and how many of their rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from twinbench.methods.features.columns.equal_names import same_names
from twinbench.serving.relations.chance import is_no_accident, row_bits
from twinbench.serving.relations.grids import Grid, hashed
from twinbench.serving.relations.matcher import Matcher
from twinbench.serving.relations.pairing import Pairing, is_most_of_both, pair_columns, settled
from twinbench.serving.relations.row_comparison import RowComparison
from twinbench.serving.relations.sampled import (
    Shares,
    estimated_shares,
    meeting_samples,
    samples_rule_out_copies,
    without_other_rows,
)

NEAR_DUPLICATE = 0.9  # the share of cells that must be the same, in both tables


@dataclass(frozen=True)
class Overlap:
    """What two grids have in common. `Explanation` describes the fields that it has too.

    Attributes:
        rows: The comparison of their rows. It is None for exact copies, and for tables that share no rows.
        left_is_inside: Whether the right table has every row and every column of the left.
        may_be_part: Whether samples suggest that one table is inside the other, but don't show it.
        closeness: The share of the longer table's cells that the other has too, or 0 if their columns differ.
        exact: Whether their headers and cells are the same text. Their captions may differ.
        rows_identify: Whether the shared rows are more than unrelated records of the same kind would share.
    """

    left: Grid
    right: Grid
    pairing: Pairing
    rows: RowComparison | None = None
    shared_rows: int = 0
    left_is_inside: bool = False
    right_is_inside: bool = False
    may_be_part: bool = False
    closeness: float = 0
    estimated: bool = False
    exact: bool = False
    rows_identify: bool = False

    @property
    def changed_rows(self) -> int:
        """The rows that differ in one cell. Counting them reads the unshared rows again, so it is lazy."""
        if not (self.rows and self.rows_identify):
            return 0
        edited = self.rows.edited
        one_cell = edited.scaled(np.count_nonzero(edited.unequal.sum(axis=1) == 1))
        unshared = min(self.left.row_count, self.right.row_count) - self.shared_rows
        return min(round(one_cell * self.shared_rows / self.rows.count), unshared)

    @property
    def repeats_records(self) -> bool:
        """Whether one table has all rows of the other, in the columns that both have."""
        return self.rows_identify and self.shared_rows == min(self.left.row_count, self.right.row_count)


def find_overlap(left: Grid, right: Grid, matcher: Matcher) -> Overlap:
    """Pair the columns and compare the rows. A sample's other rows are read only if it leaves a doubt."""
    if _is_exact(left, right):
        return Overlap(
            left, right, _exact_pairing(left, right, matcher), None, left.row_count, closeness=1, exact=True
        )
    pairing = pair_columns(left, right, matcher)
    found = _compared(without_other_rows(left), without_other_rows(right), pairing)
    if not (found.estimated and left.is_complete and right.is_complete):
        return found

    if samples_rule_out_copies(left, right, found.shared_rows):
        return found
    for candidate in _pairings_of_all_rows(left, right, pairing, matcher):
        whole = _compared(left, right, candidate)
        if whole.shared_rows:
            return whole
        if candidate.pairs == pairing.pairs:
            found = whole
    return found


def _is_exact(left: Grid, right: Grid) -> bool:
    if left.row_count != right.row_count or {*left.table.header, ""} != {*right.table.header, ""}:
        return False
    digest = left.table.exact_digest
    return digest is not None and digest == right.table.exact_digest


def _exact_pairing(left: Grid, right: Grid, matcher: Matcher) -> Pairing:
    by_name = same_names(left.names, right.names)
    # Only the rows tell which of several columns with one name is which.
    if any("\0" in name for name in left.names):
        by_rows = pair_columns(left, right, matcher).pairs
        if len(by_rows) >= len(by_name):
            return settled(by_rows)
    return settled(by_name)


def _pairings_of_all_rows(left: Grid, right: Grid, pairing: Pairing, matcher: Matcher) -> Iterator[Pairing]:
    """The pairings under which one table could be a copy or a part of the other, with any further columns."""
    narrower = min(left.width, right.width)
    by_name = same_names(left.names, right.names)
    named = Pairing(by_name, {i: pairing.scores.get(i, 0.0) for i in by_name})
    known = [pairing] if by_name == pairing.pairs else [pairing, named]
    yield from (each for each in known if len(each.pairs) == narrower)
    if len(by_name) < narrower and _may_be_renamed_part(left, right, len(pairing.pairs)):
        by_rows = pair_columns(*meeting_samples(left, right), matcher)
        if len(by_rows.pairs) == narrower and by_rows.pairs != pairing.pairs:
            yield by_rows
    yield from (each for each in known if narrower > len(each.pairs) > narrower / 2)


def _may_be_renamed_part(left: Grid, right: Grid, matches: int) -> bool:
    """Whether the narrower table's kinds of columns are in the other, and many of its columns seem to be."""
    narrower, wider = sorted((left, right), key=lambda grid: grid.width)
    own, others = (Counter(column.kind for column in grid.read) for grid in (narrower, wider))
    if any(own[kind] > others[kind] for kind in ("number", "date")):
        return False
    is_shared = np.isin(narrower.values, wider.values) & (narrower.values != 0)
    return 2 * matches >= narrower.width or bool(3 * is_shared.any(axis=0).sum() >= narrower.width)


def _compared(left: Grid, right: Grid, pairing: Pairing) -> Overlap:
    pairs, estimated = pairing.pairs, not (left.is_complete and right.is_complete)
    nothing_shared = Overlap(left, right, pairing, estimated=estimated)
    if not (pairs and left.height and right.height):
        return nothing_shared
    rows = RowComparison(left, right, pairs)
    all_left, all_right = left.holds_only(pairs), right.holds_only(pairs.values())
    if not rows.count or not (all_left or all_right or _is_most_of_both(rows)):
        return nothing_shared

    if estimated:
        shares = estimated_shares(left, right, rows.shared[0])
        shared = round(min(shares.left * left.row_count, shares.right * right.row_count))
    else:
        shared = rows.count
        shares = Shares(0, 0, shared == len(rows.hashes[0]), shared == len(rows.hashes[1]))
    found = replace(nothing_shared, rows=rows, shared_rows=shared)
    if not _rows_identify_themselves(rows, pairing):
        return found

    left_fits = all_left and shares.all_left and left.row_count <= right.row_count
    right_fits = all_right and shares.all_right and right.row_count <= left.row_count
    # A table is inside the other only if each of its rows was seen there.
    left_is_inside = left_fits and rows.count == left.row_count
    right_is_inside = right_fits and rows.count == right.row_count
    same_checksum = left.table.checksum is not None and left.table.checksum == right.table.checksum
    may_be_copy = all_left and all_right and (same_checksum or not shares.repeats_unknown)
    is_mostly_shared = 2 * shared >= min(left.row_count, right.row_count)
    return replace(
        found,
        pairing=settled(pairs) if is_mostly_shared else pairing,
        rows_identify=True,
        left_is_inside=left_is_inside,
        right_is_inside=right_is_inside,
        may_be_part=(left_fits or right_fits) and not (left_is_inside or right_is_inside),
        closeness=_closeness(rows, shared) if may_be_copy else 0,
    )


def _is_most_of_both(rows: RowComparison) -> bool:
    left, right = rows.grids
    if 2 * rows.count < min(map(len, rows.hashes)):
        return False
    return is_most_of_both(left, right, hashed(rows.text(0, rows.shared[0][: left.height])))


def _rows_identify_themselves(rows: RowComparison, pairing: Pairing) -> bool:
    left, right = rows.grids
    shorter, longer = sorted(rows.hashes, key=len)
    same_names_and_rows = rows.count == len(longer) and pairing.pairs == same_names(left.names, right.names)
    if same_names_and_rows and len(pairing.pairs) == left.width == right.width:
        return True
    grid, columns = (left, rows.pairs.keys()) if longer is rows.hashes[0] else (right, rows.pairs.values())
    bits_per_row = row_bits(grid.columns[column] for column in columns)
    return is_no_accident(shorter, longer, bits_per_row, pairing.bits_spent)


def _closeness(rows: RowComparison, shared: int) -> float:
    """The share of the longer table's cells that the other has too, less what repeats give by chance."""
    side = max((0, 1), key=lambda each: rows.grids[each].row_count)
    row_count, hashes = rows.grids[side].row_count, rows.hashes[side]
    if 2 * shared < row_count:
        return 0.0
    edited = rows.edited
    equal_in_edited = edited.scaled(np.count_nonzero(~edited.unequal)) / len(rows.pairs) * shared / rows.count
    # Of a row that occurs n times, any other slice of the same data has all but about √n.
    repeats = np.unique(hashes, return_counts=True)[1]
    telling = row_count * float(np.sqrt(repeats).sum()) / len(hashes)
    return 1 - max(row_count - shared - equal_in_edited, 0) / telling
