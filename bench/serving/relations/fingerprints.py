"""All that grouping needs of a table, in about a kilobyte."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from twinbench.core.arrays import Bools, Ints
from twinbench.core.table import Table
from twinbench.serving.relations.cells import Hashes, data_rows, hashed, mixed
from twinbench.serving.relations.columns import Signatures, positions_within, signatures

MinHashes = NDArray[np.uint16]

_MIN_HASHES, _CELL_BINS = 24, 128
NOTHING = 0  # the MinHash of an empty set


@dataclass(frozen=True)
class Fingerprints:
    """Of many tables. Each array has an entry a table, but `columns` one a column."""

    # Equal for tables with the same rows, whatever their headers and the order of rows and columns.
    content: Hashes
    row_counts: Ints  # without empty rows
    sampled: Bools
    widths: Ints
    columns: Signatures
    cells: NDArray[np.uint8]  # how many have each of a few hashes, up to 255
    # MinHashes of each table's set of rows, of its column names, and of its words.
    rows: MinHashes
    names: MinHashes
    words: MinHashes

    @classmethod
    def of(cls, tables: Sequence[Table]) -> Fingerprints:
        """Of a batch of tables, at least one."""
        grids, count = [data_rows(table) for table in tables], len(tables)
        widths, heights = np.array([(len(rows[0]), len(rows) - 1) for rows in grids]).T
        table_of_row, table_of_column = (
            np.repeat(np.arange(count), heights),
            np.repeat(np.arange(count), widths),
        )

        cells = hashed(list(chain.from_iterable(rows[1:] for rows in grids)))
        row = np.repeat(np.arange(len(table_of_row)), widths[table_of_row])
        column = (np.cumsum(widths) - widths)[table_of_row[row]] + positions_within(widths[table_of_row])
        filled = cells != 0
        cells, row, column = cells[filled], row[filled], column[filled]
        bins = table_of_row[row] * _CELL_BINS + (cells % np.uint64(_CELL_BINS)).astype(np.int64)
        histograms = np.bincount(bins, minlength=count * _CELL_BINS)
        rows = _sums(cells, row, len(table_of_row))
        # Each cell is marked by its column's whole content, and so in turn, as graphs are told apart.
        marks = rows
        for _ in range(2):
            by_column = _sums(mixed(cells ^ mixed(marks[row])), column, len(table_of_column))
            marks = _sums(mixed(cells ^ by_column[column]), row, len(table_of_row))
        table_of_row, marks, rows = table_of_row[rows != 0], marks[rows != 0], rows[rows != 0]
        unsampled = np.array([(table.checksum or 0, table.sampled_from or 0) for table in tables], np.uint64)

        columns, words, column_of_word = signatures(grids)
        named = columns["name"].any(axis=1)
        names = mixed(columns["name"][named] * np.arange(1, 8, 2, dtype=np.uint64)).sum(axis=1)
        return cls(
            content=_sums(mixed(marks), table_of_row, count) + unsampled.sum(axis=1),
            row_counts=np.maximum(
                np.bincount(table_of_row, minlength=count), unsampled[:, 1].astype(np.int64)
            ),
            sampled=unsampled[:, 1] > 0,
            widths=widths,
            columns=columns,
            cells=histograms.clip(max=255).astype(np.uint8).reshape(count, _CELL_BINS),
            rows=_min_hashes(rows, table_of_row, count),
            names=_min_hashes(names, table_of_column[named], count),
            words=_min_hashes(words, table_of_column[column_of_word], count),
        )

    @classmethod
    def joined(cls, parts: Sequence[Fingerprints]) -> Fingerprints:
        """Those of several batches, in order."""
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


def _sums(values: Hashes, owner: Ints, count: int) -> Hashes:
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, owner, values)
    return sums


def _min_hashes(members: Hashes, owner: Ints, count: int) -> MinHashes:
    """`owner` rises."""
    found = np.full((count, _MIN_HASHES), NOTHING, np.uint16)
    starts, members = np.flatnonzero(np.diff(owner, prepend=-1)), mixed(members)
    for number, factor in enumerate(mixed(np.arange(_MIN_HASHES, dtype=np.uint64)) | np.uint64(1)):
        least = np.minimum.reduceat(members * factor, starts)
        found[owner[starts], number] = least % np.uint64(2**16 - 1) + np.uint64(1)
    return found


def neighbours(
    min_hashes: MinHashes, tables: Ints, band: int, first: Ints | None = None
) -> tuple[Ints, Ints]:
    """Pairs of `tables` whose sets probably overlap much, without looking at all pairs.

    The tables are sorted by three of their MinHashes, as in an LSH forest, and each is paired with the next,
    or in a small lake the next few. Each `band` gives other pairs. Ties are sorted by `first`, if given.
    """
    chosen = min_hashes[:, (band + np.array([0, 7, 17])) % _MIN_HASHES][tables].astype(np.int64)
    ties = mixed(tables.astype(np.uint64), band) if first is None else first[tables]
    order = np.lexsort((ties, chosen[:, 0] << 32 | chosen[:, 1] << 16 | chosen[:, 2]))
    tables, keys = tables[order], chosen[order, 0]
    pairs = [np.zeros((2, 0), np.int64)]
    for step in range(1, 1 + max(1, min(8, 20_000 // max(len(tables), 1)))):
        near = np.flatnonzero((keys[step:] == keys[:-step]) & (keys[step:] != NOTHING))
        pairs.append(np.stack([tables[near], tables[near + step]]))
    left, right = np.concatenate(pairs, axis=1)
    return left, right
