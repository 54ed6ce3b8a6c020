"""Which column is which: by shared rows where they settle it, and otherwise by the matcher."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.row_hash import Hashes, row_hashes
from twinbench.methods.columns.stackability import may_match, share_text
from twinbench.methods.features.columns.equal_names import same_names
from twinbench.methods.features.columns.headers import is_placeholder
from twinbench.serving.relations.agreement import agreements
from twinbench.serving.relations.chance import is_no_accident, pairing_bits, row_bits
from twinbench.serving.relations.grids import Grid
from twinbench.serving.relations.matcher import MOST_COLUMNS, Matcher, one_to_one
from twinbench.serving.relations.notations import agreed_notations, hashed_values
from twinbench.serving.relations.rows import equal_rows

_SAME_HEADER = 0.8  # of the narrower table's names
_FEWEST_SHARED_TEXTS = 4


@dataclass(frozen=True)
class Pairing:
    """The matching columns of two grids.

    Attributes:
        pairs: The right column of each left one that has a match, in the left table's order.
        scores: The score of each left column's match. It is 1 where shared rows or a shared header settle
            the match, and otherwise the matcher's.
        bits_spent: The `pairing_bits`, if the columns were paired to make the rows agree.
    """

    pairs: dict[int, int]
    scores: dict[int, float]
    bits_spent: float = 0


@dataclass(frozen=True)
class _Trial:
    """A pairing under which the tables share rows, and not by chance."""

    pairs: dict[int, int]
    shared: int
    is_total: bool  # whether all of one table is in the other
    bits_spent: float = 0


def pair_columns(left: Grid, right: Grid, matcher: Matcher) -> Pairing:
    """Pair columns one to one. The matcher isn't asked where equal names and rows leave no doubt."""
    by_name = same_names(left.names, right.names)
    best = _tried(left, right, by_name)
    leaves_no_choice = len(by_name) == min(left.width, right.width)
    if best and (best.is_total or (leaves_no_choice and 2 * best.shared > min(left.height, right.height))):
        return settled(best.pairs)

    scores = matcher.scores(left, right)
    beyond_limit = {i: j for i, j in by_name.items() if max(i, j) >= MOST_COLUMNS}
    for pairs, bits_spent in _candidates(left, right, matcher, scores, beyond_limit):
        if best and best.is_total:
            break
        trial = _tried(left, right, pairs, bits_spent) if pairs != by_name else None
        if trial and (best is None or trial.shared * len(pairs) > best.shared * len(best.pairs)):
            best = trial

    certain = best.pairs if best else beyond_limit
    declared = matcher.declared(scores, certain)
    if not best and (by_header := _by_header(left, right, by_name, matcher)).items() - declared.items():
        certain = beyond_limit | by_header
        declared = matcher.declared(scores, certain)
    is_unexplained = not (best or by_name) and len(declared) < left.width
    if is_unexplained and (by_values := _by_values(left, right, matcher)):
        return by_values
    pairs = dict(sorted((certain | declared).items()))
    match_scores = {i: float(scores[i, j]) if i in declared else 1.0 for i, j in pairs.items()}
    return Pairing(pairs, match_scores, best.bits_spent if best else 0)


def settled(pairs: dict[int, int]) -> Pairing:
    """A pairing of which there is no doubt."""
    return Pairing(pairs, dict.fromkeys(pairs, 1.0))


def _by_header(left: Grid, right: Grid, by_name: dict[int, int], matcher: Matcher) -> dict[int, int]:
    """The pairs of equal names, if the headers are nearly the same. They settle columns that look alike."""
    if not matcher.is_default:
        return {}
    named = {i: j for i, j in by_name.items() if not is_placeholder(left.header[i])}
    if len(named) < max(_SAME_HEADER * min(left.width, right.width), 2):
        return {}
    return {i: j for i, j in named.items() if may_match(left.read[i].kind, right.read[j].kind)}


def _by_values(left: Grid, right: Grid, matcher: Matcher) -> Pairing | None:
    """The pairing found without the headers, if it is complete. Headers in two languages mislead `align`."""
    if not matcher.is_default or left.width != right.width:
        return None
    texts = [
        {value for each in grid.read if each.kind == "text" for value in each.values}
        for grid in (left, right)
    ]
    if len(texts[0] & texts[1]) < _FEWEST_SHARED_TEXTS:
        return None
    scores = matcher.scores(left, right, headers=False)
    pairs = matcher.declared(scores, {})
    sharing = sum(share_text(left.schema[i], right.schema[j]) for i, j in pairs.items())
    if len(pairs) < left.width or sharing < max(2, left.width / 4):
        return None
    return Pairing(pairs, {i: float(scores[i, j]) for i, j in pairs.items()})


