"""Values by which rows are looked up in a lake, before it is known which table they will be compared with."""

from __future__ import annotations

from collections.abc import Sequence

from twinbench.core.row_hash import Hashes
from twinbench.methods.features.values import ColumnValues, values_in
from twinbench.serving.relations.grids import Grid, hashed


def lookup_values(cells: Sequence[str], column: ColumnValues) -> Sequence[str]:
    """The values of some of a column's cells, but with a date's day and month in rising order.

    `01/02/2020` then meets its ISO copy, even where nothing in its own table tells which is the month.
    """
    if column.kind != "date":
        return values_in(cells, column.notation)
    dates = values_in(cells, column.notation._replace(day_first=True))
    return [date and date[:4] + "".join(sorted((date[4:7], date[7:10]))) + date[10:] for date in dates]


def lookup_hashes(grid: Grid) -> Hashes:
    """The hashes of the `lookup_values` of a grid's cells: (rows, columns)."""
    columns = zip(grid.columns, grid.read, strict=True)
    return hashed(
        [lookup_values(cells, read) if read.kind == "date" else read.values for cells, read in columns]
    )
