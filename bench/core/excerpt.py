"""As much of a table as a report shows."""

from typing import Self

from pydantic import Field

from twinbench.core.record import Record
from twinbench.core.table import Table

SHOWN_ROWS, SHOWN_COLUMNS, SHOWN_CHARACTERS = 12, 10, 300


class Excerpt(Record):
    """The top left corner of a table. `shape` is the whole table's."""

    id: str
    caption: str
    rows: list[list[str]] = Field(min_length=1)
    shape: tuple[int, int]

    @classmethod
    def of(cls, name: str, table: Table) -> Self:
        """The excerpt of a table with this id."""
        rows = [[cell[:SHOWN_CHARACTERS] for cell in row[:SHOWN_COLUMNS]] for row in table.rows[:SHOWN_ROWS]]
        shape = table.row_count + 1, len(table.header)
        return cls(id=name, caption=table.caption[: 2 * SHOWN_CHARACTERS], rows=rows, shape=shape)
