"""Table files of any format, chosen by extension. A format's library loads when it is first needed."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from twinbench.core.errors import UserError
from twinbench.core.files import COMPRESSED_EXTENSIONS
from twinbench.core.problems import in_file, problem, quoted
from twinbench.core.table import Table
from twinbench.core.wording import first_few
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.tidy import capped

COLLECTION = "tables.jsonl"
SAMPLE_ROWS = 1000  # enough for any built-in method

WORKBOOK_EXTENSIONS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_EXTENSIONS = (".parquet", ".pq")
JSON_EXTENSIONS = (".json", ".jsonl", ".ndjson")
MARKDOWN_EXTENSIONS = (".md", ".markdown")
_DELIMITED_EXTENSIONS = (".csv", ".tsv", ".tab", ".txt")
_MARKUP_EXTENSIONS = (".html", ".htm", ".xhtml", ".xml", ".nxml")
# A document may hold other text beside its tables, or no table at all.
DOCUMENT_EXTENSIONS = (*_MARKUP_EXTENSIONS, *MARKDOWN_EXTENSIONS, ".tex", ".json")

# A reader takes an `InputFile`. It gives tables, or pairs of an id and a table.
_FORMATS = {
    "delimited:read_delimited": _DELIMITED_EXTENSIONS,
    "workbook:read_workbook": WORKBOOK_EXTENSIONS,
    "parquet:read_parquet": PARQUET_EXTENSIONS,
    "arrow_files:read_arrow_file": (".arrow", ".arrows", ".feather", ".ipc"),
    "json_files:read_json": JSON_EXTENSIONS,
    "markup:read_markup": _MARKUP_EXTENSIONS,
    "markdown:read_markdown": MARKDOWN_EXTENSIONS,
    "latex:read_latex_file": (".tex",),
}
_READERS = {extension: reader for reader, extensions in _FORMATS.items() for extension in extensions}
_COMPRESSIBLE = (*_DELIMITED_EXTENSIONS, *JSON_EXTENSIONS)
EXTENSIONS = (*_READERS, *(plain + packed for plain in _COMPRESSIBLE for packed in COMPRESSED_EXTENSIONS))
_UNREAD_WORKBOOKS = {
    "A bare sheet of an early Excel": rb"\x09[\0\x02\x04\x08].\0",
    "An XML Spreadsheet 2003": rb".*<(ss:)?Workbook\s",
    "A web archive (MHTML)": rb"\s*MIME-Version:",
}


class NoTableError(UserError):
    """A file that could be read, but holds no table, as with prose or settings."""


def read_content(
    name: str, content: bytes, *, encoding: str | None = None, max_rows: int | None = None
) -> list[Table]:
    """The tables in a file's bytes. `name` gives the format, and the rest is as in `read_tables`."""
    file = InputFile(name, encoding, Cap(max_rows), lambda: io.BytesIO(content))
    return [table for _, table in read_file(file)]


def read_named(file: InputFile, name: str) -> dict[str, Table]:
    """A file's tables by name, where `name` is the file's path within its source.

    Several are told apart as `name#1`, `name#2`, or as `name#id` where the file gives ids.
    Those of a `tables.jsonl` at the top of the source go by their ids alone.
    """
    found = read_file(file)
    if len(found) == 1 and not found[0][0]:
        return {name: found[0][1]}
    before_id = "" if name.lower().removesuffix(file.compressed_extension) == COLLECTION else f"{name}#"
    tables = {before_id + id_ if id_ else f"{name}#{n}": table for n, (id_, table) in enumerate(found, 1)}
    if len(tables) < len(found):
        raise problem(file.path, None, "A table has no id, and its number is another's id. Give each an id.")
    return tables


def table_in_memory(source: object, cap: Cap) -> Table:
    """Read a `Table`, or a table of pandas, Polars or Arrow. Anything else raises `UserError`."""
    if isinstance(source, Table):
        return capped(source, cap)
    if isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        from twinbench.datasets.readers.frame import read_frame

        return read_frame(source, cap)
    if hasattr(source, "__arrow_c_stream__"):
        from twinbench.datasets.readers.arrow import read_arrow_stream

        return read_arrow_stream(source, cap)
    cure = "Give a path, a Table, or a table of pandas, Polars or Arrow."
    if isinstance(source, getattr(sys.modules.get("polars"), "LazyFrame", ())):
        cure = "Call its collect() first."
    raise UserError(f"A {type(source).__name__} isn't a table. {cure}")


def read_one(file: InputFile, part: str = "") -> Table:
    """A file's only table, or the one whose number, sheet or id is `part`. Else `UserError`."""
    tables = read_file(file._replace(part=part))
    parts = {table.sheet.casefold(): table for _, table in tables}
    parts |= {str(number): table for number, (_, table) in enumerate(tables, 1)} | dict(tables)
    if (part and (part in parts or part.casefold() in parts)) or (not part and len(tables) == 1):
        return parts.get(part) or parts[part.casefold()]
    names = [quoted(id_ or table.sheet or str(number)) for number, (id_, table) in enumerate(tables, 1)]
    cause = f"Has no table {quoted(part)}" if part else f"Holds {len(tables):,} tables"
    cure = f"Name one after #, as in {Path(file.path).name}#1: it has {first_few(names, 10)}."
    raise problem(file.path, None, f"{cause}. {cure}")


def read_file(source: InputFile) -> list[tuple[str, Table]]:
    """Its tables in order, each with its id or an empty one. No table at all raises `UserError`."""
    with in_file(source.path), _within_memory():
        extension = format_of(source)  # first, since a missing file is a likelier mistake than its extension
        if source.extension + source.compressed_extension not in EXTENSIONS:
            raise UserError(f"Not a known kind of table file. Use one of {' '.join(_READERS)}.")
        reader = _READERS[extension]
        found: list[tuple[str, Table]] = []
        cells = characters = 0
        for each in resolve_name(f"{__package__}.{reader}")(source):
            name, table = ("", each) if isinstance(each, Table) else each
            if found:  # one table is within its own limits
                cells += len(table.rows) * len(table.header)
                characters += len(table.caption) + sum(map(len, map("".join, table.rows)))
            limits.check_limit(cells, limits.MAX_FILE_CELLS, "cells in one file")
            limits.check_limit(characters, 2 * limits.MAX_CHARACTERS, "characters in one file")
            found.append((name, table))
        if not found:
            raise NoTableError("No table found in it. Check that it holds one, with some text.")
        return found


def format_of(source: InputFile) -> str:
    """The extension that fits the file's content, since web sites export all kinds of files as .xls."""
    with source.open() as file:
        start = file.read(1024)
    if source.extension != ".xls" or source.compressed_extension:
        return source.extension
    if start.startswith((b"\xd0\xcf", b"PK")):
        return ".xls"
    for kind, sign in _UNREAD_WORKBOOKS.items():
        if re.match(sign, start, re.DOTALL):
            raise UserError(f"{kind}, which can't be read. Open it in a spreadsheet, and save it as .xlsx.")
    is_markup = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")  # after any byte-order mark
    return ".html" if is_markup else ".tsv"


@contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise UserError("Reading it takes more memory than there is. Split it, or leave it out.") from None
