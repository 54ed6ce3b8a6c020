"""Looking up a table's rows among a few rows of every other table of its union."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Bools, Ints
from twinbench.core.row_hash import Hashes, mixed, row_hashes, text_hashes
from twinbench.methods.features.columns.equal_names import column_names
from twinbench.methods.features.runs import ranges
from twinbench.serving.relations.grids import Columns, Grid, hashed
from twinbench.serving.relations.lake.fingerprints import WITNESSES, Fingerprints
from twinbench.serving.relations.lake.lookup_values import lookup_hashes, lookup_values
from twinbench.serving.relations.lake.tables import Task
from twinbench.serving.relations.lake.unions import Union

# Limits that only a lake of very many near-equal tables meets. They keep the work in line with its size.
_MOST_PROJECTIONS, _MOST_TABLES_A_WITNESS, _MOST_HOLDERS_A_BATCH = 256, 64, 8
_COLUMNS_FILTERED_BY = 3


class Projection(NamedTuple):
    """Some of a table's columns, by their names, and the hashes that stand for them in a row's hash."""

    names: tuple[str, ...]
    hashes: tuple[int, ...]

    def hash_rows(self, cells: Hashes, names: Sequence[str]) -> Hashes:
        """Of the rows of a table with these `names`, in just the projection's columns."""
        positions = {name: position for position, name in enumerate(names)}
        return row_hashes(
            cells[:, [positions[name] for name in self.names]], np.array(self.hashes, np.uint64)
        )


@dataclass(frozen=True, slots=True)
class Projections:
    """For the tables of one schema.

    Attributes:
        own: Those under which their witnesses are hashed.
        narrower: Those of the union's other schemas, where these tables have all their columns.
    """

    tables: Ints
    own: list[Projection]
    narrower: list[Projection]


def projections_of(unions: Sequence[Union]) -> list[Projections]:
    """For each schema of each union."""
    found = []
    for number, union in enumerate(unions):
        width = 1 + max(max(columns.values()) for columns in union.columns)
        *hashes, any_column = text_hashes(f"{number} {column}" for column in range(width + 1)).tolist()
        filled = [
            frozenset(columns[column.name] for column in member.schema if column.kind != "empty")
            for member, columns in zip(union.members, union.columns, strict=True)
        ]
        by_last_column = defaultdict(list)
        for subset in dict.fromkeys(filter(None, filled)):
            by_last_column[max(subset)].append(subset)

        for member, columns, own in zip(union.members, union.columns, filled, strict=True):
            names = {column: name for name, column in columns.items()}
            others = (
                each
                for last in names
                for each in by_last_column[last]
                if each != own and each <= names.keys()
            )
            projections = [
                Projection(
                    tuple(names[column] for column in subset), tuple(hashes[column] for column in subset)
                )
                for subset in (own, *islice(others, _MOST_PROJECTIONS))
            ]
            # Headers may be renamed, repeated or exchanged, so whole rows are also sought in any order.
            in_any_order = Projection(tuple(columns), (any_column,) * len(columns))
            found.append(Projections(member.tables, [projections[0], in_any_order], projections[1:]))
    return found


@dataclass(frozen=True)
class Witnesses:
    """Sets of witnesses: a table has one by its text and one by its values, under each of its projections.

    Attributes:
        rows: The hashes of each set's rows, the rarest first: (sets, WITNESSES). Their first column rises.
        owners: Each set's table.
        ranks: Each table's. A table can only be inside one of a lower rank.
        cells: The rising hashes of the cells of those witnesses that are sought in long tables.
    """

    rows: Hashes
    owners: Ints
    ranks: Ints
    cells: Hashes

    @classmethod
    def of(
        cls,
        prints: Fingerprints,
        projections: Sequence[Projections],
        ranks: Ints,
        sought: Bools,
        near_long: Bools,
    ) -> Witnesses:
        """Of the `sought` tables. `near_long` marks those in a union with a table that is read in full."""
        most = sum(2 * len(each.own) * len(each.tables) for each in projections)
        rows, owners, count = np.zeros((most, WITNESSES), np.uint64), np.zeros(most, np.int64), 0
        for each in projections:
            for table in each.tables[sought[each.tables]].tolist():
                names, start = column_names(prints.headers[table]), prints.starts[table]
                cells = prints.witnesses[:, start : start + len(names)]
                for projection in each.own:
                    rows[count : count + 2] = projection.hash_rows(cells, names).reshape(2, WITNESSES)
                    owners[count : count + 2] = table
                    count += 2
        filled = rows.any(axis=1)
        rows, owners = rows[filled], owners[filled]

        _, which, counts = np.unique(rows, return_inverse=True, return_counts=True)
        rows = np.take_along_axis(rows, np.argsort(counts[which].reshape(rows.shape), axis=1), axis=1)
        order = np.argsort(rows[:, 0])
        cells = np.unique(prints.witnesses[:, np.repeat(near_long, prints.facts["width"])])
        return cls(np.asfortranarray(rows[order]), owners[order], ranks, cells)


