"""Gathering the schemas that can be stacked by their columns' names, which takes no matcher."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from twinbench.core.arrays import Ints
from twinbench.methods.columns.stackability import ColumnSummary, Schema, margin
from twinbench.methods.features.columns.equal_names import same_names

# A schema is compared with the families that have one of its rarest names, up to a limit for each name.
_NAMES_LOOKED_UP, _FAMILIES_A_NAME = 4, 12
# Where a lake has several projections of one table, a further one needs only part of the evidence.
_SEVERAL_PROJECTIONS, _SHARE_FOR_A_PROJECTION = 3, 0.5
# With fewer families than this, a lake doesn't show which names are rare.
_MANY_FAMILIES = 10


@dataclass(frozen=True, slots=True)
class SameSchema:
    """Tables with the same names and kinds of columns. The first stands for all."""

    tables: Ints
    schema: Schema


@dataclass(eq=False)
class Family:
    """Schemas that can be stacked by their names. The first is the widest.

    Attributes:
        columns: The columns of all its schemas, by name.
        name_sets: The first few of their different sets of names.
    """

    members: list[SameSchema]
    columns: dict[str, ColumnSummary] = field(default_factory=dict)
    name_sets: set[frozenset[str]] = field(default_factory=set)

    @property
    def first(self) -> SameSchema:
        """The widest schema, which stands for the family."""
        return self.members[0]

    def margin_of(self, schema: Schema, rare_names: Container[str]) -> float:
        """The `margin` for adding a schema that is no wider than the first. Any member's columns count."""
        first = self.first.schema
        names = [column.name for column in schema]
        first_names = [column.name for column in first]
        elsewhere = set(names).difference(first_names)
        # Half must be in the first, which stops chains that lead to another kind of table in small steps.
        if 2 * len(elsewhere) > len(names):
            return 0.0
        known = [
            *first,
            *(self.columns[name] for name in names if name in elsewhere and name in self.columns),
        ]
        pairs = same_names(names, [column.name for column in known])
        found = margin(schema, known, pairs, len(first) - len(schema), rare_names)
        is_new_extract = 1 < len(names) == len(pairs) and frozenset(names) not in self.name_sets
        if is_new_extract and len(self.name_sets) >= _SEVERAL_PROJECTIONS:
            return found / _SHARE_FOR_A_PROJECTION
        return found


class Families:
    """Each schema joins the family that suits it best, or founds one. Add the widest first."""

    def __init__(self) -> None:
        self._families: list[Family] = []
        self._by_name: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, member: SameSchema) -> None:
        """Place one more schema."""
        number = self._best(member.schema, len(self._families))
        if number is None:
            number = len(self._families)
            self._families.append(Family([]))
        self._join(number, [member])

    def finish(self) -> list[Family]:
        """The families, widest first. One that a later schema has linked to an earlier family joins that."""
        for number, family in enumerate(self._families):
            earlier = self._best(family.first.schema, number)
            if earlier is not None:
                self._join(earlier, family.members)
                family.members = []
        return [family for family in self._families if family.members]

    def _best(self, schema: Schema, before: int) -> int | None:
        holders = sorted(filter(None, (self._by_name.get(column.name) for column in schema)), key=len)
        half = _FAMILIES_A_NAME // 2
        candidates = {
            number for each in holders[:_NAMES_LOOKED_UP] for number in (*each[:half], *each[-half:])
        }
        rare_names = {column.name for column in schema if self._is_rare(column.name, before)}
        margins = {
            number: self._families[number].margin_of(schema, rare_names)
            for number in sorted(candidates)
            if number < before and self._families[number].members
        }
        best = max(margins, key=margins.__getitem__, default=None)
        return best if best is not None and margins[best] >= 1 else None

    def _is_rare(self, name: str, own: int) -> bool:
        """Whether only one family has this name, besides the family numbered `own`."""
        holders = self._by_name.get(name, ())
        if len(self._families) < _MANY_FAMILIES or len(holders) > _FAMILIES_A_NAME:
            return False
        return sum(number != own and bool(self._families[number].members) for number in holders) == 1

    def _join(self, number: int, members: list[SameSchema]) -> None:
        family = self._families[number]
        family.members += members
        for member in members:
            if len(family.name_sets) < _SEVERAL_PROJECTIONS:
                family.name_sets.add(frozenset(column.name for column in member.schema))
        for column in (column for member in members for column in member.schema):
            if column.name not in family.columns:
                family.columns[column.name] = column
                self._by_name[column.name].append(number)
