"""HTML and JATS XML, which share one model of tables."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from html import escape
from html.entities import html5
from itertools import groupby, islice
from typing import Any

import webencodings
from lxml import etree
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from twinbench.core.problems import LineError, quoted
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.cells import LOWERED, RAISED, mark_scripts
from twinbench.datasets.readers.grid import Cell, expand_spans
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.latex_text import formula_text
from twinbench.datasets.readers.tidy import tidy_tables

_TABLES = {"table", "array", "informaltable"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = """address article aside blockquote br break caption center dd def-item details disp-formula
    disp-quote div dl dt fieldset figcaption figure footer form header hr legend li list-item main nav ol
    option p pre row section summary table title tr ul"""
_BEFORE = {"sup": RAISED, "sub": LOWERED, "td": " ", "th": " ", "entry": " "}
_BEFORE |= dict.fromkeys([*_BLOCKS.split(), *_HEADINGS], "\n")
_BETWEEN = {"msup": RAISED, "msub": LOWERED, "msubsup": LOWERED, "mfrac": "/"}
_UNSEEN = {"script", "style", "template", "annotation", "annotation-xml", "noscript", "rp", "desc"}
_UNSEEN |= {"datalist", "iframe", "noembed", "noframes"}
_SHOWING = re.compile(r"(?<![\w-])(display|visibility)\s*:\s*(\w+)", re.IGNORECASE)
_NO_RULE = re.compile(r"/\*.*?(?:\*/|\Z)|@[^{};@]*(?:;|\{(?:[^{}]|\{[^{}]*\})*+\})", re.DOTALL)
_DECLARED = re.compile(rb"""<(?:meta\b[^<>]*\bcharset|\?xml\b[^<>]*\bencoding)\s*=\s*["']?([\w-]+)""", re.I)
_SPACE = re.compile(r"[ \t\r\n\f]+")


def read_markup(source: InputFile) -> Iterator[Table]:
    """Each table of an XML document, or of a page as a browser shows it."""
    declared = _DECLARED.search(next(source.blocks(), b""))
    if declared and not source.encoding and (known := webencodings.lookup(declared[1].decode())):
        source = source._replace(encoding=known.name.replace("16le", "8").replace("16be", "8"))
    text = source.text(limits.MAX_MARKUP_BYTES)
    if source.extension in (".xml", ".nxml"):
        return _tables(_parse(text.strip() if "<?xml" in text[:99] else text.rstrip(), "XML"), source.cap)
    if source.extension == ".xhtml" or text.startswith("<?xml") or "/1999/xhtml" in text[:1000]:
        try:
            root = _parse(text, "XML")
            for element in root.iter(etree.Element):
                element.tag = _name(element)
            text = etree.tostring(root, method="html", encoding="unicode")
        except LineError:  # many pages that call themselves XHTML aren't well-formed
            text = re.sub(r"<!\[CDATA\[(.{0,9999}?)\]\]>", lambda data: escape(data[1]), text, flags=re.S)
            text = re.sub(r"<(script|style|title|textarea|iframe)\b[^<>]*/>", "", text)  # open to the end
    return html_tables(text, source.cap)


def html_tables(text: str, cap: Cap) -> Iterator[Table]:
    """Lexbor builds the tree by HTML5's rules, and lxml then holds it, so that XML shares the rest.

    MediaWiki hides its sort keys by a style sheet that isn't in the page, so that rule is added.
    """
    _parse(text, "HTML")  # it refuses at once a depth that would take Lexbor minutes
    page = LexborHTMLParser(text)
    sheet = _NO_RULE.sub("", ".sortkey {display: none}" + "".join(each.text() for each in page.css("style")))
    rules = (rule.rpartition("{") for rule in sheet.split("}") if _SHOWING.search(rule.rpartition("{")[2]))
    for selector, _, style in islice(rules, 1000):  # the last that matches wins, however specific it is
        with suppress(SelectolaxError):
            for node in page.css(selector.strip()):
                for name, value in _SHOWING.findall(style):
                    node.attrs[f"data-{name.lower()}"] = value
    return _tables(_parse(page.html or "", "HTML"), cap)


def _parse(text: str, kind: str) -> Any:
    limits.check_size(text.count("<") - text.count("</"))
    options = {"encoding": "utf-8", "remove_comments": True, "remove_pis": True, "no_network": True}
    parser = etree.XMLParser(resolve_entities=False, **options)
    parser = etree.HTMLParser(huge_tree=True, **options) if kind == "HTML" else parser
    with suppress(etree.XMLSyntaxError):
        root = etree.fromstring(text.encode() if text.strip() else b"<p/>", parser)
        if not parser.error_log.filter_from_fatals():  # else it stopped early, and tables may be missing
            return etree.Element("p") if root is None else root
    error = (parser.error_log.filter_from_fatals() or parser.error_log)[0]
    limits.check_nesting(limits.MAX_NESTING + ("Excessive depth" in error.message))
    cause = f"Not well-formed {kind} ({quoted(error.message)})."
    raise LineError(error.line, f"{cause} Repair it, or export it again.")


def _name(element: Any) -> str:
    """Without its namespace or prefix. An entity has none."""
    return element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""


def _style(element: Any, name: str, default: str = "") -> str:
    """Its display or visibility: by its own style, or else by the page's rules."""
    own = dict(_SHOWING.findall(element.get("style", "").lower()))
    return str(own.get(name) or element.get(f"data-{name}", default).lower())


