"""The distinct values of each column, as hashes, from all rows of a table."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from twinbench.core.row_hash import Hashes
from twinbench.core.table import Table
from twinbench.datasets.sampling.batches import RowBatch, batch_of_cells, take
from twinbench.datasets.sampling.hashes import exact_hashes, value_hashes
from twinbench.datasets.sampling.spool import all_batches, has_all_rows
from twinbench.methods.features.runs import firsts_of
from twinbench.methods.features.values import Notation, read_column, values_in

CELLS_AT_ONCE = 2**24  # a longer table is gone through several times, for some columns each time
_PROBES = 8
# A line that may be a day, and that isn't hashed as its ISO spelling anyway.
_OTHERWISE_SPELT_DAY = re.compile(
    r"^(?!\d{4}-\d\d-\d\d(?:[ T]00:00:00)?$)"
    r"(?:\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|[A-Za-z]{3,9}\.? \d\d?,? \d{4})(?:[ T]0?0:00\S*)?$",
    re.MULTILINE,
)


class ValueSet(NamedTuple):
    """One column's values. Missing ones don't count, nor does case, and `7.0` is `7`: see `value_hashes`."""

    hashes: Hashes  # distinct, and ascending
    filled: int  # the number of cells that have a value
    # For a column of days in another spelling: the hashes of their ISO spellings. The others are kept too,
    # since a table whose days are all below 13 can only be matched by its text.
    iso_hashes: Hashes = np.zeros(0, np.uint64)

    @property
    def spellings(self) -> list[Hashes]:
        """Its values as they are written, and perhaps again as ISO dates."""
        return [self.hashes, self.iso_hashes] if len(self.iso_hashes) else [self.hashes]


def value_sets(table: Table, positions: Sequence[int] | None = None) -> Iterator[ValueSet]:
    """For these columns, or all. A sample that wasn't read with `every_row` gives only what it holds."""
    positions = range(len(table.header)) if positions is None else positions
    columns = table.columns
    if not (table.sampled_from and has_all_rows(table)):
        yield from value_sets_of_columns([columns[position][1:] for position in positions])
        return

    step = max(CELLS_AT_ONCE // table.row_count, 1)
    for start in range(0, len(positions), step):
        some = positions[start : start + step]
        parts: list[list[ValueSet]] = [[] for _ in some]
        notations = [_notation_of_days(columns[position][1:]) for position in some]
        for batch in all_batches(table, some):
            for number, hashes in enumerate(_hashes_by_column(batch)):
                values = _value_set(hashes)
                if notation := notations[number]:
                    cells = take(batch.texts, np.unique(batch.positions[number])).to_pylist()
                    values = values._replace(iso_hashes=_iso_hashes(cells, notation))
                parts[number].append(values)
        while parts:
            sets = parts.pop(0)
            distinct = _value_set(np.concatenate([each.hashes for each in sets])).hashes
            days = np.unique(np.concatenate([each.iso_hashes for each in sets]))
            yield ValueSet(distinct, sum(each.filled for each in sets), days)


def value_sets_of_columns(columns: Sequence[Sequence[str]]) -> list[ValueSet]:
    """From the cells of columns, which may be those of many tables: hashing them together is quicker."""
    [hashes] = _hashes_by_column(batch_of_cells(chain.from_iterable(columns), width=1))
    sets = []
    for cells, (start, end) in zip(columns, pairwise(accumulate(map(len, columns), initial=0)), strict=True):
        values = _value_set(hashes[start:end])
        if notation := _notation_of_days(cells):
            values = values._replace(iso_hashes=_iso_hashes(cells, notation))
        sets.append(values)
    return sets


def _notation_of_days(cells: Sequence[str]) -> Notation | None:
    """Reading values is slow, so the first few cells rule most columns out."""
    if not _OTHERWISE_SPELT_DAY.search("\n".join(islice(filter(None, cells), _PROBES))):
        return None
    column = read_column(cells)
    return column.notation if column.kind == "date" else None


def _iso_hashes(cells: Sequence[str], notation: Notation) -> Hashes:
    [hashes] = _hashes_by_column(batch_of_cells(values_in(cells, notation), width=1))
    return _value_set(hashes).hashes


def _hashes_by_column(batch: RowBatch) -> Hashes:
    texts = pc.utf8_lower(batch.texts)
    return batch.grid(value_hashes(texts, exact_hashes(texts))).T


def _value_set(hashes: Hashes) -> ValueSet:
    ordered = np.sort(hashes[hashes != 0])
    return ValueSet(ordered[firsts_of(ordered)], len(ordered))
