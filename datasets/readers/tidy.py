"""The rules that every format shares, so that the same table reads the same in each."""

from collections.abc import Iterable, Sequence

from twinbench.core.table import Table
from twinbench.datasets.readers.limits import check_cells, check_characters
from twinbench.datasets.readers.text import clean

MAX_TITLE_ROWS = 5


def tidy_tables(rows: Iterable[Sequence[str]], caption: str = "", *, titles: bool = False) -> list[Table]:
    """One table without empty rows and margins, or none if no cell has text.

    `titles` is for formats that don't mark their header: titles above it join the caption.
    """
    grid = _without_margin(_filled_rows(rows))
    if not grid:
        return []
    count = _count_titles(grid) if titles else 0
    caption = " ".join([caption, *(row[-1] for row in grid[:count])])
    return [Table.of(_without_margin(grid[count:]), " ".join(clean(caption).split()))]


def _filled_rows(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    """Each ends with its last cell that has text."""
    grid = []
    width = characters = 0
    for row in rows:
        characters += sum(map(len, row))
        check_characters(characters)
        cells = [clean(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            grid.append(cells)
            width = max(width, len(cells))
            check_cells(width * len(grid))
    return grid


def _without_margin(grid: list[list[str]]) -> list[list[str]]:
    if any(row[0] for row in grid):
        return grid
    margin = min((next(place for place, cell in enumerate(row) if cell) for row in grid), default=0)
    return [row[margin:] for row in grid]


def _count_titles(grid: list[list[str]]) -> int:
    # In two columns, a lone cell on the right is a header with an empty corner.
    wide = max(map(len, grid)) > 2
    for count, row in enumerate(grid[: MAX_TITLE_ROWS + 1]):
        if any(row[:-1]) or (len(row) > 1 and not wide):
            return count
    return 0