def _is_gone(element: Any) -> bool:
    name = _name(element)
    closed = element.get("hidden") is not None or (name == "dialog" and element.get("open") is None)
    is_tooltip = name == "title" and _name(element.getparent()) == "svg"
    return name in _UNSEEN or is_tooltip or _style(element, "display", "none" * closed) == "none"


def _tables(root: Any, cap: Cap) -> Iterator[Table]:
    caption_of = cache(_caption)  # many tables may share a wrapper
    for table in root.iter(*(f"{{*}}{name}" for name in _TABLES)):
        caption = _caption(table) or caption_of(next(table.iterancestors("{*}table-wrap", "{*}figure"), None))
        sections = [
            list(rows) for _, rows in groupby(_inside(table, {"tr", "row"}), lambda row: row.getparent())
        ]
        sections.sort(key=lambda rows: {"thead": 0, "tfoot": 2}.get(_name(rows[0].getparent()), 1))
        columns = {each.get("colname"): n for n, each in enumerate(_inside(table, {"colspec"}))}
        rows = [_cells(row, len(rows) - n, columns) for rows in sections for n, row in enumerate(rows)]
        titles = 0 if caption else _count_titles(rows, [row for rows in sections for row in rows])
        caption = caption or " ".join(cell.text for row in rows[:titles] for cell in row).strip()
        yield from tidy_tables(expand_spans(rows[titles:]), caption or _heading(table), cap)


def _inside(element: Any, names: set[str], depth: int = 0) -> Iterator[Any]:
    """Descendants with one of these names that are shown, but not those of a nested table."""
    limits.check_nesting(depth)
    for child in element.iterchildren(etree.Element):
        if not _is_gone(child) and _name(child) not in _TABLES | {"td", "th", "entry"} - names:
            yield from [child] if _name(child) in names else _inside(child, names, depth + 1)


def _cells(row: Any, rows_left: int, columns: dict[str, int]) -> list[Cell]:
    """As in a browser, a span ends with its section, and a row span of 0 reaches that end."""
    cells = []
    for cell in _inside(row, {"td", "th", "entry"}):
        first = columns.get(cell.get("namest") or cell.get("colname") or "")  # OASIS names the columns
        across = _span(cell, "colspan", 1) + columns.get(cell.get("nameend", ""), first or 0) - (first or 0)
        down = _span(cell, "rowspan", 1) + _span(cell, "morerows", 0)
        cells.append(Cell(_text(cell), min(down or rows_left, rows_left), max(across, 1), first or 0))
    return cells


def _span(element: Any, attribute: str, default: int) -> int:
    digits = re.match(r"\s*0*([0-9]{1,12})", element.get(attribute, ""))
    return int(digits[1]) if digits else default


def _count_titles(rows: list[list[Cell]], elements: list[Any]) -> int:
    """A few top rows with one cell of text above a wider row, unless they are the only header cells."""
    marked = [bool(list(_inside(row, {"th"}))) for row in elements[:6]]
    for count, row in enumerate(rows[:6]):
        if any(cell.text for cell in row[1:]):
            return count if marked[count] or not any(marked[:count]) else 0
        if any(cell.rows > 1 for cell in row):
            break
    return 0


def _caption(holder: Any) -> str:
    """The caption of a table, or of the JATS table-wrap or HTML figure around one."""
    captions = [] if holder is None else holder.iterchildren("{*}caption", "{*}figcaption", "{*}title")
    return next(map(_text, captions), "")


def _heading(table: Any) -> str:
    before = table.getprevious()
    is_title = before is not None and _name(before) in _HEADINGS and not (before.tail or "").strip()
    return _text(before) if is_title else ""


def _text(element: Any) -> str:
    lines = (_SPACE.sub(" ", line).strip() for line in mark_scripts(_shown(element, 0)).split("\n"))
    return "\n".join(filter(None, lines))


def _shown(element: Any, depth: int) -> str:
    limits.check_nesting(depth)
    name = _name(element)
    if element.tag is etree.Entity:  # no DTD is ever read, so only the standard names are known
        cause = f"The entity {quoted(element.text)} isn't a standard character. Write its text in its place."
        if f"{element.name};" not in html5:
            raise LineError(element.getparent().sourceline, cause)
        return html5[f"{element.name};"]
    if _is_gone(element) or _style(element, "visibility") in ("hidden", "collapse"):
        return ""
    if name == "tex-math":
        return formula_text(element.text or "")
    if name == "alternatives":  # JATS gives a formula in several forms, side by side
        forms = sorted(element, key=lambda form: _name(form) != "math")
        return next(filter(str.strip, (_shown(form, depth + 1) for form in forms)), "")
    if name in _BETWEEN:
        return _BETWEEN[name].join(_shown(child, depth + 1).strip() for child in element)
    space = re.compile(r"[ \t]+") if name == "pre" else _SPACE
    inside = "".join(_shown(child, depth + 1) + space.sub(" ", child.tail or "") for child in element)
    is_raised = re.search(r"vertical-align\s*:\s*super", element.get("style", ""))
    gap = RAISED if is_raised else _BEFORE.get(name, "")
    return gap + space.sub(" ", element.text or "") + inside + gap.strip(RAISED + LOWERED)
