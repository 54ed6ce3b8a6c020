"""Spreadsheets: a table for each visible sheet."""

from collections.abc import Iterator, Sequence
from zipfile import ZipFile, ZipInfo

from twinbench.core.problems import parsing
from twinbench.core.table import Table
from twinbench.datasets import limits
from twinbench.datasets.readers.binary_workbooks import binary_sheets
from twinbench.datasets.readers.grid import Sheet
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.tidy import tidy_tables


def read_workbook(source: InputFile) -> Iterator[Table]:
    """A table for each visible sheet. The content decides the format, since extensions are often wrong."""
    with source.open() as file, parsing(source.extension[1:]):
        limits.check_limit(file.seek(0, 2), limits.MAX_FILE_BYTES, "bytes in a file of this format")
        file.seek(0)
        is_zip = file.read(2) == b"PK"  # by its start, since an .xls holds its theme as a zip near its end
        parts = ZipFile(file).infolist() if is_zip else []
        size = sum(part.file_size for part in parts)
        limits.check_limit(size, 4 * limits.MAX_UNPACKED_BYTES, "bytes once unpacked")
        limits.check_expansion(size, sum(part.compress_size for part in parts))
        if is_xlsx(parts):
            from twinbench.datasets.readers.xlsx import Workbook

            sheets = Workbook(ZipFile(file)).sheets()
        elif any(part.filename == "content.xml" for part in parts):
            from twinbench.datasets.readers.ods import ods_sheets

            sheets = ods_sheets(ZipFile(file))
        else:
            sheets = binary_sheets(source)
        for sheet in sheets:
            yield from tidy_tables(_rows(sheet), "", source.cap, titles=True, sheet=sheet.name)


def is_xlsx(parts: Sequence[ZipInfo]) -> bool:
    """Whether a zip file with these parts is Excel's XML workbook, and not an .xlsb or an .ods."""
    names = " ".join(part.filename for part in parts).lower()
    return ".rels" in names and "workbook.bin" not in names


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
    limits.check_sheet(width * sum(map(bool, rows.values())))
    for number in sorted(number for number in rows if rows[number]):
        if not rows.get(number - 1):
            yield []  # a gap can set notes apart from the header
        yield rows[number] + [""] * (width - len(rows[number]))
