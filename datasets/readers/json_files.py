"""JSON and JSON Lines: a table with a row in each value, or a collection with a table in each."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

from twinbench.core.errors import UserError
from twinbench.core.problems import LineError, on_line, quoted
from twinbench.core.table import Table, clean
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.cells import value_text
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.json_layouts import (
    JsonReading,
    by_name,
    choose_reading,
    column_names,
    is_table,
)
from twinbench.datasets.readers.json_records import RecordColumns
from twinbench.datasets.readers.tidy import tidy_tables

Values: TypeAlias = Iterator[tuple[int, Any]]
_NOT_SPACE = re.compile(r"\S")


def _object(items: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(items)
    if len(values) < len(items):
        raise UserError("An object has the same key twice. Rename one.")
    return values


# Numbers stay as they were typed. NaN is how Python writes a missing value.
_DECODER = json.JSONDecoder(
    parse_float=str,
    parse_int=str,
    parse_constant=lambda name: None if name == "NaN" else name,
    object_pairs_hook=_object,
    strict=False,
)


def json_text(value: Any) -> str:
    """The text of a cell."""
    return str(value).lower() if isinstance(value, bool) else value_text(value)


def numbered_values(source: InputFile, fits: Callable[[Any], bool] | None = None) -> Values:
    """The value on each line, or the records of a JSON document, numbered from 1.

    `fits` tells by its first record which of a document's arrays is wanted.
    """
    found = _reading_or_lines(source, fits)
    if not isinstance(found, JsonReading):
        return found
    if found.header is None:
        return enumerate(found.rows, 1)
    names = list(map(json_text, found.header))
    return enumerate((dict(zip(names, row, strict=False)) for row in found.rows), 1)


def read_json(source: InputFile) -> Iterable[Table | tuple[str, Table]]:
    """The file's tables, each with its id if it has one."""
    found = _reading_or_lines(source)
    if not isinstance(found, JsonReading):
        return _tables(found, source.cap)
    fields = by_name(found.holder)
    has_own_rows = fields.get("rows") is found.rows  # as a line of a collection has
    if found.header is None and not has_own_rows:
        tables = _tables(enumerate(found.rows, 1), source.cap)
    else:
        table = {"caption": fields.get("caption"), "header": found.header, "rows": found.rows}
        if has_own_rows and len(found.path) == 1:
            table["id"] = fields.get("id")
        tables = _collection(enumerate([table], 1), source.cap)
    if source.part == found.name:
        return [(source.part, each) if isinstance(each, Table) else each for each in tables]
    return tables


def _reading_or_lines(source: InputFile, fits: Callable[[Any], bool] | None = None) -> JsonReading | Values:
    if source.extension != ".json":
        return _lines(source.texts())
    text = source.text().strip()
    with on_line(None):
        document, end = _decode(text) if text else ([], 0)
    if end < len(text):  # it is JSON Lines under this name, or values of several lines each, as jq prints
        return _successive_values(text) if "\n" in text[:end] else _lines([text])
    return choose_reading(document, source.part, fits)


def _lines(texts: Iterable[str]) -> Values:
    lines = (line for text in texts for line in text.removesuffix("\n").split("\n"))
    for number, line in enumerate(lines, 1):
        if line := line.strip():
            with on_line(number):
                value, end = _decode(line)
            if end < len(line):
                raise LineError(number, "Not valid JSON (text follows the value). Write one value a line.")
            yield number, value


def _successive_values(text: str) -> Values:
    end, number = 0, 0
    while start := _NOT_SPACE.search(text, end):
        with on_line(number := number + 1):
            value, end = _decode(text, start.start())
        yield number, value


def _decode(text: str, start: int = 0) -> tuple[Any, int]:
    try:
        values = 0 if start else text.count(",") + text.count("[")  # a text is counted once
        limits.check_limit(values, limits.MAX_SHEET_CELLS, "values in one piece")
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise UserError(f"Not valid JSON ({error.msg}, {where}). Repair it, or export it again.") from error
    except RecursionError:
        limits.check_nesting(limits.MAX_NESTING + 1)
        raise


def _tables(values: Values, cap: Cap) -> Iterable[Table | tuple[str, Table]]:
    first: tuple[int, Any] = next(values, (1, []))
    lines = chain([first], values)
    if is_table(first[1]):
        return _collection(lines, cap)
    if isinstance(first[1], dict):
        columns = RecordColumns()
        return tidy_tables(_rows(lines, columns), "", cap, header=[columns.names])
    return tidy_tables(_rows(lines, None), "", cap, titles=True)


def _rows(lines: Values, columns: RecordColumns | None) -> Iterator[list[str]]:
    """Objects, which `columns` gives their places, or else lists."""
    for number, value in lines:
        if value is None:
            continue
        if columns is not None and isinstance(value, dict):
            yield list(map(json_text, columns.row(value)))
        elif columns is None and isinstance(value, list) and {type(cell) for cell in value} != {dict}:
            yield list(map(json_text, value))
        else:
            cure = "Write every row as an object, or every row as a list of cells."
            raise LineError(number, f"Not a row. {cure}")


def _collection(lines: Values, cap: Cap) -> Iterator[Table | tuple[str, Table]]:
    seen: dict[str, int] = {}
    for number, value in lines:
        fields = by_name(value)
        rows = fields.get("rows")
        header = [names] if (names := column_names(value)) else []
        with on_line(number):
            if not isinstance(rows, list) or not all(isinstance(row, list) for row in header + rows):
                raise UserError('Not a table. Write {"id": "a", "caption": "...", "rows": [["x"], ["1"]]}.')
            name, caption = clean(json_text(fields.get("id"))), json_text(fields.get("caption"))
            tables = tidy_tables((list(map(json_text, row)) for row in header + rows), caption, cap)
        if name and seen.setdefault(name, number) != number:
            raise LineError(number, f"The id {quoted(name)} is also on line {seen[name]}. Rename one.")
        yield from ((name, table) if name else table for table in tables)
