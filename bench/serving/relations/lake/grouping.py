"""A lake's groups: its copies, its subsets, and the tables that are left to stack."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.methods.features.columns.equal_names import column_names
from twinbench.serving.relations.files import content_differences
from twinbench.serving.relations.groups import RELATIONS, Group, GroupColumn, GroupRelation, Member
from twinbench.serving.relations.lake.duplicates import identical_sets, near_copies
from twinbench.serving.relations.lake.fingerprints import Fingerprints, fingerprints_of
from twinbench.serving.relations.lake.links import Link
from twinbench.serving.relations.lake.subsets import subsets
from twinbench.serving.relations.lake.tables import Lake
from twinbench.serving.relations.lake.unions import Union, find_unions
from twinbench.serving.relations.matcher import Matcher


def find_groups(lake: Lake, matcher: Matcher) -> list[Group]:
    """The lake's groups, ordered by relation, and then from the largest down."""
    if not lake.names:
        return []
    prints = fingerprints_of(lake)
    names = _names_of_identical_sets(lake, prints)
    lake = replace(lake, names=names)
    ranked = _ranked(prints, names)
    ranks = np.full(len(names), len(names))
    ranks[ranked] = np.arange(len(ranked))

    copies = near_copies(lake, prints, ranked, matcher)
    unions = find_unions(lake, prints, ranked, matcher)
    is_original = np.ones(len(names), bool)
    is_original[list(copies)] = False
    inside = subsets(lake, prints, unions, ranks, is_original, matcher)
    parts = {table: link for table, link in inside.items() if link.member.relation != "overlapping"}

    builder = _GroupBuilder(lake, prints)
    with_copies = [table for table in ranked.tolist() if len(names[table]) > 1 and table not in copies]
    groups = [
        *builder.linked("duplicate", copies, with_copies),
        *builder.linked("contained", parts),
        *builder.stackable(unions, copies, inside, ranks),
    ]
    return sorted(
        groups, key=lambda each: (RELATIONS.index(each.relation), -len(each.tables), each.tables[0])
    )


def _names_of_identical_sets(lake: Lake, prints: Fingerprints) -> list[Sequence[str]]:
    """The names of each table. Among identical tables, one gets all their names, and the others get none."""
    names = list(lake.names)
    firsts = identical_sets(prints)
    sets = defaultdict(list)
    for table in np.flatnonzero(np.bincount(firsts)[firsts] > 1).tolist():
        sets[firsts[table]].append(table)
    for tables in sets.values():
        chosen = min(tables, key=lambda table: lake.name_order(names[table][0]))
        all_names = sorted((name for table in tables for name in names[table]), key=lake.name_order)
        for table in tables:
            names[table] = all_names if table == chosen else ()
    return names


def _ranked(prints: Fingerprints, names: Sequence[Sequence[str]]) -> Ints:
    """The tables that have names, ordered so that the best original of any copies comes first.

    That is the longest and widest, then the most often copied, and then the one with most text, which has
    not lost leading zeros or digits.
    """
    by_name = np.array(sorted((n for n, each in enumerate(names) if each), key=lambda n: names[n][0]))
    facts, copies = prints.facts[by_name], np.array([len(names[table]) for table in by_name.tolist()])
    return by_name[np.lexsort((-facts["characters"], -copies, -facts["width"], -facts["rows"]))]


