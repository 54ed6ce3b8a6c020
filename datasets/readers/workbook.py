"""Spreadsheets: a table for each visible sheet."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple
from zipfile import ZipFile, is_zipfile

from twinbench.core.problems import parsing
from twinbench.core.table import Table
from twinbench.datasets.readers import limits
from twinbench.datasets.readers.source import Source
from twinbench.datasets.readers.tidy import tidy_tables, value_text


class Sheet(NamedTuple):
    """Rows and columns count from 0. A merged area is its first and its last cell."""

    name: str
    rows: dict[int, list[str]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]


def read_workbook(source: Source) -> Iterator[Table]:
    """By the file's content, since programs save one format under another's extension."""
    with source.open() as file, parsing(source.extension[1:]):
        limits.check_limit(file.seek(0, 2), limits.MAX_FILE_BYTES, "bytes in a file of this format")
        parts = ZipFile(file).infolist() if is_zipfile(file) else []
        names, size = " ".join(part.filename for part in parts).lower(), sum(part.file_size for part in parts)
        limits.check_limit(size, 4 * limits.MAX_UNPACKED_BYTES, "bytes once unpacked")
        limits.check_expansion(size, sum(part.compress_size for part in parts))
        if ".rels" in names and "workbook.bin" not in names:
            from twinbench.datasets.readers.xlsx import Workbook

            sheets = Workbook(ZipFile(file)).sheets()
        else:
            sheets = _other_sheets(file)
        for sheet in sheets:
            yield from tidy_tables(_rows(sheet), "", source.cap, titles=True, sheet=sheet.name)


def _other_sheets(file: BinaryIO) -> Iterator[Sheet]:
    import python_calamine as calamine

    file.seek(0)
    book = calamine.CalamineWorkbook.from_filelike(file)
    for entry in book.sheets_metadata:
        if (entry.visible, entry.typ) == (
            calamine.SheetVisibleEnum.Visible,
            calamine.SheetTypeEnum.WorkSheet,
        ):
            try:
                sheet = book.get_sheet_by_name(entry.name, load_merged_cells=True)
                merged = sheet.merged_cell_ranges
            except calamine.MergedCellsNotSupported:
                sheet, merged = book.get_sheet_by_name(entry.name, load_merged_cells=False), []
            limits.check_limit(
                sheet.total_height * sheet.total_width, limits.MAX_SHEET_CELLS, "cells in a sheet"
            )
            rows = sheet.to_python(skip_empty_area=False)
            yield Sheet(
                entry.name, {number: list(map(_shown, row)) for number, row in enumerate(rows)}, merged
            )


def _shown(value: object) -> str:
    return (
        str(value).upper()
        if isinstance(value, bool)
        else f"{value:.15g}"
        if isinstance(value, float)
        else value_text(value).strip()
    )


def _rows(sheet: Sheet) -> Iterator[list[str]]:
    """A merged cell is repeated, except a title that is merged across the table."""
    rows, covered = sheet.rows, 0
    left_edge = min((row.index(next(filter(None, row))) for row in rows.values() if any(row)), default=0)
    header = min((number for number, row in rows.items() if any(row[left_edge + 1 :])), default=0)
    for (top, left), (bottom, right) in sheet.merged:
        if top >= header and any(text := rows.get(top, [])[left : left + 1]):
            limits.check_span(max(bottom - top, right - left))
            limits.check_size(covered := covered + (bottom - top + 1) * (right - left + 1))
            for row in (rows.setdefault(number, []) for number in range(top, bottom + 1)):
                row[left : right + 1] = [""] * (left - len(row)) + text * (right - left + 1)
    width = max(map(len, rows.values()), default=0)
    for number in sorted(rows):
        yield from ([], rows[number] + [""] * (width - len(rows[number])))[number - 1 in rows :]
