"""The distinct values of each column, as hashes, from all rows of a table."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinbench.core.arrays import Bools, Ints
from twinbench.core.row_hash import Hashes
from twinbench.core.table import Table
from twinbench.datasets.sampling.batches import batch_of_cells, take, text_array
from twinbench.datasets.sampling.hashes import exact_hashes, value_hashes
from twinbench.datasets.sampling.spool import all_batches, has_all_rows
from twinbench.methods.features.runs import firsts_of
from twinbench.methods.features.values import ColumnValues, read_columns, values_in

CELLS_AT_ONCE = 2**24  # a longer table is gone through several times, for some columns each time
_ROWS_JUDGED, _PROBES = 1000, 8
# What may be a number or a time in another spelling than `1234.5` or `2024-01-13 09:30:00`.
_OTHERWISE_SPELT = "|".join(
    [
        r"^[^A-Za-z:]*(\d[,'’\pZ]\d|[$€£¥₹₩₽%(−])[^A-Za-z:]*$",
        r"^-?[1-9]\d{0,2}(\.\d{3})+$",
        r"^(\d\d?[-/. ]\w{1,9}[-/. ]\d\d|\d{4}[/.]\d\d?[/.]\d|[A-Za-z]{3,9}\.? \d\d?,? \d{4})",
        r"^\d{4}-\d\d-\d\d([Tt]| \d\d?:\d\d($|[^:]|:\d\d.))",
    ]
)


class ValueSet(NamedTuple):
    """One column's values. Missing ones don't count, nor does case, and `7.0` is `7`: see `value_hashes`."""

    hashes: Hashes  # distinct, and ascending
    filled: int  # the number of cells that have a value
    # For numbers such as `1,234`, and for dates and times: the hashes of their plain spellings, in UTC. The
    # others are kept too, since a table whose days are all below 13 can only be matched by its text.
    plain_hashes: Hashes = np.zeros(0, np.uint64)

    @property
    def spellings(self) -> list[Hashes]:
        """Its values as they are written, and perhaps again in their plain spelling."""
        return [self.hashes, self.plain_hashes] if len(self.plain_hashes) else [self.hashes]

    @property
    def distinct(self) -> int:
        """The number of different values. Two spellings of one value count once."""
        return min(map(len, self.spellings))


class _Texts(NamedTuple):
    """Distinct cells, with the hash of each and whether it may have a plainer spelling."""

    cells: Any
    hashes: Hashes
    is_otherwise_spelt: Bools

    @classmethod
    def of(cls, cells: Any) -> _Texts:
        is_otherwise_spelt = pc.match_substring_regex(cells, _OTHERWISE_SPELT).cast(pa.uint8())
        return cls(cells, _hashes(cells), np.from_dlpack(is_otherwise_spelt).astype(bool))

    def values(self, positions: Ints, column: ColumnValues | None) -> ValueSet:
        """The values of the cells at these positions. `column` says how to parse them, if any needs that."""
        values = _value_set(self.hashes[positions])
        if column is None or column.kind not in ("number", "date"):
            return values
        used = np.unique(positions)
        due = self.is_otherwise_spelt[used]
        hashes = self.hashes[used]
        hashes[due] = _hashes(_plainly_spelt(take(self.cells, used[due]), column))
        return values._replace(plain_hashes=_value_set(hashes).hashes)


def value_sets(table: Table, positions: Sequence[int] | None = None) -> Iterator[ValueSet]:
    """The values of these columns, or of all. A sample read without `every_row` gives only its own."""
    positions = range(len(table.header)) if positions is None else positions
    if not (table.sampled_from and has_all_rows(table)):
        yield from map(value_sets_of_tables([table]).__getitem__, positions)
        return

    read = cache(partial(read_evenly, table))
    step = max(CELLS_AT_ONCE // table.row_count, 1)
    for start in range(0, len(positions), step):
        some = positions[start : start + step]
        parts: list[list[ValueSet]] = [[] for _ in some]
        for batch in all_batches(table, some):
            texts = _Texts.of(batch.texts)
            for sets, position, cells in zip(parts, some, batch.positions, strict=True):
                column = read()[position] if texts.is_otherwise_spelt[cells].any() else None
                sets.append(texts.values(cells, column))
        while parts:
            yield _united(parts.pop(0))


def value_sets_of_tables(tables: Sequence[Table]) -> list[ValueSet]:
    """The values of each table's columns, from the rows that it holds. Hashing many together is quicker."""
    cells = chain.from_iterable(row for table in tables for row in table.body)
    batch = batch_of_cells(cells, width=1)
    texts = _Texts.of(batch.texts)
    sets, start = [], 0
    for table in tables:
        end = start + len(table.body) * len(table.header)
        grid = batch.positions[0, start:end].reshape(-1, len(table.header))
        needs_reading = np.asarray(texts.is_otherwise_spelt[grid].any(axis=0))
        read = read_evenly(table, needs_reading) if needs_reading.any() else []
        for position, needs in enumerate(needs_reading.tolist()):
            sets.append(texts.values(grid[:, position], read[position] if needs else None))
        start = end
    return sets


def evenly_spread(table: Table) -> list[tuple[str, ...]]:
    """Each column's cells in about a thousand rows, from the first to the last."""
    rows = table.body[:: max(len(table.body) // _ROWS_JUDGED, 1)]
    return list(zip(*rows, strict=True)) or [()] * len(table.header)


def read_evenly(table: Table, wanted: Bools | None = None) -> list[ColumnValues]:
    """The cells of `evenly_spread`, parsed as numbers, dates or text.

    Parsing is slow, so a column that isn't `wanted` gives only a few cells, as evidence of the notation.
    """
    columns = evenly_spread(table)
    if wanted is not None:
        columns = [
            cells if is_wanted else cells[:_PROBES] for cells, is_wanted in zip(columns, wanted, strict=True)
        ]
    return read_columns(columns, table.delimiter)


def _plainly_spelt(cells: Any, column: ColumnValues) -> Any:
    # Arrow reads ISO times far sooner, and a long table may have millions. They have an offset, or none.
    for zone in ("UTC", None) if column.kind == "date" else ():
        with suppress(pa.ArrowInvalid):
            in_utc = cells.cast(pa.timestamp("ns", zone)).cast(pa.timestamp("ns")).cast(pa.string())
            return pc.ascii_rtrim(pc.ascii_rtrim(in_utc, "0"), ".")
    return text_array(values_in(cells.to_pylist(), column.notation))


def _hashes(cells: Any) -> Hashes:
    texts = pc.utf8_lower(cells)
    return value_hashes(texts, exact_hashes(texts))


def _united(sets: Sequence[ValueSet]) -> ValueSet:
    """One column's values, from those of each of its batches."""
    distinct = _value_set(np.concatenate([each.hashes for each in sets])).hashes
    united = ValueSet(distinct, sum(each.filled for each in sets))
    if not any(len(each.plain_hashes) for each in sets):
        return united
    plain = np.concatenate([each.spellings[-1] for each in sets])
    return united._replace(plain_hashes=_value_set(plain).hashes)


def _value_set(hashes: Hashes) -> ValueSet:
    ordered = np.sort(hashes[hashes != 0])
    return ValueSet(ordered[firsts_of(ordered)], len(ordered))