def tables_that_hold(witnesses: Witnesses, batch: list[Task]) -> Ints:
    """Pairs of a table and one of the batch that has all its witnesses, as (pairs, 2)."""
    parts, numbers = [np.zeros(0, np.uint64)], [0]
    for (number, projections), (table,) in batch:
        grid = table.grid()
        for cells in _cells_to_look_up(grid, projections, witnesses.cells):
            parts += [projection.hash_rows(cells, grid.names) for projection in projections]
            numbers += [number] * len(projections)
    holders = np.repeat(numbers, list(map(len, parts)))
    # A row's hash with its table added stands for that row in that table.
    held, firsts = np.unique(np.concatenate(parts) + mixed(holders.astype(np.uint64)), return_index=True)
    rows, holders = np.concatenate(parts)[firsts], holders[firsts]

    starts, stops = (np.searchsorted(witnesses.rows[:, 0], rows, side) for side in ("left", "right"))
    counts = np.minimum(stops - starts, _MOST_TABLES_A_WITNESS)
    sets, holders = ranges(starts, counts), np.repeat(holders, counts)
    owners = witnesses.owners[sets]
    has_all = np.isin(witnesses.rows[sets] + mixed(holders.astype(np.uint64))[:, None], held).all(axis=1)
    found = has_all & (witnesses.ranks[holders] < witnesses.ranks[owners])
    pairs = np.unique(np.stack([owners[found], holders[found]], axis=1), axis=0)
    pairs = pairs[np.lexsort((witnesses.ranks[pairs[:, 1]], pairs[:, 0]))]
    return pairs[np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0]) < _MOST_HOLDERS_A_BATCH]


def _cells_to_look_up(grid: Grid, projections: Sequence[Projection], known: Hashes) -> Iterator[Hashes]:
    """The hashes of a table's cells by text and by value. Of a long one, only in likely rows."""
    if grid.all_rows is None:
        yield np.vstack([grid.texts, lookup_hashes(grid)])
        return
    for batch in grid.batches(range(grid.width)):
        rows = _likely_rows(grid, batch, projections, known)
        columns = [[column[row] for row in rows] for column in batch]
        cells = np.vstack([hashed(columns), hashed(list(map(lookup_values, columns, grid.read)))])
        yield np.unique(cells, axis=0)


def _likely_rows(grid: Grid, batch: Columns, projections: Sequence[Projection], known: Hashes) -> list[int]:
    """Those whose cells in a few columns of some projection are cells of witnesses."""
    found: dict[tuple[int, ...], list[int]] = {(): list(range(len(batch[0])))}
    likely: set[int] = set()
    for projection in projections:
        columns = tuple(sorted(map(grid.names.index, projection.names))[:_COLUMNS_FILTERED_BY])
        for depth, column in enumerate(columns, 1):
            if columns[:depth] not in found:
                rows, cells = found[columns[: depth - 1]], batch[column]
                distinct = list(set(map(cells.__getitem__, rows)))
                both = hashed([distinct, lookup_values(distinct, grid.read[column])])
                is_known = known[np.searchsorted(known, both) % len(known)] == both
                wanted = {distinct[at] for at in np.flatnonzero(is_known.any(axis=1))}
                found[columns[:depth]] = [row for row in rows if cells[row] in wanted]
        likely.update(found[columns])
    return sorted(likely)
