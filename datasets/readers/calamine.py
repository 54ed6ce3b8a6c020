"""The cells of .xls, .xlsb and .ods workbooks, which Calamine reads in a process of its own.

Calamine allocates the whole rectangle around a sheet's cells before anything can count them, and aborts its
process if that fails.
"""

import io
import json
from collections.abc import Iterator
from typing import BinaryIO

from twinbench.core.errors import UserError
from twinbench.core.problems import parsing
from twinbench.datasets import limits
from twinbench.datasets.readers.cells import value_text
from twinbench.datasets.readers.confined import run_confined
from twinbench.datasets.readers.grid import Sheet
from twinbench.datasets.readers.input_file import InputFile


def calamine_sheets(source: InputFile) -> Iterator[Sheet]:
    """The workbook's visible sheets, in order. One that needs too much memory raises `UserError`."""
    advice = "as when a cell lies far from the rest. Clear that, or save as .xlsx."
    for line in io.BytesIO(run_confined(_print_sheets, source, limits.MAX_WORKBOOK_MEMORY_BYTES, advice)):
        match json.loads(line):
            case [name, rows, merged]:
                yield Sheet(name, dict(rows), merged)
            case cause:
                raise UserError(cause)


def _sheets(file: BinaryIO) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(file)
    characters = 0
    for entry in book.sheets_metadata:
        if entry.visible != SheetVisibleEnum.Visible or entry.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            sheet = book.get_sheet_by_name(entry.name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged = book.get_sheet_by_name(entry.name, load_merged_cells=False), []
        rows, cells = {}, 0
        for number, row in enumerate(sheet.to_python(skip_empty_area=False)):
            if row.count("") < len(row):
                rows[number] = list(map(_shown, row))
                cells += len(row)
                characters += sum(map(len, rows[number]))
                limits.check_sheet(cells)
                limits.check_limit(characters, 2 * limits.MAX_CHARACTERS, "characters in one file")
        yield Sheet(entry.name, rows, merged)


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else value_text(value).strip()


def _print_sheets(file: BinaryIO) -> None:
    """A line of JSON for each sheet, or else for the cause of the failure."""
    try:
        with parsing("spreadsheet"):
            for sheet in _sheets(file):
                print(json.dumps([sheet.name, list(sheet.rows.items()), sheet.merged]))
    except UserError as error:
        print(json.dumps(str(error)))
