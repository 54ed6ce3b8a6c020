"""Joining the families of schemas whose columns have other names, by asking the matcher about few pairs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from twinbench.core.row_hash import Hashes
from twinbench.methods.columns.stackability import Schema, margin
from twinbench.methods.features.characters import hashed_words
from twinbench.methods.features.columns.headers import is_placeholder
from twinbench.methods.features.minhash import MinHashes, jaccard, min_hashes, similar_pairs
from twinbench.serving.relations.lake.same_names import Family
from twinbench.serving.relations.lake.tables import Lake, StoredTable, WorkItem
from twinbench.serving.relations.matcher import Matcher
from twinbench.serving.relations.pairing import pair_columns

_BANDS, _LEAST_JACCARD = 8, 0.15
_ROWS_OF_WORDS = 30
# The matcher gets this many pairs of families, the likeliest first, and one more for every ten families.
_PAIRS_TRIED = 200
_FEW_FAMILIES = 60  # all their pairs are candidates
_PAIRS_A_BATCH = 32


class Matched(NamedTuple):
    """What the matcher made of two tables.

    Attributes:
        margin: 1 or more if they are stackable.
        names: Maps the name of each matched column of the first table to the name of its match.
    """

    margin: float
    names: dict[str, str]


def joined_by_matcher(lake: Lake, families: list[Family], matcher: Matcher) -> list[list[Family]]:
    """Gather the families into groups. Each is checked against its group's first, so there are no chains."""
    firsts = [int(family.first.tables[0]) for family in families]
    candidates = _likely_pairs(lake, families, firsts)
    results = match_pairs(lake, [(firsts[later], firsts[earlier]) for earlier, later in candidates], matcher)
    stackable = sorted(
        (later, -found.margin, earlier)
        for (earlier, later), found in zip(candidates, results, strict=True)
        if found.margin >= 1
    )
    joined: dict[int, int] = {}
    for later, _, earlier in stackable:
        head = joined.get(earlier, earlier)
        if later in joined:
            continue
        if (
            head == earlier
            or _matched(matcher, *(lake.stored(firsts[each], False) for each in (later, head))).margin >= 1
        ):
            joined[later] = head
    groups: defaultdict[int, list[Family]] = defaultdict(list)
    for number, family in enumerate(families):
        groups[joined.get(number, number)].append(family)
    return list(groups.values())


def _likely_pairs(lake: Lake, families: list[Family], firsts: list[int]) -> list[tuple[int, int]]:
    """The pairs of families that share most words. In a small lake, any pair may be among them."""
    items = ((None, [lake.stored(table, False)]) for table in firsts)
    parts = lake.map(_word_signatures, None, items, len(firsts), "reading words")
    in_headers, in_cells = np.concatenate(list(parts), axis=1)
    if len(families) <= _FEW_FAMILIES:
        pairs = np.array(list(combinations(range(len(families)), 2)), np.int64).reshape(-1, 2)
    else:
        similar = [similar_pairs(signatures, _BANDS, _LEAST_JACCARD) for signatures in (in_headers, in_cells)]
        pairs = np.unique(np.concatenate(similar), axis=0)
    likeness = sum(jaccard(*signatures[pairs.T]) for signatures in (in_headers, in_cells))
    found: list[tuple[int, int]] = []
    for earlier, later in pairs[np.argsort(-likeness, kind="stable")].tolist():
        if len(found) >= _PAIRS_TRIED + len(families) // 10:
            break
        if _kinds_allow(families[later].first.schema, families[earlier].first.schema):
            found.append((earlier, later))
    return found


def _word_signatures(_: None, batch: list[WorkItem]) -> MinHashes:
    """The MinHash signatures of the words in each table's header, and in its cells: (2, tables, SIZE)."""
    grids = [table.grid() for _, (table,) in batch]
    headers = [" ".join(cell for cell in grid.header if not is_placeholder(cell)) for grid in grids]
    cells = [
        " ".join(
            value[:100] for each in grid.read if each.kind == "text" for value in each.values[:_ROWS_OF_WORDS]
        )
        for grid in grids
    ]
    signatures = []
    for texts in (headers, cells):
        owners, words = hashed_words(texts)
        members: Hashes = words.astype(np.uint64)
        signatures.append(min_hashes(members, owners, len(grids)))
    return np.stack(signatures)


def _kinds_allow(narrow: Schema, wide: Schema) -> bool:
    """Whether the tables' widths and kinds of columns would let them be stacked under other names."""
    kinds = [Counter(column.kind for column in schema) for schema in (narrow, wide)]
    any_kind = sum(each["flag"] + each["empty"] for each in kinds)
    matchable = sum(min(kinds[0][kind], kinds[1][kind]) for kind in ("number", "date", "text")) + any_kind
    return 3 * min(matchable, len(narrow)) >= 2 * len(wide)


def match_pairs(lake: Lake, pairs: Sequence[tuple[int, int]], matcher: Matcher) -> list[Matched]:
    """Ask the matcher about each pair of tables."""
    items = ((None, [lake.stored(table, False) for table in pair]) for pair in pairs)
    parts = lake.map(_match_batch, matcher, items, len(pairs), "matching columns", _PAIRS_A_BATCH)
    return list(chain.from_iterable(parts))


def _match_batch(matcher: Matcher, batch: list[WorkItem]) -> list[Matched]:
    return [_matched(matcher, *tables) for _, tables in batch]


def _matched(matcher: Matcher, first: StoredTable, second: StoredTable) -> Matched:
    left, right = first.grid(), second.grid()
    pairs = pair_columns(left, right, matcher).pairs
    names = {left.names[i]: right.names[j] for i, j in pairs.items()}
    return Matched(margin(left.schema, right.schema, pairs), names)
