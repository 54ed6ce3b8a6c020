"""The cells of an .ods workbook, by the same rules as those of an .xlsx.

Calamine gives no merged cells, number formats or raised text, and odfdo and odfpy hold the whole document as
a tree. So lxml streams the parts.
"""

import datetime
import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from twinbench.datasets import limits
from twinbench.datasets.readers.cells import mark_scripts, value_text
from twinbench.datasets.readers.grid import Sheet
from twinbench.datasets.readers.number_formats import number_text
from twinbench.datasets.readers.ods_styles import STYLE_ELEMENTS, Styles, attributes
from twinbench.datasets.readers.zipped_xml import xml_elements

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_DURATION = re.compile(r"(-)?P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_REFERENCE = re.compile(r"\[\.([$\w]+)(?:(:)\.([$\w]+))?\]")  # [.A1] or [.A1:.B2]
_WHITE_SPACE = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_MOST_SPACES = 32_767  # in a row: as many characters as a cell of Excel holds


def ods_sheets(archive: ZipFile) -> Iterator[Sheet]:
    """The visible sheets, in order."""
    styles = Styles()
    if "styles.xml" in archive.namelist():
        for element in xml_elements(archive, "styles.xml", *STYLE_ELEMENTS):
            styles.add(element)
    sheet = _SheetReader(styles)
    for element in xml_elements(
        archive, "content.xml", "table", "table-column", "table-row", *STYLE_ELEMENTS
    ):
        if not element.tag.startswith(_TABLE):
            styles.add(element)
            continue
        table = element if element.tag == f"{_TABLE}table" else next(element.iterancestors(f"{_TABLE}table"))
        is_sheet = table.getparent().tag == f"{_OFFICE}spreadsheet"  # and not in a drawing or a link
        if not is_sheet or table.get(f"{_TABLE}style-name") in styles.hidden_sheets:
            continue
        if element is table:
            yield Sheet(table.get(f"{_TABLE}name", ""), sheet.rows, sheet.merged)
            sheet = _SheetReader(styles)
        elif element.tag == f"{_TABLE}table-column":
            sheet.add_columns(element)
        else:
            sheet.add_rows(element)


class _SheetReader:
    """A sheet while it is read. One element may stand for many equal columns, rows or cells."""

    def __init__(self, styles: Styles) -> None:
        self.rows: dict[int, list[str]] = {}
        self.merged: list[tuple[tuple[int, int], tuple[int, int]]] = []
        self._styles = styles
        self._height = self._cells = 0
        self._column_starts = [0]
        self._column_styles: list[str] = []

    def add_columns(self, element: Any) -> None:
        self._column_starts.append(self._column_starts[-1] + _count(element, "columns-repeated"))
        self._column_styles.append(element.get(f"{_TABLE}default-cell-style-name", ""))

    def add_rows(self, element: Any) -> None:
        row: list[str] = []
        spans = []
        column = 0
        for cell in element.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
            repeats = _count(cell, "columns-repeated")
            if text := self._shown(cell, column).strip():
                limits.check_limit(column + repeats, limits.MAX_COLUMNS, "columns")
                row += [""] * (column - len(row)) + [text] * repeats
                height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if height * width > 1:
                    spans.append((column, height, width))
            column += repeats
        top = self._height
        self._height += _count(element, "rows-repeated")
        self._cells += len(row) * (self._height - top)
        limits.check_sheet(self._cells)
        for number in range(top, self._height) if row else ():
            self.rows[number] = row.copy()
            for left, height, width in spans:
                self.merged.append(((number, left), (number + height - 1, left + width - 1)))

    def _shown(self, cell: Any, column: int) -> str:
        """A typed cell's own text is rounded and local, so its value is taken."""
        kind = cell.get(f"{_OFFICE}value-type")
        # LibreOffice may store an error or a truth value as a number.
        if cell.get(f"{_CALC}value-type") == "error" or cell.findtext(f"{_TEXT}p") in ("TRUE", "FALSE"):
            kind = "string"
        match kind:
            case "float" | "percentage" | "currency":
                return number_text(cell.get(f"{_OFFICE}value"), self._format_code(cell, column))
            case "date":
                return _date_text(cell.get(f"{_OFFICE}date-value"))
            case "time":
                days = _days(cell.get(f"{_OFFICE}time-value"))
                code = self._format_code(cell, column) if days < 1 else "[h]:mm:ss"
                return number_text(repr(days), code or "h:mm:ss")
            case "boolean":
                return "TRUE" if cell.get(f"{_OFFICE}boolean-value") in ("true", "1") else "FALSE"
        paragraphs = cell.findall(f"{_TEXT}p")
        if not kind and not paragraphs:  # no spreadsheet has worked out its formula yet, if it has one
            formula = re.sub(r"^\w+:", "", cell.get(f"{_TABLE}formula", ""))
            return _REFERENCE.sub(r"\1\2\3", formula)
        return cell.get(f"{_OFFICE}string-value") or mark_scripts("\n".join(map(self._text, paragraphs)))

    def _format_code(self, cell: Any, column: int) -> str:
        style = cell.get(f"{_TABLE}style-name") or cell.getparent().get(f"{_TABLE}default-cell-style-name")
        position = bisect_right(self._column_starts, column) - 1
        if not style and position < len(self._column_styles):
            style = self._column_styles[position]
        return self._styles.format_code(style or "")

    def _text(self, element: Any) -> str:
        if element.tag in _WHITE_SPACE:
            return _WHITE_SPACE[element.tag] * min(int(attributes(element).get("c", 1)), _MOST_SPACES)
        pieces = [self._styles.marks.get(element.get(f"{_TEXT}style-name"), ""), element.text or ""]
        for child in element:
            if str(child.tag).startswith(_TEXT):  # and not a comment or a drawing
                pieces.append(self._text(child))
            pieces.append(child.tail or "")
        return "".join(pieces)


def _count(element: Any, what: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{what}", 1)), 1)


def _date_text(iso: str) -> str:
    try:
        return value_text(datetime.datetime.fromisoformat(iso))
    except ValueError:  # a year that Python lacks
        return iso


def _days(duration: str) -> float:
    """From ISO 8601, as in PT12H30M00S."""
    found = _DURATION.fullmatch(duration)
    if found is None:
        raise ValueError(f"{duration} is not a time")
    days, hours, minutes, seconds = (float(each or 0) for each in found.groups()[1:])
    length = datetime.timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    return (-length if found[1] else length) / datetime.timedelta(days=1)
