"""Which column of each of a group's schemas is which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from twinbench.methods.columns.stackability import ColumnSummary, Schema, may_match
from twinbench.methods.features.columns.headers import is_placeholder
from twinbench.serving.relations.lake.other_names import Matched
from twinbench.serving.relations.lake.same_names import Family, SameSchema
from twinbench.serving.relations.matcher import Matcher


def in_doubt(group: list[Family], matcher: Matcher) -> Iterator[SameSchema]:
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
    """For each name that the first schema lacks, the first schema's names that share a table with it."""
    first_names = {column.name for column in first}
    beside: defaultdict[str, set[str]] = defaultdict(set)
    for member in members:
        names = {column.name for column in member.schema}
        for name in names - first_names:
            beside[name] |= names & first_names
    return beside


def _may_be_renamed(column: ColumnSummary, first: Schema, beside: set[str]) -> bool:
    return any(other.name not in beside and may_match(column.kind, other.kind) for other in first)


def numbered_columns(
    group: list[Family], answers: dict[int, Matched], matcher: Matcher
) -> Iterator[tuple[SameSchema, dict[str, int]]]:
    """Each schema, with the group's column for each of its names. Those of the first schema count from 0.

    `answers` has the matcher's result for each schema that was `in_doubt`, under its last table. A schema
    that a user's matcher doesn't find stackable is left out.
    """
    first = group[0].first
    of_first = {column.name: number for number, column in enumerate(first.schema)}
    beside = _names_beside([member for family in group for member in family.members], first.schema)
    new_numbers = count(len(of_first))
    of_group = {
        column.name: of_first[column.name] for column in first.schema if not is_placeholder(column.header)
    }
    for family in group:
        # Within a family, even `Column 3` always means the same.
        of_family = dict(of_first) if family is group[0] else {}
        for member in family.members:
            answer = answers.get(int(member.tables[-1]), Matched(1, {}))
            if answer.margin < 1 and not matcher.is_default:
                continue
            numbers = {
                name: of_first[other]
                for name, other in answer.names.items()
                if member is not first
                and other not in beside.get(name, ())
                and (name not in of_family or not matcher.is_default)
            }
            taken = set(numbers.values())
            for column in member.schema:
                if column.name not in numbers:
                    known = of_family.get(column.name, of_group.get(column.name))
                    numbers[column.name] = next(new_numbers) if known is None or known in taken else known
                    taken.add(numbers[column.name])
                of_family.setdefault(column.name, numbers[column.name])
                if not is_placeholder(column.header):
                    of_group.setdefault(column.name, numbers[column.name])
            yield member, numbers
