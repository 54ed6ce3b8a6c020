"""The columns on which two tables can be joined: one's values are in a key of the other."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Literal, NamedTuple

import numpy as np

from twinbench.core.row_hash import Hashes
from twinbench.core.table import Table
from twinbench.methods.features.columns.headers import is_placeholder
from twinbench.methods.features.runs import find, offsets_of, owners_of
from twinbench.methods.features.values import ColumnValues
from twinbench.serving.joins.ranking import Column, evidence
from twinbench.serving.joins.value_sets import evenly_spread, read_evenly, value_sets

_LEAST_CONTAINMENT = 0.8
_LEAST_UNIQUENESS = 0.95  # a key may have a few repeated rows
_LEAST_NAME_LIKENESS = 0.5
_FEWEST_VALUES = 3  # that show a join without any help from the names
# Counts, ranks and years fill much of their range, so any two such columns share values.
_DENSEST = 0.05
_PROBES = 64
_MOST_VALUES_IN_MEMORY = 2**18
_WHOLE_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,30})(?:\.0+)?")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d*[1-9]\d*(e[-+]?\d+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Join:
    """A column whose values are in a key of the other table.

    Attributes:
        left: The header in the first table.
        right: The header in the second.
        containment: The share of the contained column's distinct values that the key holds, over all rows.
        contained: Which column that is, `left` or `right`. The other is the key.
        left_position: The column's position in the first table, from 0.
        right_position: The column's position in the second table.
    """

    left: str
    right: str
    containment: float
    contained: Literal["left", "right"]
    left_position: int
    right_position: int

    def summary(self) -> str:
        """The join, described in a line."""
        share = percentage(self.containment)
        if self.contained == "left":
            return f"{share} of the values of {self.left} are in the second table's {self.right}"
        return f"{share} of the values of {self.right} are in the first table's {self.left}"


def percentage(containment: float) -> str:
    """A share as a percentage. It is rounded down, so that 100% means every value."""
    return f"{math.floor(round(100 * containment, 9))}%"


class _Side(NamedTuple):
    """A column that may take part in a join, in one of its spellings."""

    column: Column
    hashes: Hashes
    cells: Sequence[str]  # a sample of its cells, with numbers written plainly


def joins_between(first: Table, second: Table, names: tuple[str, str] = ("", "")) -> list[Join]:
    """The joins of two tables, the most complete first.

    Args:
        first: A table, or a sample of one. All its rows count if it was read with `every_row`.
        second: The other table or sample.
        names: Their paths, if they have any. They tell that `customer_id` means the `id` of `customers.csv`.
    """
    with ExitStack() as files:
        left, right = _sides(first, names[0], files), _sides(second, names[1], files)
        joins: dict[tuple[int, int], Join] = {}
        for contained, key, containment in _contained_in_keys(left, right):
            positions = contained.position, key.position
            joins[positions] = Join(contained.name, key.name, containment, "left", *positions)
        for contained, key, containment in _contained_in_keys(right, left):
            positions = key.position, contained.position
            if positions not in joins or containment > joins[positions].containment:
                joins[positions] = Join(key.name, contained.name, containment, "right", *positions)
    return sorted(
        joins.values(), key=lambda join: (-join.containment, join.left_position, join.right_position)
    )


def _sides(table: Table, name: str, files: ExitStack) -> list[_Side]:
    columns = list(map(_with_plain_numbers, evenly_spread(table), read_evenly(table)))
    positions = [position for position, cells in enumerate(columns) if not _holds_measurements(cells)]
    sides = []
    for position, values in zip(positions, value_sets(table, positions), strict=True):
        if len(values.hashes):
            column = Column(name, table.header[position], position, values.distinct, values.filled)
            sides += [
                _Side(column, _mapped_if_long(each, files), columns[position]) for each in values.spellings
            ]
    return sides


def _with_plain_numbers(cells: Sequence[str], column: ColumnValues) -> Sequence[str]:
    """`1,234` and `$5` are whole numbers, and neither measurements nor codes. `007` stays a code."""
    if column.kind != "number":
        return cells
    return [cell if cell.isdecimal() else value for cell, value in zip(cells, column.values, strict=True)]


def _holds_measurements(cells: Sequence[str]) -> bool:
    top = [cell for cell in cells[:_PROBES] if cell]
    return 2 * sum(bool(_FRACTION.fullmatch(cell)) for cell in top) > len(top)


def _mapped_if_long(hashes: Hashes, files: ExitStack) -> Hashes:
    """A long column's hashes are mapped from a temporary file, since a table may have many such."""
    if len(hashes) <= _MOST_VALUES_IN_MEMORY:
        return hashes
    file = files.enter_context(TemporaryFile())  # noqa: SIM115
    file.write(hashes.data)
    file.flush()
    return np.memmap(file, np.uint64, "r", shape=hashes.shape)


def _contained_in_keys(
    sides: Sequence[_Side], others: Sequence[_Side]
) -> Iterator[tuple[Column, Column, float]]:
    """Each column with the one key that suits it best, if any, and its containment in that."""
    keys = [each for each in others if each.column.distinct >= max(_LEAST_UNIQUENESS * each.column.filled, 2)]
    if not (sides and keys):
        return
    # The smallest hashes are a fair sample, which rules most pairs out.
    samples = [side.hashes[:_PROBES] for side in sides]
    sizes = np.array([len(sample) for sample in samples])
    probes, owners = np.concatenate(samples), owners_of(offsets_of(sizes))

    best: dict[Column, tuple[float, float, Column]] = {}
    for key in keys:
        shares = np.bincount(owners, find(key.hashes, probes) >= 0, len(sides)) / sizes
        for number in np.flatnonzero(shares >= _LEAST_CONTAINMENT / 2).tolist():
            side = sides[number]
            containment = float(np.mean(find(key.hashes, side.hashes) >= 0))
            if containment < _LEAST_CONTAINMENT:
                continue
            likeness = _name_likeness(side.column, key.column)
            is_join = likeness >= _LEAST_NAME_LIKENESS or _is_beyond_chance(side, key)
            if is_join and (containment, likeness) > best.get(side.column, (0, 0))[:2]:
                best[side.column] = containment, likeness, key.column
    for column, (containment, _, key_column) in best.items():
        yield column, key_column, containment


def _name_likeness(column: Column, key: Column) -> float:
    """How far the names suggest a join, from 0 to 1.

    An `id` without repeats, or a column without a name, gets 0: any table may number its own rows so.
    """
    if is_placeholder(column.name) or (column.name.casefold() == "id" and column.distinct == column.filled):
        return 0.0
    found = evidence(column, key, 1)
    return max(found.like_names, found.names_its_table * found.is_first)


def _is_beyond_chance(side: _Side, key: _Side) -> bool:
    """Whether the values alone show the join: they are codes, or numbers too scattered to meet by chance."""
    cells = {cell for cell in side.cells if cell}
    if side.column.distinct < _FEWEST_VALUES or max(map(len, cells), default=0) < 2:
        return False
    if 2 * len(_whole_numbers(cells)) <= len(cells):
        return True
    numbers = _whole_numbers(set(key.cells))
    if not numbers or max(map(abs, _whole_numbers(cells))) < 100:
        return False
    return key.column.distinct <= _DENSEST * (max(numbers) - min(numbers))


def _whole_numbers(cells: set[str]) -> list[int]:
    return [int(found[0].partition(".")[0]) for found in map(_WHOLE_NUMBER.fullmatch, cells) if found]
