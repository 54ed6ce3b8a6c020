"""Finding the groups of a lake's tables that could be stacked, and which of their columns is which.

Tables of one schema are treated as one. Schemas are gathered by their names first, so the matcher is asked
only where names differ.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.methods.columns.stackability import Schema, hold_same_records
from twinbench.serving.relations.lake.fingerprints import Fingerprints
from twinbench.serving.relations.lake.other_names import joined_by_matcher, match_pairs
from twinbench.serving.relations.lake.same_names import Families, SameSchema
from twinbench.serving.relations.lake.tables import Lake, WorkItem
from twinbench.serving.relations.lake.union_columns import in_doubt, numbered_columns
from twinbench.serving.relations.matcher import Matcher

_VERSIONS_TRIED = 20  # of the earliest schemas, for each later one


@dataclass(frozen=True)
class Union:
    """Tables that could be stacked.

    Attributes:
        members: The tables of each schema, with the widest schema first.
        columns: For each member, a map from its columns' names to the union's columns, which count from 0.
    """

    members: list[SameSchema]
    columns: list[dict[str, int]]

    def columns_by_table(self) -> dict[int, dict[str, int]]:
        """The `columns` of each table's schema."""
        schemas = zip(self.members, self.columns, strict=True)
        return {table: columns for member, columns in schemas for table in member.tables.tolist()}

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
        """The tables of all members."""
        return np.concatenate([np.zeros(0, np.int64), *(member.tables for member in self.members)])


def find_unions(lake: Lake, prints: Fingerprints, ranked: Ints, matcher: Matcher) -> list[Union]:
    """The groups of two tables or more among those in `ranked`."""
    families = Families()
    for member in _schemas(lake, prints, ranked):
        families.add(member)
    groups = [
        group
        for group in joined_by_matcher(lake, families.finish(), matcher)
        if sum(len(member.tables) for family in group for member in family.members) > 1
    ]
    questions = [(member, group[0].first) for group in groups for member in in_doubt(group, matcher)]
    # A schema's last table is used, so that the first schema isn't matched with the very same table.
    pairs = [(int(member.tables[-1]), int(first.tables[0])) for member, first in questions]
    answers = dict(zip((table for table, _ in pairs), match_pairs(lake, pairs, matcher), strict=True))
    numbered = (list(numbered_columns(group, answers, matcher)) for group in groups)
    unions = (Union([member for member, _ in each], [columns for _, columns in each]) for each in numbered)
    return [union for union in unions if len(union.tables) > 1]


def _schemas(lake: Lake, prints: Fingerprints, ranked: Ints) -> Iterator[SameSchema]:
    """The tables gathered by their schema, with the widest schema first."""
    by_width = ranked[np.argsort(-prints.facts["width"][ranked], kind="stable")]
    same: defaultdict[int, list[int]] = defaultdict(list)
    for table, schema in zip(by_width.tolist(), prints.facts["schema"][by_width].tolist(), strict=True):
        same[schema or -1 - table].append(table)  # a table whose names say little stays on its own
    items = ((None, [lake.stored(tables[0], False)]) for tables in same.values())
    schemas = chain.from_iterable(lake.map(_schemas_of, None, items, len(same), "reading schemas"))
    for tables, schema in zip(same.values(), schemas, strict=True):
        yield SameSchema(np.array(tables), schema)


def _schemas_of(_: None, batch: list[WorkItem]) -> list[Schema]:
    return [table.grid().schema for _, (table,) in batch]
