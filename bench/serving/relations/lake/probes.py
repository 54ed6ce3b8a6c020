"""Looking up a table's rows among the probe rows, which are a few rows of each other table of its union."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from twinbench.core.arrays import Bools, Ints
from twinbench.core.row_hash import Hashes, mixed
from twinbench.methods.features.columns.equal_names import column_names
from twinbench.methods.features.runs import ranges
from twinbench.serving.relations.coded_columns import converted, picked
from twinbench.serving.relations.grids import Grid, hashed
from twinbench.serving.relations.lake.fingerprints import PROBE_ROWS, Fingerprints
from twinbench.serving.relations.lake.lookup_values import lookup_hashes, lookup_values
from twinbench.serving.relations.lake.projections import WHOLE_PROJECTIONS, Projections, SchemaProjections
from twinbench.serving.relations.lake.tables import WorkItem

# Only a lake of very many near-equal tables reaches these limits. They keep the work linear in its size.
_MOST_TABLES_A_PROBE, _MOST_HOLDERS_A_BATCH = 64, 8
_BINS_A_HASH, _FEWEST_BINS, _MOST_BINS = 16, 2**16, 2**25


class _HashFilter:
    """A Bloom filter with one hash function. It rules out most absent hashes, and never one that is there."""

    def __init__(self, hashes: Hashes) -> None:
        self._is_used = np.zeros(np.clip(_BINS_A_HASH * hashes.size, _FEWEST_BINS, _MOST_BINS) + 1, bool)
        self._is_used[hashes % np.uint64(len(self._is_used))] = True

    def may_have(self, hashes: Hashes) -> Bools:
        return np.asarray(self._is_used[hashes % np.uint64(len(self._is_used))])


@dataclass(frozen=True)
class ProbeIndex:
    """The probe rows of many tables. Under each projection, a table has one set by text and one by value.

    Attributes:
        rows: The hashes of each set's rows, the rarest first: (sets, PROBE_ROWS). Their first column rises.
        owners: The table that each set belongs to.
        is_partial: Whether a set covers only some of its table's columns.
        ranks: The rank of each table. A table can only be inside one of a lower rank.
        any_row: A filter of all `rows`.
        any_cell: A filter of the cells of the probe rows that are sought in long tables.
    """

    rows: Hashes
    owners: Ints
    is_partial: Bools
    ranks: Ints
    any_row: _HashFilter
    any_cell: _HashFilter

    @classmethod
    def of(
        cls,
        prints: Fingerprints,
        projections: Sequence[SchemaProjections],
        ranks: Ints,
        sought: Bools,
        near_long: Bools,
    ) -> ProbeIndex:
        """Index the `sought` tables. `near_long` marks those whose union has a table that is read in full."""
        most = sum(2 * len(each.own) * len(each.tables) for each in projections)
        rows, owners, count = np.zeros((most, PROBE_ROWS), np.uint64), np.zeros(most, np.int64), 0
        is_partial = np.ones(most, bool)
        for each in projections:
            for table in each.tables[sought[each.tables]].tolist():
                names, start = column_names(prints.headers[table]), prints.starts[table]
                hashes = each.own.hash_rows(prints.probe_cells[:, start : start + len(names)], names)
                stop = count + 2 * len(hashes)
                rows[count:stop], owners[count:stop] = hashes.reshape(-1, PROBE_ROWS), table
                is_partial[count : count + 2 * WHOLE_PROJECTIONS] = False
                count = stop
        # Most tables' values are their text, or nearly: one set then serves for both.
        needed = np.asarray(rows.any(axis=1))
        needed[1::2] &= (rows[1::2] != rows[::2]).any(axis=1)
        rows, owners, is_partial = rows[needed], owners[needed], is_partial[needed]

        _, which, counts = np.unique(rows, return_inverse=True, return_counts=True)
        rows = np.take_along_axis(rows, np.argsort(counts[which].reshape(rows.shape), axis=1), axis=1)
        order = np.argsort(rows[:, 0])
        cells = prints.probe_cells[:, np.repeat(near_long, prints.facts["width"])]
        filters = _HashFilter(rows), _HashFilter(cells)
        return cls(np.asfortranarray(rows[order]), owners[order], is_partial[order], ranks, *filters)


def tables_that_hold(probes: ProbeIndex, batch: list[WorkItem]) -> Ints:
    """Find the tables of a batch that have all the probe rows of another table.

    Returns:
        (pairs, 3): the other table, the one that holds its rows, and 1 if only in some of its columns.
    """
    parts, numbers = [np.zeros(0, np.uint64)], [0]
    for (number, projections), (table,) in batch:
        grid = table.grid()
        for cells in _cells_to_look_up(grid, projections, probes.any_cell):
            hashes = projections.hash_rows(cells, grid.names)
            parts.append(hashes[probes.any_row.may_have(hashes)])
            numbers.append(number)
    holders = np.repeat(numbers, list(map(len, parts)))
    rows = np.concatenate(parts)
    # A row's hash with its table added stands for that row in that table.
    held, firsts = np.unique(rows + mixed(holders.astype(np.uint64)), return_index=True)
    rows, holders = rows[firsts], holders[firsts]

    starts, stops = (np.searchsorted(probes.rows[:, 0], rows, side) for side in ("left", "right"))
    counts = np.minimum(stops - starts, _MOST_TABLES_A_PROBE)
    sets, holders = ranges(starts, counts), np.repeat(holders, counts)
    owners = probes.owners[sets]
    has_all = np.isin(probes.rows[sets] + mixed(holders.astype(np.uint64))[:, None], held).all(axis=1)
    found = has_all & (probes.ranks[holders] < probes.ranks[owners])
    pairs = np.stack([owners, holders, probes.is_partial[sets]], axis=1)[found]
    pairs = pairs[np.argsort(pairs[:, 2])]
    pairs = pairs[np.unique(pairs[:, :2], axis=0, return_index=True)[1]]
    pairs = pairs[np.lexsort((probes.ranks[pairs[:, 1]], pairs[:, 2], pairs[:, 0]))]
    places = np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0])
    return np.asarray(pairs[places < _MOST_HOLDERS_A_BATCH])


def _cells_to_look_up(grid: Grid, projections: Projections, known: _HashFilter) -> Iterator[Hashes]:
    """The hashes of a table's cells by text and by value. A long table gives only its likely rows."""
    if grid.all_rows is None:
        yield np.vstack([grid.texts, lookup_hashes(grid)])
        return
    # Values are slow to read, so columns with few different ones rule out rows first.
    order = sorted(range(grid.width), key=lambda column: len(set(grid.columns[column])))
    uses = projections.uses(grid.names)
    for batch in grid.batches(range(grid.width)):
        is_likely = np.ones((len(batch[0]), len(projections)), bool)
        cells = np.zeros((2, len(batch[0]), grid.width), np.uint64)
        for column in order:
            rows = np.flatnonzero(is_likely[:, uses[column]].any(axis=1))
            texts = picked(batch[column], rows)
            both = hashed([texts, converted(texts, partial(lookup_values, column=grid.read[column]))])
            cells[:, rows, column] = both.T
            is_likely[np.ix_(rows[~known.may_have(both).any(axis=1)], uses[column])] = False
        yield cells[:, is_likely.any(axis=1)].reshape(-1, grid.width)
