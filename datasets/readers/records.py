"""Files of named columns, such as pairs, questions and scores: CSV, TSV, JSON or JSON Lines."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from twinbench.core.errors import UserError
from twinbench.core.exchange import FileRow
from twinbench.core.problems import LineError, in_file, quoted
from twinbench.core.table import clean
from twinbench.datasets import limits
from twinbench.datasets.readers.delimited import check_delimited
from twinbench.datasets.readers.dialect import SEPARATORS, Dialect
from twinbench.datasets.readers.files import JSON_EXTENSIONS
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.json_files import json_text, numbered_values
from twinbench.datasets.readers.tidy import MAX_TITLE_ROWS

Aliases: TypeAlias = Mapping[str, Sequence[str]]


def read_records(
    path: Path, required: Sequence[str], *, encoding: str | None = None, aliases: Aliases | None = None
) -> list[FileRow]:
    """The rows below the header, which is the first row that has every required column.

    Each record has every column, by its name in lower case. Where a key of `aliases` names no column, the
    first of its other names that does is renamed to it. In a JSON array, a record's line is its number.
    """
    source = InputFile(path, encoding)
    read = _json_records if source.extension in JSON_EXTENSIONS else _delimited_records
    records: list[FileRow] = []
    blank: dict[str, str] = {}
    with in_file(path):
        for line, names, cells in read(source, required, aliases or {}):
            if any(cells := list(map(clean, cells))):
                records.append(
                    FileRow(line, {name: cell for name, cell in zip(names, cells, strict=False) if name})
                )
                blank.update(dict.fromkeys(filter(None, names), ""))
                limits.check_limit(len(records) * len(blank), limits.MAX_SHEET_CELLS, "cells")
    return [FileRow(record.line, blank | record.values) for record in records]


def _names(header: Sequence[str], aliases: Aliases) -> list[str]:
    names = [clean(json_text(cell)).lower() for cell in header]
    for name, others in aliases.items():
        if name not in names and (present := [other.lower() for other in others if other.lower() in names]):
            names[names.index(present[0])] = name
    return names


def _check_columns(line: int, names: Sequence[str], required: Sequence[str]) -> None:
    if missing := [name for name in required if name not in names]:
        found = quoted(", ".join(filter(None, names)))
        raise LineError(line, f"No column '{missing[0]}' among {found}. Needed: {', '.join(required)}.")
    if len(set(names) - {""}) < sum(map(bool, names)):
        twice = next(name for name in names if name and names.count(name) > 1)
        raise LineError(line, f"Two columns are named {quoted(twice)}. Rename one.")


def _delimited_records(
    source: InputFile, required: Sequence[str], aliases: Aliases
) -> Iterator[tuple[int, list[str], list[str]]]:
    text = source.text()
    if not text.strip():
        raise UserError(f"The file is empty. It needs the columns {', '.join(required)}.")
    check_delimited(text)
    top = "\n".join(text[:200_000].split("\n")[: MAX_TITLE_ROWS + 1])
    dialects = (Dialect(separator, quote) for quote in "\"'" for separator in SEPARATORS)
    headers = (
        (dialect, line, _names(row, aliases)) for dialect in dialects for line, row in dialect.rows(top)[0]
    )
    dialect, start, names = max(
        headers, key=lambda each: (len({*required} & {*each[2]}), sum(map(bool, each[2])) > 1, -each[1])
    )
    _check_columns(start + 1, names, required)
    width = max((position + 1 for position, name in enumerate(names) if name), default=0)
    for line, row in dialect._replace(width=len(names)).all_rows(text):
        if line > start and "".join(row[width:]).strip():
            cure = f"Put quotes around text with {dialect.separator!r}."
            raise LineError(line + 1, f"More cells than the header's {width}. {cure}")
        if line > start:
            yield line + 1, names, row


def _json_records(
    source: InputFile, required: Sequence[str], aliases: Aliases
) -> Iterator[tuple[int, list[str], list[str]]]:
    def fits(record: object) -> bool:
        return isinstance(record, dict) and {*required} <= {*_names(list(record), aliases)}

    for line, value in numbered_values(source, fits):
        if not isinstance(value, dict):
            raise LineError(line, "Not a JSON object. Write one object for each row.")
        if any(cells := list(map(json_text, value.values()))):
            _check_columns(line, names := _names(list(value), aliases), required)
            yield line, names, cells
