"""From rows with merged cells to a plain grid."""

from collections.abc import Iterable
from typing import NamedTuple

from twinbench.datasets.limits import check_size, check_span


class Cell(NamedTuple):
    """A text, the rows and columns that it covers, and the first column that it may stand in."""

    text: str
    rows: int = 1
    columns: int = 1
    start: int = 0


class Sheet(NamedTuple):
    """Rows and columns count from 0. A merged area is its first and its last cell."""

    name: str
    rows: dict[int, list[str]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]


def expand_spans(rows_of_cells: Iterable[Iterable[Cell]]) -> list[list[str]]:
    """A rectangular grid in which a merged cell is repeated in every position that it covers.

    As in HTML, a row lists no cell for a position that a cell from above covers, and a span stops at
    the last row. Where spans overlap, the earlier one stays.
    """
    grid: list[list[str]] = []
    from_above: dict[int, tuple[str, int]] = {}  # by column: the text, and the first row without it
    width = characters = 0
    for number, cells in enumerate(rows_of_cells):
        from_above = {column: span for column, span in from_above.items() if span[1] > number}
        row = {column: text for column, (text, _) in from_above.items()}
        start = 0
        for cell in cells:
            check_span(max(cell.rows, cell.columns))
            start = max(start, cell.start)
            while start in row:
                start += 1
            end = start + max(cell.columns, 1)
            check_size(end * (number + 1))
            for column in range(start, end):
                if column not in row:
                    row[column] = cell.text
                    if cell.rows > 1:
                        from_above[column] = (cell.text, number + cell.rows)
            start = end
        length = max(row, default=-1) + 1
        width = max(width, length)
        characters += sum(map(len, row.values()))
        check_size(width * (number + 1), characters)
        grid.append([row.get(column, "") for column in range(length)])
    return [row + [""] * (width - len(row)) for row in grid]
