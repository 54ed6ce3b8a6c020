"""A lake's tables by number, and how work on them reaches other processes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

from twinbench.core.progress import progress_bar
from twinbench.core.sequences import batches_by_size
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import SAMPLE_ROWS
from twinbench.datasets.readers.other_content import OtherContent
from twinbench.datasets.sources.references import read_table
from twinbench.serving.relations.all_rows import rows_behind
from twinbench.serving.relations.grids import AllRows, Grid, side_by_side

Result = TypeVar("Result")

_BATCH_ITEMS, _BATCH_BYTES = 1024, 2**20


class StoredTable(NamedTuple):
    """A table as an index holds it. A long one has the `reference` of its source, if that can be read."""

    packed: bytes
    unpack: Callable[[bytes], Table]
    reference: str | None = None
    encoding: str | None = None

    def open(self) -> tuple[Table, AllRows | None]:
        """The table or its sample, and a reader for all rows of a sample that has a source."""
        table = self.unpack(self.packed)
        if self.reference is None:
            return table, None
        read = partial(read_table, self.reference, encoding=self.encoding)
        if table.sampled_from and table.exact_digest is None:  # an earlier release drew this sample
            with guessed_encodings():
                table = read(Cap(SAMPLE_ROWS))
        return table, rows_behind(table, read)

    def grid(self) -> Grid:
        """The table's grid, as it is read without another table beside it."""
        table, all_rows = self.open()
        return Grid.of(table, all_rows=all_rows)

    def beside(self, other: StoredTable) -> tuple[Grid, Grid]:
        """The grids of this table and another. See `side_by_side`."""
        (first, first_rows), (second, second_rows) = self.open(), other.open()
        return side_by_side(first, second, (first_rows, second_rows))


# One piece of work for `Lake.map`: whatever the function needs to know about some tables, and those tables.
WorkItem: TypeAlias = tuple[Any, Sequence[StoredTable]]


@dataclass(frozen=True)
class Lake:
    """The distinct tables that are grouped, numbered from 0.

    Attributes:
        names: For each table, the names of the places that hold it. The first name stands for all.
        stored: Gives a table by its number, and with its source if that is asked for.
        run_on_workers: Runs calls in other processes, as `WorkerPool.results` does.
        name_order: A sort key for the names of identical tables. The first is the one to keep.
        has_sources: Whether the sources of long tables can be read.
        other_content: Gives what a table's file holds beside it, by the table's name.
    """

    names: Sequence[Sequence[str]]
    stored: Callable[[int, bool], StoredTable]
    run_on_workers: Callable[..., Iterator[tuple[Any, Any]]]
    has_sources: bool
    name_order: Callable[[str], Any]
    other_content: Callable[[str], OtherContent | None]

    def map(
        self,
        function: Callable[[Any, list[WorkItem]], Result],
        shared: object,
        items: Iterable[WorkItem],
        count: int,
        description: str,
        batch_size: int = _BATCH_ITEMS,
    ) -> Iterator[Result]:
        """Split the `count` items into batches, and yield `function(shared, batch)` for each, in order."""
        calls = (
            ((function, number, batch), len(batch))
            for number, batch in enumerate(_batches(items, batch_size))
        )
        waiting, next_number = {}, 0
        with progress_bar(description, count) as advance:
            for (_, number, batch), result in self.run_on_workers(_call, shared, calls, count):
                waiting[number] = result
                advance(len(batch))
                while next_number in waiting:
                    yield waiting.pop(next_number)
                    next_number += 1


def _call(
    shared: object, call: tuple[Callable[[Any, list[WorkItem]], Result], int, list[WorkItem]]
) -> Result:
    function, _, batch = call
    return function(shared, batch)


def _batches(items: Iterable[WorkItem], most: int) -> Iterator[list[WorkItem]]:
    def size_of(item: WorkItem) -> int:
        """A table that is read again from its source fills a batch."""
        return sum(_BATCH_BYTES if table.reference else len(table.packed) for table in item[1])

    return batches_by_size(items, size_of, _BATCH_BYTES, most)
