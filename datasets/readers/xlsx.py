"""The cells of an .xlsx workbook, as its sheets show them.

Calamine gives no number formats or raised text. Through its public API, openpyxl opens neither strict
workbooks nor a long sheet together with its merged cells. So lxml reads the parts.
"""

import posixpath
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote
from zipfile import ZipFile

from openpyxl.utils import cell as addresses
from openpyxl.utils import datetime as dates
from openpyxl.utils.escape import unescape

from twinbench.core.wording import counted
from twinbench.datasets import limits
from twinbench.datasets.readers.cells import LOWERED, RAISED, mark_scripts, value_text
from twinbench.datasets.readers.grid import Sheet
from twinbench.datasets.readers.number_formats import BUILT_IN_FORMATS, number_text
from twinbench.datasets.readers.zipped_xml import xml_elements

# What a workbook has if the name of one of its parts holds this.
_ATTACHMENTS = {"comments": "comment", "charts": "charts/", "pictures": "media/", "macros": "vbaproject"}


class Workbook:
    """An open .xlsx file.

    Programs differ in their namespaces, and in the letter case and slashes of the parts' names, so all of
    these are ignored.
    """

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._parts = {
            part.filename.replace("\\", "/").lower().lstrip("/"): part for part in archive.infolist()
        }
        self._book = self._links("")["officeDocument"]
        self._targets = self._links(self._book)
        self._strings = [_rich_text(item) for item in self._read(self._targets.get("sharedStrings"), "si")]
        codes, self._formats = dict(BUILT_IN_FORMATS), []
        for each in self._read(self._targets.get("styles"), "numFmt", "xf"):
            if each.getparent().tag.endswith("numFmts"):
                codes[int(each.get("numFmtId") or 0)] = each.get("formatCode", "")
            elif each.getparent().tag.endswith("cellXfs"):
                self._formats.append(codes.get(int(each.get("numFmtId") or 0), ""))
        self._from_1904 = any(
            each.get("date1904") in ("1", "true") for each in self._read(self._book, "workbookPr")
        )

    def sheets(self) -> Iterator[Sheet]:
        """The visible sheets, in order."""
        for entry in self._read(self._book, "sheet"):
            if entry.get("state") not in ("hidden", "veryHidden"):
                yield self._sheet(entry.get("name"), self._part_of(entry))

    def other_content(self) -> list[str]:
        """What it holds beside the values of one sheet, in words. Any other sheet with a value counts."""
        filled_sheets, has_formulas, has_links = 0, False, False
        for entry in self._read(self._book, "sheet"):
            is_filled = False
            for element in self._read(self._part_of(entry), "row", "hyperlink"):
                is_filled = is_filled or any(map(len, element))
                has_formulas = has_formulas or element.find("{*}c/{*}f") is not None
                has_links = has_links or element.tag.endswith("hyperlink")
            filled_sheets += is_filled
        found = {counted(filled_sheets - 1, "other sheet"): filled_sheets > 1}
        found |= {"formulas": has_formulas, "links": has_links}
        found |= {what: any(sign in part for part in self._parts) for what, sign in _ATTACHMENTS.items()}
        return [what for what, is_there in found.items() if is_there]

    def _part_of(self, sheet: Any) -> str:
        return self._targets[next(value for key, value in sheet.items() if key.endswith("}id"))]

    def _sheet(self, name: str, part: str) -> Sheet:
        sheet, number, cells = Sheet(name, {}, []), 0, 0
        for element in self._read(part, "row", "mergeCell"):
            if element.tag.endswith("mergeCell"):
                left, top, right, bottom = addresses.range_boundaries(element.get("ref"))
                sheet.merged.append(((top - 1, left - 1), (bottom - 1, right - 1)))
                continue
            number, column, row = int(element.get("r") or number + 1), 0, list[str]()
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = addresses.column_index_from_string(letters) if letters else column + 1
                if len(cell) and (text := self._shown(cell).strip()):
                    row += [*[""] * (column - 1 - len(row)), text]
            sheet.rows[number - 1], cells = row, cells + len(row)
            limits.check_sheet(cells)
        return sheet

    def _shown(self, cell: Any) -> str:
        kind, inside = cell.get("t") or "n", {child.tag.rpartition("}")[2]: child for child in cell}
        if "is" in inside:
            return _rich_text(inside["is"])
        value = inside["v"].text if "v" in inside else None
        if not value:  # no spreadsheet has worked out the formula yet
            return f"={inside['f'].text}" if "f" in inside and inside["f"].text and kind != "str" else ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "d":
            return value_text(dates.from_ISO8601(value))
        if kind == "b":
            return "FALSE" if value == "0" else "TRUE"
        if kind != "n":
            return str(unescape(value))
        style = int(cell.get("s") or 0)
        code = self._formats[style] if 0 <= style < len(self._formats) else ""
        return number_text(value, code, from_1904=self._from_1904)

    def _links(self, part: str) -> dict[str, str]:
        """The parts that it refers to, by id and by kind."""
        folder, name = posixpath.split(part)
        links = {}
        for link in self._read(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"):
            target = posixpath.join("/", folder, unquote(link.get("Target")).replace("\\", "/").lower())
            kind = link.get("Type").rpartition("/")[2]
            links[link.get("Id")] = links[kind] = posixpath.normpath(target)[1:]
        return links

    def _read(self, part: str | None, *names: str) -> Iterator[Any]:
        """The part's elements of these names. A part that is missing has none."""
        if part in self._parts:
            yield from xml_elements(self._archive, self._parts[part], *names)


def _rich_text(item: Any) -> str:
    pieces = []
    for text in item.iter("{*}t"):
        if not (run := text.getparent()).tag.endswith("rPh"):  # a phonetic guide
            script = "" if run is item else "".join(each.get("val", "") for each in run.iter("{*}vertAlign"))
            mark = {"superscript": RAISED, "subscript": LOWERED}.get(script, "")
            pieces += [mark, unescape(text.text or "")]
    return mark_scripts("".join(pieces)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
