"""The columns of the stacked table, and which of them each input column goes to."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.core.table import Table
from twinbench.methods.features.values import read_column
from twinbench.serving.relations.explaining import match_columns
from twinbench.serving.relations.grids import Grid
from twinbench.serving.relations.matcher import Matcher
from twinbench.serving.stacking.corrections import Correction

# A table is matched with the first, and with this many of the latest others that brought new columns.
_LATEST_TABLES = 5
_YEAR = re.compile(r"(19|20)\d\d")


class Placement(NamedTuple):
    """Where a column goes, and why, as `StackedColumn.by` has it."""

    target: int | None  # None if it is left out
    by: str
    score: float | None = None


class _Origin(NamedTuple):
    """A table that brought new columns, with the output's column for each of its own."""

    table: Table
    targets: dict[int, int]


@dataclass
class Layout:
    """The output's columns, which grow as tables are placed. A table's columns never move once it is placed.

    Attributes:
        matcher: It pairs the columns whose names differ.
        names: The names of the output's columns. They differ in more than case, as databases need.
    """

    matcher: Matcher
    names: list[str] = field(default_factory=list)
    _origins: list[_Origin] = field(default_factory=list)
    # The output's column for a header, and its number among equal headers of its table.
    _by_name: dict[tuple[str, int], int] = field(default_factory=dict)
    _by_header: dict[tuple[str, ...], dict[int, Placement]] = field(default_factory=dict)

    def place(self, table: Table, label: str, corrected: Mapping[int, Correction]) -> list[Placement]:
        """A placement for each column: as corrected, or else by its name, or else by the matcher.

        A table without a header gets the first table's, by position.
        """
        if self._origins and not corrected and _lacks_header(table, (first := self._origins[0]).table):
            return [
                Placement(first.targets.get(position), "position") for position in range(len(table.header))
            ]
        known_columns = len(self.names)
        placed = self._as_corrected(label, corrected)
        # Tables with one header go to the same columns, whatever values each happens to hold.
        for position, earlier in self._by_header.get(table.header, {}).items():
            _offer(
                placed, position, earlier if earlier.by == "matcher" else Placement(earlier.target, "name")
            )
        keys = _name_keys(table.header)
        for position, key in enumerate(keys):
            if key[0] and key in self._by_name:
                _offer(placed, position, Placement(self._by_name[key], "name"))
        self._place_by_matcher(table, placed)

        for position, name in enumerate(table.header):
            if position not in placed:
                target = self._add_column(name or f"column_{position + 1}")
                placed[position] = Placement(target, "new" if self._origins else "first")
        if not self._origins:
            self._restore_order(placed)
        targets = {position: each.target for position, each in placed.items() if each.target is not None}
        for position, target in targets.items():
            if target >= known_columns:
                self._by_name.setdefault(keys[position], target)
        if len(self.names) > known_columns:
            self._origins.append(_Origin(table, targets))
        uncorrected = {position: each for position, each in placed.items() if position not in corrected}
        self._by_header.setdefault(table.header, uncorrected)
        return [placed[position] for position in range(len(table.header))]

    def _as_corrected(self, label: str, corrected: Mapping[int, Correction]) -> dict[int, Placement]:
        for name, uses in Counter(each.to.casefold() for each in corrected.values()).items():
            if name and uses > 1:
                raise UserError(f"The mapping sends {uses} columns of {label} to {quoted(name)}. Keep one.")
        placed = {}
        known = {name.casefold(): target for target, name in enumerate(self.names)}
        for position, correction in sorted(corrected.items()):
            name = correction.to
            target = known.get(name.casefold())
            if name and target is None:
                target = self._add_column(name)
                self._by_name.setdefault((name.casefold(), 1), target)
            placed[position] = Placement(target, "position" if correction.has_no_header else "mapping")
        return placed

    def _restore_order(self, placed: dict[int, Placement]) -> None:
        """Give the first table's columns their own order, although its corrected ones were added first."""
        order = [each.target for _, each in sorted(placed.items()) if each.target is not None]
        moved = {old: new for new, old in enumerate(order)}
        self.names = [self.names[old] for old in order]
        self._by_name = {key: moved[old] for key, old in self._by_name.items()}
        for position, each in placed.items():
            if each.target is not None:
                placed[position] = each._replace(target=moved[each.target])

    def _place_by_matcher(self, table: Table, placed: dict[int, Placement]) -> None:
        for origin in [*self._origins[:1], *reversed(self._origins[1:][-_LATEST_TABLES:])]:
            free = set(origin.targets.values()) - {each.target for each in placed.values()}
            if not free or len(placed) == len(table.header):
                continue
            for match in match_columns(origin.table, table, self.matcher):
                target = origin.targets.get(match.left_position)
                if target is not None:
                    _offer(placed, match.right_position, Placement(target, "matcher", match.score))

    def _add_column(self, name: str) -> int:
        self.names.append(unused_name(name, self.names))
        return len(self.names) - 1


def unused_name(name: str, taken: Collection[str]) -> str:
    """The name itself, or else `name_2`, `name_3` and so on."""
    folded = set(map(str.casefold, taken))
    candidates = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(each for each in candidates if each.casefold() not in folded)


def _lacks_header(table: Table, first: Table) -> bool:
    """Whether its first line is a row like the first table's, with numbers or dates where that has names.

    Years alone don't show it, since they often name columns.
    """
    if len(table.header) != len(first.header) or {*table.header} & {*first.header}:
        return False
    kinds = [read_column([cell]).kind for cell in table.header]
    values = [at for at, kind in enumerate(kinds) if kind in ("number", "date")]
    if all(_YEAR.fullmatch(table.header[at]) for at in values):
        return False
    own, expected = (
        [column.kind for column in Grid.of(each, numbered=False).read] for each in (table, first)
    )
    if any(kind not in (other, "empty") for kind, other in zip(own, expected, strict=True)):
        return False
    return all(kinds[at] == expected[at] != read_column([first.header[at]]).kind for at in values)


def _offer(placed: dict[int, Placement], position: int, placement: Placement) -> None:
    """Take a placement if the column has none yet, and no other column of its table has that target."""
    if position not in placed and all(each.target != placement.target for each in placed.values()):
        placed[position] = placement


def _name_keys(header: Sequence[str]) -> list[tuple[str, int]]:
    seen: Counter[str] = Counter()
    keys = []
    for name in map(str.casefold, header):
        seen[name] += 1
        keys.append((name, seen[name]))
    return keys
