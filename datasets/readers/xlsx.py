"""Excel workbooks: a table for each visible sheet."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext
from io import BytesIO
from typing import Any, TypeAlias
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from twinbench.core.problems import parsing
from twinbench.core.table import Table
from twinbench.datasets.readers import limits
from twinbench.datasets.readers.text import value_text
from twinbench.datasets.readers.tidy import MAX_TITLE_ROWS, tidy_tables

_Cells: TypeAlias = dict[tuple[int, int], str]  # by row and column; only those with text
_PLAIN_FORMAT = re.compile(r"(?P<thousands>#,##)?(?P<digits>0+)(\.(?P<decimals>0+))?(?P<percent>%)?")


class _SheetParser(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's public modes either hide merged cells or create every one of them, however many."""

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        formula = element.findtext(FORMULA_TAG)
        if formula and cell["value"] is None and element.get("t") != "str":
            cell["value"] = f"={formula}"  # no spreadsheet has worked it out yet
        return cell


def read_xlsx(data: bytes) -> Iterator[Table]:
    with parsing("xlsx"):
        _check_expansion(data)
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                with warnings.catch_warnings(action="ignore"):
                    cells, merged = _read_sheet(sheet)
                _repeat_merged(cells, merged)
                yield from tidy_tables(_rows(cells), titles=True)


def _check_expansion(data: bytes) -> None:
    """Counting tags is a hundred times quicker than parsing them."""
    with ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
        limits.check_limit(
            sum(part.file_size for part in parts), limits.MAX_UNPACKED_BYTES, "bytes once unpacked"
        )
        for part in parts:
            if not part.filename.endswith((".xml", ".rels")):
                continue
            if not re.search("worksheets/|sharedStrings|pivotCache|calcChain", part.filename):
                limits.check_limit(part.file_size, limits.MAX_MARKUP_BYTES, "bytes of styles or settings")
            cells = tags = 0
            with archive.open(part) as stream:
                while chunk := stream.read(2**20):
                    cells += chunk.count(b"<c ") + chunk.count(b"<c>") + chunk.count(b"<c/")
                    tags += chunk.count(b"<") - chunk.count(b"</")
                    limits.check_cells(cells)
                    limits.check_separators(tags)


def _read_sheet(sheet: Any) -> tuple[_Cells, list[Any]]:
    book = sheet.parent
    cells: _Cells = {}
    characters = 0
    with sheet._get_source() as source:
        parser = _SheetParser(
            source,
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        for _, row in parser.parse():
            for cell in row:
                if text := _shown(ReadOnlyCell(sheet, **cell)).strip():
                    cells[cell["row"], cell["column"]] = text
                    characters += len(text)
                    limits.check_characters(characters)
    return cells, list(parser.merged_cells.mergeCell) if parser.merged_cells else []


def _shown(cell: Any) -> str:
    """As the sheet shows it: Excel stores a typed 007 or 12% as a number and a format."""
    value = cell.value
    if isinstance(value, str):
        return str(unescape(value)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float):
        return value_text(value)
    digits = f"{value:.15g}" if isinstance(value, float) else str(value)
    style = _PLAIN_FORMAT.fullmatch(cell.number_format)
    if style is None:
        return digits
    number = Decimal(digits) * (100 if style["percent"] else 1)
    decimals = len(style["decimals"] or "")
    width = (number < 0) + len(style["digits"]) + (decimals + 1 if decimals else 0)
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{number:0{width}{',' if style['thousands'] else ''}.{decimals}f}{style['percent'] or ''}"


def _repeat_merged(cells: _Cells, merged: list[Any]) -> None:
    titles = _title_places(cells)
    covered = 0
    for area in merged:
        corner = (area.min_row, area.min_col)
        if corner not in cells or corner in titles:
            continue
        rows, columns = range(area.min_row, area.max_row + 1), range(area.min_col, area.max_col + 1)
        limits.check_span(max(len(rows), len(columns)))
        covered += len(rows) * len(columns)
        limits.check_cells(covered)
        cells.update({(row, column): cells[corner] for row in rows for column in columns})


def _title_places(cells: _Cells) -> set[tuple[int, int]]:
    """Lone cells at the left of the top rows. Merged across the table, they are still titles."""
    counts = Counter(row for row, _ in cells)
    left = min((column for _, column in cells), default=0)
    titles: set[tuple[int, int]] = set()
    for row in sorted(counts)[: MAX_TITLE_ROWS + 1]:
        if counts[row] > 1 or (row, left) not in cells:
            return titles
        titles.add((row, left))
    return set()


def _rows(cells: _Cells) -> Iterator[list[str]]:
    rows = sorted({row for row, _ in cells})
    used = {column for _, column in cells}
    columns = range(min(used, default=0), max(used, default=0) + 1)
    limits.check_cells(len(rows) * len(columns))
    return ([cells.get((row, column), "") for column in columns] for row in rows)
