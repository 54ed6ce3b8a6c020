"""The rows that a stack holds twice, because two of its tables have them. Every row is looked at."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from twinbench.core.row_hash import Hashes, row_hashes, text_hashes
from twinbench.core.wording import counted
from twinbench.datasets.sampling.hashes import exact_hashes
from twinbench.methods.features.runs import find, firsts_of
from twinbench.methods.features.values import values_in
from twinbench.serving.relations.chance import is_no_accident, row_bits
from twinbench.serving.relations.grids import Grid
from twinbench.serving.relations.notations import format_signature
from twinbench.serving.relations.rows import equal_rows
from twinbench.serving.stacking.buffer import DictionaryColumn, RowBuffer
from twinbench.serving.stacking.notations import Notations

# A table is compared with those that have the same columns, and with those of the first few other sets.
_MOST_COLUMN_SETS = 20


@dataclass(frozen=True)
class SharedRows:
    """Rows of a table that an earlier table has too, so that the stack holds them twice.

    Attributes:
        table: The table, as the output's last column names it.
        earlier: The other table.
        rows: How many rows have equal values in all `columns`.
        table_rows: How many rows the table has.
        columns: The output's columns that both tables fill.
    """

    table: str
    earlier: str
    rows: int
    table_rows: int
    columns: list[str]

    def summary(self) -> str:
        """The overlap, described for a note."""
        share = "all of its" if self.rows == self.table_rows else f"{self.rows:,} of its"
        return (
            f"{self.table} shares {share} {counted(self.table_rows, 'row')} with {self.earlier}, in the "
            f"{counted(len(self.columns), 'column')} that both have. The stack holds those twice."
        )


class _SampledColumn(NamedTuple):
    """What a table's sample shows of one column."""

    format_signature: str
    bits: float  # how unlikely two records are to agree in it


class Overlaps:
    """Finds the rows that tables share beyond chance: any two slices of a survey have equal rows."""

    def __init__(self, rows: RowBuffer, notations: Notations) -> None:
        self._rows, self._notations = rows, notations
        self._columns: list[dict[int, _SampledColumn]] = []  # by table, then by the output's column

    def see(self, sample: Grid, targets: Sequence[int | None]) -> None:
        """Look at the next table. `targets` are the output's columns for those of its grid."""
        self._columns.append(
            {
                target: _SampledColumn(format_signature(sample, column), row_bits([sample.columns[column]]))
                for column, target in enumerate(targets)
                if target is not None
            }
        )

    def find(self, names: Sequence[str]) -> list[SharedRows]:
        """The overlaps in the order of the tables, once all are seen. `names` is the output's header."""
        by_columns = defaultdict(list)
        for table, columns in enumerate(self._columns):
            by_columns[frozenset(columns)].append(table)
        sets = list(by_columns)
        found = {}
        for number, own in enumerate(sets):
            for other in [*sets[: min(number, _MOST_COLUMN_SETS)], own]:
                shared = sorted(own & other)
                for table, earlier, rows, total in self._between(by_columns[own], by_columns[other], shared):
                    labels = self._rows.labels[table], self._rows.labels[earlier]
                    found[table, earlier] = SharedRows(*labels, rows, total, [names[at] for at in shared])
        return [found[pair] for pair in sorted(found)]

    def _between(
        self, some: list[int], others: list[int], columns: list[int]
    ) -> Iterator[tuple[int, int, int, int]]:
        """Find the overlaps between two lists of tables, in these columns.

        Yields:
            A table, an earlier table of the other list, their shared rows, and the first one's rows.
        """
        tables = sorted({*some, *others})
        if len(tables) < 2 or not columns:
            return
        by_value = {
            target for target in columns if len({self._format(table, target) for table in tables}) > 1
        }
        # Most tables share no rows, and the most varied column alone often shows that.
        most_varied = max(
            columns, key=lambda target: min(self._columns[table][target].bits for table in tables)
        )
        hashes = {table: self._hashes(table, [most_varied], by_value) for table in tables}
        tables = _tables_that_meet(hashes)
        hashes = {table: self._hashes(table, columns, by_value) for table in tables}

        for later, earlier in [(some, others)] if some is others else [(some, others), (others, some)]:
            for table, original in _first_holders(hashes, later, earlier):
                shorter, longer = sorted((table, original), key=lambda each: len(hashes[each]))
                bits = sum(self._columns[longer][target].bits for target in columns)
                if is_no_accident(hashes[shorter], hashes[longer], bits):
                    shared = len(equal_rows(hashes[table], hashes[original])[0])
                    yield table, original, shared, len(hashes[table])

    def _format(self, table: int, target: int) -> object:
        return self._columns[table][target].format_signature, self._notations.of(table, target)

    def _hashes(self, table: int, columns: list[int], by_value: set[int]) -> Hashes:
        """The hash of each row. Only the columns `by_value` are read as values, which is ten times slower."""
        hashes = [np.zeros(0, np.uint64)]
        for chunk in self._rows.of_table(table):
            cells = [self._cell_hashes(chunk.columns[at], table, at, at in by_value) for at in columns]
            hashes.append(row_hashes(np.stack(cells, axis=1)))
        return np.concatenate(hashes)

    def _cell_hashes(self, cells: DictionaryColumn, table: int, target: int, by_value: bool) -> Hashes:
        if by_value:
            hashes = text_hashes(values_in(cells.texts.to_pylist(), self._notations.of(table, target)))
        else:
            hashes = exact_hashes(cells.texts)
        return hashes.take(cells.codes)


def _tables_that_meet(hashes: dict[int, Hashes]) -> list[int]:
    """The tables that have a hash in common with another table."""
    distinct = {table: _distinct(each) for table, each in hashes.items()}
    ordered = np.sort(np.concatenate(list(distinct.values())))
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return [table for table, each in distinct.items() if len(each) and (find(each, repeated) >= 0).any()]


def _first_holders(
    hashes: dict[int, Hashes], later: list[int], earlier: list[int]
) -> Iterator[tuple[int, int]]:
    """Each of `later`, with each table before it that is the first of `earlier` to have one of its rows."""
    earlier = [table for table in earlier if table in hashes]
    if not earlier:
        return
    known, firsts = np.unique(np.concatenate([hashes[table] for table in earlier]), return_index=True)
    holders = np.repeat(earlier, [len(hashes[table]) for table in earlier])[firsts]
    for table in filter(hashes.__contains__, later):
        places = find(known, _distinct(hashes[table][hashes[table] != 0]))
        yield from (
            (table, holder) for holder in np.unique(holders[places[places >= 0]]).tolist() if holder < table
        )


def _distinct(hashes: Hashes) -> Hashes:
    """As `np.unique`, whose hash table is slower than a sort for values that are mostly distinct."""
    ordered = np.sort(hashes)
    return ordered[firsts_of(ordered)]
