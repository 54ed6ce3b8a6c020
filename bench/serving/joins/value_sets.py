"""The distinct values of each column, as hashes, from all rows of a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from twinbench.core.row_hash import Hashes
from twinbench.core.table import Table
from twinbench.datasets.sampling.batches import RowBatch, batch_of_cells
from twinbench.datasets.sampling.hashes import exact_hashes, value_hashes
from twinbench.datasets.sampling.spool import all_batches, has_all_rows
from twinbench.methods.features.runs import firsts_of

CELLS_AT_ONCE = 2**24  # a longer table is gone through several times, for some columns each time


class ValueSet(NamedTuple):
    """Of one column. Missing values don't count, and `7.0` is `7`: see `value_hashes`."""

    hashes: Hashes  # distinct, and ascending
    filled: int  # the number of cells that have a value


def value_sets(table: Table, positions: Sequence[int] | None = None) -> Iterator[ValueSet]:
    """For these columns, or all. A sample that wasn't read with `every_row` gives only what it holds."""
    positions = range(len(table.header)) if positions is None else positions
    if not (table.sampled_from and has_all_rows(table)):
        columns = table.columns
        yield from value_sets_of_columns([columns[position][1:] for position in positions])
        return

    step = max(CELLS_AT_ONCE // table.row_count, 1)
    for start in range(0, len(positions), step):
        some = positions[start : start + step]
        parts: list[list[ValueSet]] = [[] for _ in some]
        for batch in all_batches(table, some):
            for column_parts, hashes in zip(parts, _hashes_by_column(batch), strict=True):
                column_parts.append(_value_set(hashes))
        while parts:
            sets = parts.pop(0)
            distinct = _value_set(np.concatenate([each.hashes for each in sets])).hashes
            yield ValueSet(distinct, sum(each.filled for each in sets))


def value_sets_of_columns(columns: Sequence[Sequence[str]]) -> list[ValueSet]:
    """From the cells of columns, which may be those of many tables: hashing them together is quicker."""
    [hashes] = _hashes_by_column(batch_of_cells(chain.from_iterable(columns), width=1))
    return [
        _value_set(hashes[start:end]) for start, end in pairwise(accumulate(map(len, columns), initial=0))
    ]


def _hashes_by_column(batch: RowBatch) -> Hashes:
    return batch.grid(value_hashes(batch.texts, exact_hashes(batch.texts))).T


def _value_set(hashes: Hashes) -> ValueSet:
    ordered = np.sort(hashes[hashes != 0])
    return ValueSet(ordered[firsts_of(ordered)], len(ordered))
