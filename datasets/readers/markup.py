"""HTML and JATS XML, which share one model of tables."""

import re
from collections.abc import Iterator
from functools import cache
from html.entities import html5
from itertools import groupby
from typing import Any

from lxml import etree

from twinbench.core.problems import LineError, on_line, quoted
from twinbench.core.table import Table
from twinbench.datasets.readers.grid import Cell, expand_spans
from twinbench.datasets.readers.limits import MAX_NESTING, check_cells, check_nesting, check_span
from twinbench.datasets.readers.tidy import MAX_TITLE_ROWS, tidy_tables

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_OWN_LINE = {"br", "break", "p", "div", "li", "list-item", "tr", "title", "caption", *_HEADINGS}
_UNSEEN = {"script", "style", "template", "annotation"}
_SECTION_ORDER = {"thead": 0, "tfoot": 2}
_SPACE = re.compile(r"[ \t\r\n\f]+")


def read_html(text: str) -> Iterator[Table]:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = _parse(text.encode(), parser, "HTML")
    for error in parser.error_log.filter_from_fatals():
        raise _malformed("HTML", error.line, error.message)  # it stopped early, so tables may be missing
    return _tables(root)


def read_xml(data: bytes) -> Iterator[Table]:
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True
    )
    return _tables(
        _parse(data.lstrip(b" \t\r\n") if data.lstrip().startswith(b"<?x") else data, parser, "XML")
    )


def _parse(data: bytes, parser: Any, kind: str) -> Any:
    check_cells(data.count(b"<") - data.count(b"</"))
    try:
        return etree.fromstring(data, parser) if data.strip() else None
    except etree.XMLSyntaxError as error:
        raise _malformed(kind, error.lineno, error.msg) from error


def _malformed(kind: str, line: int, cause: str) -> LineError:
    if "Excessive depth" in cause:
        with on_line(line):
            check_nesting(MAX_NESTING + 1)
    return LineError(line, f"Not well-formed {kind} ({quoted(cause)}). Repair it, or export it again.")


def _name(element: Any) -> str:
    """Without its namespace. An entity has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _tables(root: Any) -> Iterator[Table]:
    if root is None:
        return
    depth = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_NESTING:
            with on_line(element.sourceline):
                check_nesting(depth)
    caption_of = cache(_caption)  # many tables may share a wrapper
    for table in root.iter("{*}table"):
        with on_line(table.sourceline):
            wrapper = next(table.iterancestors("{*}table-wrap", "{*}figure"), None)
            found = _read_table(table, _caption(table) or caption_of(wrapper))
        yield from found


def _read_table(table: Any, caption: str) -> list[Table]:
    sections = [list(rows) for _, rows in groupby(_inside(table, {"tr"}), key=lambda row: row.getparent())]
    sections.sort(key=lambda rows: _SECTION_ORDER.get(_name(rows[0].getparent()), 1))
    rows = [
        [_cell(cell, len(section) - number) for cell in _inside(row, {"td", "th"})]
        for section in sections
        for number, row in enumerate(section)
    ]
    if caption:
        return tidy_tables(expand_spans(rows), caption)
    titles = _count_titles(rows, [row for section in sections for row in section])
    caption = " ".join(cell.text for row in rows[:titles] for cell in row).strip()
    return tidy_tables(expand_spans(rows[titles:]), caption or _heading(table))


def _inside(element: Any, names: set[str]) -> Iterator[Any]:
    """Descendants with one of these names, but not those of a nested table."""
    for child in element:
        if _name(child) in names:
            yield child
        elif _name(child) != "table":
            yield from _inside(child, names)


def _cell(element: Any, rows_left: int) -> Cell:
    """As in a browser, a span ends with its section, and a row span of 0 reaches that end."""
    rows, columns = _span(element, "rowspan"), _span(element, "colspan")
    return Cell(_text(element), min(rows or rows_left, rows_left), columns or 1)


def _span(element: Any, attribute: str) -> int:
    digits = re.match(r"\s*0*([0-9]{1,12})", element.get(attribute, ""))
    size = int(digits[1]) if digits else 1
    check_span(size)
    return size


def _count_titles(rows: list[list[Cell]], elements: list[Any]) -> int:
    """Top rows with one cell of text above a wider row, unless they are the only header cells."""
    marked = [bool(list(_inside(row, {"th"}))) for row in elements[: MAX_TITLE_ROWS + 1]]
    for count, row in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        if any(cell.text for cell in row[1:]):
            return count if marked[count] or not any(marked[:count]) else 0
        if any(cell.rows > 1 for cell in row):
            break
    return 0


def _caption(holder: Any) -> str:
    """Of a table, or of the JATS table-wrap or HTML figure around one."""
    captions = [] if holder is None else holder.iterchildren("{*}caption", "{*}figcaption")
    return next(map(_text, captions), "")


def _heading(table: Any) -> str:
    before = table.getprevious()
    is_title = before is not None and _name(before) in _HEADINGS and not (before.tail or "").strip()
    return _text(before) if is_title else ""


def _text(element: Any) -> str:
    lines = (_SPACE.sub(" ", line).strip() for line in "".join(_pieces(element)).split("\n"))
    return "\n".join(filter(None, lines))


def _pieces(element: Any) -> Iterator[str]:
    yield _SPACE.sub(" ", element.text or "")
    # JATS gives a formula in several forms, side by side.
    children = element[-1:] if _name(element) == "alternatives" else element
    for child in children:
        name = _name(child)
        if child.tag is etree.Entity:
            yield _entity(child)
        elif name not in _UNSEEN:
            gap = "\n" if name in _OWN_LINE else " " if name in ("td", "th") else ""
            yield gap
            yield from _pieces(child)
            yield gap
        yield _SPACE.sub(" ", child.tail or "")


def _entity(entity: Any) -> str:
    """No DTD is ever read, so only the standard names of characters are known."""
    character = html5.get(f"{entity.name};")
    if character is None:
        cause = f"The entity {quoted(entity.text)} isn't a standard character. Write its text in its place."
        raise LineError(entity.getparent().sourceline, cause)
    return character
