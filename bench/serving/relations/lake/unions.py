"""Finding the groups of a lake's tables that could be stacked, and which of their columns is which.

Tables of one schema are treated as one. Schemas are gathered by their names first, so the matcher is asked
only where names differ.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.row_hash import Hashes
from twinbench.methods.columns.stackability import Column, Schema, hold_same_records, margin, may_match
from twinbench.methods.features.characters import hashed_words
from twinbench.methods.features.columns.headers import is_placeholder
from twinbench.methods.features.minhash import MinHashes, jaccard, min_hashes, similar_pairs
from twinbench.serving.relations.lake.fingerprints import Fingerprints
from twinbench.serving.relations.lake.same_names import Families, Family, SameSchema
from twinbench.serving.relations.lake.tables import Lake, StoredTable, Task
from twinbench.serving.relations.matcher import Matcher
from twinbench.serving.relations.pairing import pair_columns

_BANDS, _LEAST_JACCARD = 8, 0.15
_ROWS_OF_WORDS = 30
# The matcher gets this many pairs of families, the likeliest first, and one more for every ten families.
_PAIRS_TRIED = 200
_FEW_FAMILIES = 60  # all their pairs are candidates
_PAIRS_A_BATCH = 32
_VERSIONS_TRIED = 20


@dataclass(frozen=True)
class Union:
    """Tables that could be stacked.

    Attributes:
        members: Those of each schema, the widest first.
        columns: For each member, by the name of each of its columns, the union's column. They count from 0.
        is_renamed: Whether the matcher paired any columns of different names.
    """

    members: list[SameSchema]
    columns: list[dict[str, int]]
    is_renamed: bool

    def other_versions(self) -> set[int]:
        """The tables that hold the same records as an earlier one of another schema."""
        found = set()
        for number, member in enumerate(self.members):
            if not any(column.is_varied for column in member.schema):
                continue
            positions = {self.columns[number][column.name]: at for at, column in enumerate(member.schema)}
            for earlier, columns in zip(
                self.members[: min(number, _VERSIONS_TRIED)], self.columns, strict=False
            ):
                own = (positions.get(columns[column.name]) for column in earlier.schema)
                pairs = {at: other for at, other in enumerate(own) if other is not None}
                if hold_same_records(earlier.schema, member.schema, pairs):
                    found.add(int(member.tables[0]))
        return found

    @property
    def tables(self) -> Ints:
        """Those of all members."""
        return np.concatenate([np.zeros(0, np.int64), *(member.tables for member in self.members)])


class _Matched(NamedTuple):
    margin: float
    names: dict[str, str]  # of each matched column of the first table, that of its match


def find_unions(lake: Lake, prints: Fingerprints, ranked: Ints, matcher: Matcher) -> list[Union]:
    """The groups of two tables or more among those in `ranked`."""
    families = Families()
    for member in _schemas(lake, prints, ranked):
        families.add(member)
    groups = [
        group
        for group in _joined_by_matcher(lake, families.finish(), matcher)
        if sum(len(member.tables) for family in group for member in family.members) > 1
    ]
    questions = [(member, group[0].first) for group in groups for member in _in_doubt(group, matcher)]
    # The last table of a schema is another than its first, where it has two.
    pairs = [(int(member.tables[-1]), int(first.tables[0])) for member, first in questions]
    answers = dict(zip((table for table, _ in pairs), _match(lake, pairs, matcher), strict=True))
    unions = (_union(group, answers, matcher) for group in groups)
    return [union for union in unions if len(union.tables) > 1]


def _schemas(lake: Lake, prints: Fingerprints, ranked: Ints) -> Iterator[SameSchema]:
    """The widest first."""
    by_width = ranked[np.argsort(-prints.facts["width"][ranked], kind="stable")]
    same: defaultdict[int, list[int]] = defaultdict(list)
    for table, schema in zip(by_width.tolist(), prints.facts["schema"][by_width].tolist(), strict=True):
        same[schema or -1 - table].append(table)
    tasks = ((None, [lake.stored(tables[0], False)]) for tables in same.values())
    schemas = chain.from_iterable(lake.map(_schemas_of, None, tasks, len(same), "reading schemas"))
    for tables, schema in zip(same.values(), schemas, strict=True):
        yield SameSchema(np.array(tables), schema)


def _schemas_of(_: None, batch: list[Task]) -> list[Schema]:
    return [table.grid().schema for _, (table,) in batch]


def _joined_by_matcher(lake: Lake, families: list[Family], matcher: Matcher) -> list[list[Family]]:
    """Each family is checked against the very first of the group that it joins, so there are no chains."""
    firsts = [int(family.first.tables[0]) for family in families]
    candidates = _likely_pairs(lake, families, firsts)
    results = _match(lake, [(firsts[later], firsts[earlier]) for earlier, later in candidates], matcher)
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
    """Of families, by the words in their headers and cells. In a small lake, all that could be stackable."""
    tasks = ((None, [lake.stored(table, False)]) for table in firsts)
    parts = lake.map(_word_signatures, None, tasks, len(firsts), "reading words")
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


def _word_signatures(_: None, batch: list[Task]) -> MinHashes:
    """(2, tables, SIZE): of the words in each table's header, and of those in its columns of text."""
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


