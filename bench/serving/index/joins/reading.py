"""Reading the columns of an index's tables. Long ones are read again from their source, for all rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from twinbench.core.errors import UserError
from twinbench.core.progress import progress_bar
from twinbench.core.sequences import batches_by_size
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.sources.references import read_table
from twinbench.serving.index.pool import WorkerPool
from twinbench.serving.index.snapshot import Snapshot
from twinbench.serving.joins.column_index import LakeColumn
from twinbench.serving.joins.value_sets import CELLS_AT_ONCE, ValueSet, value_sets, value_sets_of_tables

_CELLS_A_CALL = 2**18


class _Stored(NamedTuple):
    """A table of the catalogue, and for a sample the places that held the whole table."""

    key: int
    digest: int
    table: Table
    references: list[str]

    @property
    def cells(self) -> int:
        return self.table.row_count * len(self.table.header)


def lake_columns(snapshot: Snapshot, digests: Mapping[int, int]) -> Iterator[list[LakeColumn]]:
    """The columns of the tables at some positions, given with their digests, in any order."""
    huge: list[_Stored] = []
    encoding = snapshot.record.encoding

    def tables_for_workers() -> Iterator[_Stored]:
        for position, digest in digests.items():
            table = snapshot.table(position)
            names = snapshot.names(position) if table.sampled_from else []
            stored = _Stored(
                int(snapshot.keys[position]), digest, table, list(map(snapshot.reference, names))
            )
            if stored.cells > CELLS_AT_ONCE:
                huge.append(stored)
            else:
                yield stored

    batches = batches_by_size(tables_for_workers(), lambda stored: stored.cells, _CELLS_A_CALL)
    calls = ((batch, len(batch)) for batch in batches)
    with progress_bar("reading all rows, for joins", len(digests)) as advance:
        with WorkerPool(None) as pool:
            for call, columns in pool.results(_read_call, encoding, calls, len(digests)):
                yield columns
                advance(len(call))
        # A worker would have to hand over all their values at once.
        for stored in huge:
            yield from ([column] for column in _read_long(stored, encoding))
            advance()


def _read_call(encoding: str | None, call: Sequence[_Stored]) -> list[LakeColumn]:
    whole = [stored for stored in call if not stored.table.sampled_from]
    values = iter(value_sets_of_tables([stored.table for stored in whole]))
    columns = [column for stored in whole for column in _described(stored, values, is_partial=False)]
    for stored in call:
        if stored.table.sampled_from:
            columns += _read_long(stored, encoding)
    return columns


def _read_long(stored: _Stored, encoding: str | None) -> Iterator[LakeColumn]:
    """A long table's columns, from a source that still holds it as indexed, or else from its sample."""
    sample = stored.table
    for reference in stored.references:
        table = None
        with suppress(UserError, OSError), guessed_encodings():  # the update has named them
            table = read_table(reference, Cap(1, every_row=True), encoding)
        if table is None or (table.header, table.row_count) != (sample.header, sample.row_count):
            continue
        if sample.exact_digest in (None, table.exact_digest):
            return _described(stored, value_sets(table), is_partial=False)
    return _described(stored, value_sets(sample), is_partial=True)


def _described(stored: _Stored, values: Iterable[ValueSet], is_partial: bool) -> Iterator[LakeColumn]:
    for position, (name, each) in enumerate(zip(stored.table.header, values, strict=False)):
        yield LakeColumn(stored.key, stored.digest, position, name, each, is_partial)
