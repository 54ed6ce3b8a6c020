"""The tables of a LaTeX document. Nothing is run, and `\\input` isn't followed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.datasets.limits import MAX_MARKUP_BYTES, check_size
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.latex_commands import CAPTION_SCOPES, CAPTIONS, RESERVED, TABULARS
from twinbench.datasets.readers.latex_macros import Macros, strip_comments
from twinbench.datasets.readers.latex_tabular import read_caption, read_tabular
from twinbench.datasets.readers.latex_text import read_text, spell_units
from twinbench.datasets.readers.latex_tree import ROW_END, Cursor, Group, Node, parse
from twinbench.datasets.readers.tidy import tidy_tables

_EDGE = re.compile(r"\\(begin|end)\s*\{([a-zA-Z]{1,40}\*?)\}")
_OTHER_FILE = re.compile(r"\\(?:(?:@@|expandable|primitive)?input|include|csvreader|DTLforeach)(?![a-zA-Z])")
_BLOCKS = {*TABULARS, *CAPTION_SCOPES, "center"}


def read_latex(text: str) -> list[Table]:
    """A document's tables, in order. A tabular without text, such as a layout of pictures, is left out."""
    document = Document(spell_units(text))
    tables = []
    for block in document.blocks():
        _refuse_other_files(block)
        tables += document.tables(block)
    return tables


def read_latex_file(source: InputFile) -> Iterator[Table]:
    """A file's tables, under the rules that all formats share."""
    for table in read_latex(source.text(MAX_MARKUP_BYTES)):
        yield from tidy_tables(table.rows, table.caption, source.cap)


class Block(NamedTuple):
    """An outermost float, box or tabular that holds a tabular."""

    environment: str
    source: str


class _CaptionedGrid(NamedTuple):
    rows: list[list[str]]
    captions: tuple[str, ...]  # the outermost first


class Document:
    """Only its blocks are parsed, one at a time: prose costs little, and a fault stays in its block."""

    def __init__(self, text: str) -> None:
        self._macros = Macros(strip_comments(text), RESERVED)
        self._cells = self._characters = 0

    def blocks(self) -> Iterator[Block]:
        """The blocks that hold a tabular, in the document's order."""
        text = self._macros.text_without_definitions
        done = 0
        for start, end, name in sorted(_environments(text)):
            if start >= done:
                done = end
                if any(edge[2] in TABULARS for edge in _EDGE.finditer(text, start, end)):
                    yield Block(name, text[start:end])

    def tables(self, block: Block) -> list[Table]:
        """The block's tabulars that have text, with their captions."""
        source = self._macros.expand(block.source)
        check_size(source.count("&") + source.count(ROW_END))  # before the cost of parsing
        found = _captioned(list(self._contents(parse(source))))
        self._characters += sum(len(caption) for grid in found for caption in grid.captions)
        check_size(0, self._characters)
        return [Table.of(grid.rows, " ".join(filter(None, grid.captions))) for grid in found]

    def _contents(self, nodes: Iterable[Node]) -> Iterator[_CaptionedGrid | str]:
        """Grids and the captions that no inner scope has claimed, in order."""
        cursor = Cursor(nodes)
        for node in cursor:
            if not isinstance(node, Group):
                if node in CAPTIONS and (caption := read_caption(node, cursor)):
                    yield caption
                elif node in (r"\subfloat", r"\subtable", r"\subfigure"):
                    caption = read_text(cursor.option())
                    cursor.skip("o")
                    yield from _captioned([caption, *self._contents(cursor.argument())])
            elif node.name in TABULARS:
                yield from self._grid(node)
            elif node.name in CAPTION_SCOPES:
                inside = list(self._contents(node.nodes))
                caption_beside_table = node.name == "minipage" and r"\includegraphics" not in node.nodes
                yield from _captioned(inside) or (inside if caption_beside_table else [])
            else:
                yield from self._contents(node.nodes)

    def _grid(self, tabular: Group) -> Iterator[_CaptionedGrid]:
        rows, caption = read_tabular(tabular)
        self._cells += sum(map(len, rows))
        self._characters += sum(len(text) for row in rows for text in row)
        check_size(self._cells, self._characters)
        if rows:
            yield _CaptionedGrid(rows, (caption,))


def _refuse_other_files(block: Block) -> None:
    """A tabular would silently lack the rows or cells that another file holds."""
    done = 0
    for start, end, name in sorted(_environments(block.source)):
        if name in TABULARS and start >= done:
            done = end
            if found := _OTHER_FILE.search(block.source, start, end):
                cure = "Paste that in, or flatten the document with latexpand."
                raise UserError(f"A table takes part of its content from another file, by {found[0]}. {cure}")


def _environments(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and name of each block. An unclosed tabular is yielded too, to be refused when read."""
    opened: dict[str, list[re.Match[str]]] = defaultdict(list)
    for edge in _EDGE.finditer(text):
        side, name = edge.groups()
        if name in _BLOCKS and side == "begin":
            opened[name].append(edge)
        elif opened.get(name):
            yield opened[name].pop().start(), edge.end(), name
    for name in opened.keys() & TABULARS.keys():
        yield from ((*edge.span(), name) for edge in opened[name])


def _captioned(found: list[_CaptionedGrid | str]) -> list[_CaptionedGrid]:
    """Each grid takes the nearest caption above it if the scope opens with one, or else the nearest below."""
    above = bool(found) and isinstance(found[0], str)
    caption = next((each for each in reversed(found) if isinstance(each, str)), "")
    grids = []
    for each in found if above else reversed(found):
        if isinstance(each, str):
            caption = each
        else:
            grids.append(_CaptionedGrid(each.rows, (caption, *each.captions)))
    return grids if above else grids[::-1]