def _match(lake: Lake, pairs: Sequence[tuple[int, int]], matcher: Matcher) -> list[_Matched]:
    tasks = ((None, [lake.stored(table, False) for table in pair]) for pair in pairs)
    parts = lake.map(_match_batch, matcher, tasks, len(pairs), "matching columns", _PAIRS_A_BATCH)
    return list(chain.from_iterable(parts))


def _match_batch(matcher: Matcher, batch: list[Task]) -> list[_Matched]:
    return [_matched(matcher, *tables) for _, tables in batch]


def _matched(matcher: Matcher, first: StoredTable, second: StoredTable) -> _Matched:
    left, right = first.grid(), second.grid()
    pairs = pair_columns(left, right, matcher).pairs
    names = {left.names[i]: right.names[j] for i, j in pairs.items()}
    return _Matched(margin(left.schema, right.schema, pairs), names)


def _in_doubt(group: list[Family], matcher: Matcher) -> Iterator[SameSchema]:
    """The schemas whose columns the matcher must pair with those of the group's first."""
    members = [member for family in group for member in family.members]
    if not matcher.is_default:  # names are trusted only as far as `align` trusts them
        yield from members
        return
    yield from (family.first for family in group[1:])
    first = group[0].first.schema
    known = {column.name for family in group for column in family.first.schema}
    beside = _names_beside(members, first)
    for member in members:
        new = [column for column in member.schema if column.name not in known]
        known.update(column.name for column in new)
        if any(_may_be_renamed(column, first, beside[column.name]) for column in new):
            yield member


def _names_beside(members: list[SameSchema], first: Schema) -> dict[str, set[str]]:
    """For each name that the first schema lacks, those of its names that stand in one table with it."""
    first_names = {column.name for column in first}
    beside: defaultdict[str, set[str]] = defaultdict(set)
    for member in members:
        names = {column.name for column in member.schema}
        for name in names - first_names:
            beside[name] |= names & first_names
    return beside


def _may_be_renamed(column: Column, first: Schema, beside: set[str]) -> bool:
    return any(other.name not in beside and may_match(column.kind, other.kind) for other in first)


def _union(group: list[Family], answers: dict[int, _Matched], matcher: Matcher) -> Union:
    first = group[0].first.schema
    of_first = {column.name: number for number, column in enumerate(first)}
    beside = _names_beside([member for family in group for member in family.members], first)
    named = {column.name: of_first[column.name] for column in first if not is_placeholder(column.header)}
    members, columns, width, is_renamed = [], [], len(first), False
    for family in group:
        known = dict(of_first if family is group[0] else named)
        for member in family.members:
            answer = answers.get(int(member.tables[-1]))
            if answer and answer.margin < 1 and not matcher.is_default:
                continue
            numbers = {}
            for name, other in answer.names.items() if answer and member is not group[0].first else ():
                is_open = name not in known or member is family.first or not matcher.is_default
                if is_open and other not in beside.get(name, ()):
                    numbers[name] = of_first[other]
                    is_renamed |= name != other
            taken = set(numbers.values())
            for column in member.schema:
                if column.name in numbers:
                    continue
                number = known.get(column.name, width)
                numbers[column.name] = number = width if number in taken else number
                taken.add(number)
                width += number == width
                if not is_placeholder(column.header):
                    named.setdefault(column.name, number)
            known = numbers | known if member is not family.first else known | numbers
            members.append(member)
            columns.append(numbers)
    return Union(members, columns, is_renamed)
