"""The cells of .xls, .xlsb and .ods workbooks, which Calamine reads in a process of its own.

Calamine allocates the whole rectangle around a sheet's cells before anything can count them, and aborts its
process if that fails. So this module is also a program: it takes a workbook on standard input, and writes a
line of JSON for each sheet, or else the cause of its failure.
"""

import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from twinbench.core.errors import UserError
from twinbench.core.problems import parsing
from twinbench.datasets import limits
from twinbench.datasets.readers.cells import value_text
from twinbench.datasets.readers.grid import Sheet


def calamine_sheets(content: bytes) -> Iterator[Sheet]:
    """The workbook's visible sheets, in order. One that needs too much memory raises `UserError`."""
    finished = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=content,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        check=False,
    )
    if finished.returncode:
        last_words = finished.stderr.decode(errors="replace").strip()
        if finished.returncode > 0 and "memory" not in last_words.lower():
            raise RuntimeError(last_words.rpartition("\n")[2])
        cause = f"Needs more than the limit of {limits.MAX_WORKBOOK_MEMORY_BYTES // 2**20} MiB of memory"
        raise UserError(f"{cause}, as when a cell lies far from the rest. Clear that, or save as .xlsx.")
    for line in io.BytesIO(finished.stdout):
        match json.loads(line):
            case [name, rows, merged]:
                yield Sheet(name, dict(rows), merged)
            case cause:
                raise UserError(cause)


def _sheets(content: bytes) -> Iterator[Sheet]:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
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


def _main() -> None:
    with suppress(ImportError, ValueError):  # Windows has no such limits, and a lower one may be in force
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (limits.MAX_WORKBOOK_MEMORY_BYTES,) * 2)
    try:
        with parsing("spreadsheet"):
            for sheet in _sheets(sys.stdin.buffer.read()):
                print(json.dumps([sheet.name, list(sheet.rows.items()), sheet.merged]))
    except UserError as error:
        print(json.dumps(str(error)))


if __name__ == "__main__":
    _main()