@dataclass(frozen=True)
class _GroupBuilder:
    lake: Lake
    prints: Fingerprints

    def linked(
        self, relation: GroupRelation, links: dict[int, Link], alone: Iterable[int] = ()
    ) -> Iterator[Group]:
        """A group for each table that others are linked to, and for each that is `alone` with its copies."""
        linked_to: defaultdict[int, list[int]] = defaultdict(list, {table: [] for table in alone})
        for table in sorted(links, key=lambda each: self.lake.names[each][0]):
            first = links[table].to
            while first in links:
                first = links[first].to
            linked_to[first].append(table)

        for first, tables in linked_to.items():
            columns: dict[Hashable, GroupColumn] = {}
            members = [Member(self.lake.names[first][0], "first", None, self._rows(first))]
            if relation == "duplicate":
                members += self._identical(first)
            self._add_columns(columns, first, members, self._column_keys(first, links))
            for table in sorted(tables, key=lambda each: links[each].member.relation != "identical"):
                own = [self._with_file_differences(links[table].member), *self._identical(table)]
                self._add_columns(columns, table, own, self._column_keys(table, links))
                members += own
            yield self._group(relation, members, columns)

    def stackable(
        self, unions: list[Union], copies: dict[int, Link], inside: dict[int, Link], ranks: Ints
    ) -> Iterator[Group]:
        """A group for each union that has two tables left without its copies, subsets and other versions."""
        # One that overlaps with no row of its own is a subset with a column of its own.
        used = {
            table
            for table, link in inside.items()
            if link.member.relation != "overlapping" or not link.member.different_rows
        }
        for union in sorted(unions, key=lambda each: -len(each.tables)):
            columns_of = union.columns_by_table()
            versions: dict[int, int] = {}
            for table in sorted(columns_of.keys() - union.other_versions(), key=ranks.__getitem__):
                original = copies[table].to if table in copies else table
                if original not in used:
                    versions.setdefault(original, table)
            if len(versions) > 1:
                used.update(versions)
                yield self._unionable({table: columns_of[table] for table in versions.values()}, inside)

    def _unionable(self, columns_of: dict[int, dict[str, int]], inside: dict[int, Link]) -> Group:
        first = max(columns_of, key=lambda table: len(columns_of[table]))
        first_name = self.lake.names[first][0]
        members: list[Member] = []
        columns: dict[Hashable, GroupColumn] = {}
        for table in sorted(columns_of, key=lambda each: (each != first, self.lake.names[each][0])):
            if table in inside and inside[table].to in columns_of:
                members.append(inside[table].member)
            elif table == first:
                members.append(Member(first_name, "first", None, self._rows(table)))
            else:
                members.append(Member(self.lake.names[table][0], "unionable", first_name, self._rows(table)))
            keys = [columns_of[table][name] for name in column_names(self.prints.headers[table])]
            self._add_columns(columns, table, members[-1:], keys)
        return self._group("unionable", members, columns)

    def _rows(self, table: int) -> int:
        return int(self.prints.facts["rows"][table])

    def _identical(self, table: int) -> list[Member]:
        """The other places that hold a table. Each is compared with the first whose file holds the same."""
        first, *others = self.lake.names[table]
        if not others:
            return []
        originals = {self.lake.other_content(first): first}
        members = []
        for name in others:
            original = originals.setdefault(self.lake.other_content(name), name)
            member = Member(name, "identical", first if original == name else original, self._rows(table))
            members.append(self._with_file_differences(member))
        return members

    def _with_file_differences(self, member: Member) -> Member:
        other = str(member.to)
        contents = self.lake.other_content(member.table), self.lake.other_content(other)
        found = content_differences(contents, ("it", other))
        if not found:
            return member
        relation = "equivalent" if member.relation == "identical" else member.relation
        return replace(member, relation=relation, differences=[*member.differences, *found])

    def _column_keys(self, table: int, links: dict[int, Link]) -> list[str]:
        """For each of a table's columns, the name of its match in the first table of its group."""
        names = list(column_names(self.prints.headers[table]))
        while table in links:
            _, table, columns = links[table]
            if columns is not None:
                names = [columns.get(name, f"\0{name}") for name in names]
        return names

    def _add_columns(
        self,
        columns: dict[Hashable, GroupColumn],
        table: int,
        members: list[Member],
        keys: Sequence[Hashable],
    ) -> None:
        for key, header in zip(keys, self.prints.headers[table], strict=True):
            if key not in columns:
                columns[key] = GroupColumn(header, {})
            for member in members:
                columns[key].headers[member.table] = header

    def _group(
        self, relation: GroupRelation, members: list[Member], columns: dict[Hashable, GroupColumn]
    ) -> Group:
        exact = all(member.relation == "identical" for member in members[1:])
        tables = [member.table for member in members]
        return Group(relation, tables, exact, members, list(columns.values()), self.lake.has_sources)
