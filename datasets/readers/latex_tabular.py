"""From one tabular environment to a grid of text."""

from collections.abc import Iterable

from twinbench.core.errors import UserError
from twinbench.datasets.limits import check_size
from twinbench.datasets.readers.grid import Cell, expand_spans
from twinbench.datasets.readers.latex_commands import CAPTIONS
from twinbench.datasets.readers.latex_text import contents, read_cell, read_text
from twinbench.datasets.readers.latex_tree import ROW_END, Cursor, Group, Node

# Each ends the rows that a longtable repeats on some of its pages.
_SECTION_ENDS = (r"\endfirsthead", r"\endhead", r"\endfoot", r"\endlastfoot")


def read_tabular(tabular: Group) -> tuple[list[list[str]], str]:
    """Its rows, less those with no text of their own, and its caption, which only a longtable has."""
    if not tabular.closed:
        raise UserError(rf"A \begin{{{tabular.name}}} is never closed. Add its \end{{{tabular.name}}}.")
    sections: dict[str, list[list[Cell]]] = {}
    rows: list[list[Cell]] = [[]]
    nodes: list[Node] = []
    captions = []
    cursor = contents(tabular)
    for node in cursor:
        if isinstance(node, Group):
            nodes.append(node)
        elif node in ("&", ROW_END) or node in _SECTION_ENDS:
            rows[-1].append(read_cell(nodes))
            nodes = []
            if node in _SECTION_ENDS:
                sections[node], rows = rows, []
            if node != "&":
                rows.append([])
        elif node in CAPTIONS:
            captions.append(read_caption(node, cursor))
        else:
            nodes.append(node)
    rows[-1].append(read_cell(nodes))
    head = sections.get(r"\endfirsthead") or sections.get(r"\endhead", [])
    rows = [*head, *rows, *sections.get(r"\endlastfoot", [])]
    grid = [texts for texts, row in zip(_repeat_spans(rows), rows, strict=True) if any(c.text for c in row)]
    return grid, next(filter(None, captions), "")


def read_caption(command: str, cursor: Cursor) -> str:
    """The text of the caption at the cursor. It is empty if the caption says that it is a figure's."""
    kind = read_text(cursor.argument()) if command == r"\captionof" else "table"
    cursor.skip("o")
    text = read_text(cursor.argument())
    return "" if kind == "figure" else text


def _repeat_spans(rows: list[list[Cell]]) -> list[list[str]]:
    """Unlike HTML, LaTeX lists an empty cell for each position that a cell from another row covers."""
    grid = expand_spans([cell._replace(rows=1) for cell in row] for row in rows)
    for number, row in enumerate(rows):
        start = 0
        for cell in row:
            if cell.text and cell.rows != 1:
                step = 1 if cell.rows > 0 else -1
                covered = range(number + step, min(max(number + cell.rows, -1), len(grid)), step)
                _fill(grid, covered, slice(start, start + cell.columns), cell.text)
            start += cell.columns
    check_size(0, sum(len(text) for row in grid for text in row))
    return grid


def _fill(grid: list[list[str]], rows: Iterable[int], columns: slice, text: str) -> None:
    for number in rows:
        covered = grid[number][columns]
        if any(covered):
            return
        grid[number][columns] = [text] * len(covered)