def _candidates(
    left: Grid, right: Grid, matcher: Matcher, scores: Floats, fixed: dict[int, int]
) -> Iterator[tuple[dict[int, int], float]]:
    """Pairings to try, each with its `bits_spent`. All include the `fixed` pairs."""
    yield dict(sorted((fixed | matcher.declared(scores, fixed)).items())), 0
    # Columns that hold the same cells are told apart by their names, and then by the matcher.
    tie_breaks = (scores - scores.min()) / (np.ptp(scores) or 1) / 1000
    for i, j in same_names(left.names[:MOST_COLUMNS], right.names[:MOST_COLUMNS]).items():
        tie_breaks[i, j] += 1 / 500
    for agreement in agreements(left.values[:, :MOST_COLUMNS], right.values[:, :MOST_COLUMNS]):
        found = one_to_one(np.where(agreement > 0.5, 1 + agreement + tie_breaks, 0))
        pairs = {i: j for i, j in found.items() if i not in fixed and j not in fixed.values()} | fixed
        # A column that agrees in fewer rows, or only once both are read alike, may still be known.
        for extended in (pairs | matcher.declared(scores, pairs), pairs):
            yield dict(sorted(extended.items())), pairing_bits(len(found), max(scores.shape))


def _tried(left: Grid, right: Grid, pairs: dict[int, int], bits_spent: float = 0) -> _Trial | None:
    if not (pairs and left.height and right.height):
        return None
    covered = left.holds_only(pairs), right.holds_only(pairs.values())
    for left_cells, right_cells in _paired_cells(left, right, pairs):
        hashes = row_hashes(left_cells), row_hashes(right_cells)
        shared = equal_rows(*hashes)[0]
        is_total = (covered[0] and len(shared) == left.height) or (covered[1] and len(shared) == right.height)
        if is_total:
            break
    if not (len(shared) and (any(covered) or is_most_of_both(left, right, left_cells[shared]))):
        return None
    if not is_total and _agrees_only_in_commonest(left, right, pairs, left_cells, shared):
        return None
    longer, columns = (left, pairs.keys()) if left.height > right.height else (right, pairs.values())
    bits_per_row = row_bits(longer.columns[column] for column in columns)
    fewer, more = sorted(hashes, key=len)
    if not is_no_accident(fewer, more, bits_per_row, bits_spent):
        return None
    return _Trial(pairs, len(shared), is_total, bits_spent)


def _agrees_only_in_commonest(
    left: Grid, right: Grid, pairs: dict[int, int], cells: Hashes, shared: Ints
) -> bool:
    """Whether columns of different names agree only in their commonest value, as any two rare diseases do."""
    for at, (i, j) in enumerate(pairs.items()):
        if left.names[i] != right.names[j]:
            values, counts = np.unique(cells[:, at], return_counts=True)
            is_rare = cells[:, at] != values[counts.argmax()]
            if 2 * is_rare[shared].mean() < is_rare.mean():
                return True
    return False


def _paired_cells(left: Grid, right: Grid, pairs: dict[int, int]) -> Iterator[tuple[Hashes, Hashes]]:
    """The hashes of the paired columns' text, which are quickly made, and then those of their values."""
    left_columns, right_columns = list(pairs), list(pairs.values())
    yield left.texts[:, left_columns], right.texts[:, right_columns]
    in_left, in_right = agreed_notations(left, right, pairs)
    yield hashed_values(left, left_columns, in_left), hashed_values(right, right_columns, in_right)


def is_most_of_both(left: Grid, right: Grid, shared_cells: Hashes) -> bool:
    """Whether shared cells are most of a table's rows and columns, and more than a key and some constants.

    Where each table has columns of its own, anything less is a join or a coincidence.
    """
    if not len(shared_cells) or 2 * len(shared_cells) < min(left.height, right.height):
        return False
    varying = _varying_columns(shared_cells)
    return varying >= 2 and 2 * varying > min(_varying_columns(left.texts), _varying_columns(right.texts))


def _varying_columns(cells: Hashes) -> int:
    return int((cells != cells[0]).any(axis=0).sum())
