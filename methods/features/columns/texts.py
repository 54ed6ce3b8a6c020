"""Columns as their commonest cells, and as one text for an encoder."""

from collections.abc import Sequence

from twinbench.core.table import Table
from twinbench.methods.features.cells import clipped, ranked
from twinbench.methods.features.hashes import checksum

# A retriever reads a wider table in part, so that it costs no more than a few ordinary ones.
MOST_COLUMNS = 128
_CELL_WORDS = 8


def ranked_columns(table: Table) -> list[tuple[str, list[str], Sequence[str]]]:
    """The header, the `ranked` cells and all the cells of each column that isn't blank.

    There is at least one, and at most MOST_COLUMNS. Their order depends on their content alone.
    """
    columns = [(header.strip(), ranked(cells), cells) for header, *cells in table.columns]
    filled = [column for column in columns if column[0] or column[1]] or columns[:1]
    filled.sort(key=lambda column: (checksum(" ".join(column[1][:3])), column[1], column[0]))
    return list(filled[:MOST_COLUMNS])


def column_text(name: str, cells: Sequence[str]) -> str:
    """Such as "river: Danube, Rhine". The name and each cell are cut to a few words."""
    values = ", ".join(clipped(cell, _CELL_WORDS) for cell in cells)
    return ": ".join(filter(None, (clipped(name, _CELL_WORDS), values)))
