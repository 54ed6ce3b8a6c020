"""JSON and JSON Lines: a table with a row in each value, or a collection with a table in each."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

from twinbench.core.errors import UserError
from twinbench.core.problems import LineError, on_line, quoted
from twinbench.core.table import Table, clean
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.cells import value_text
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.tidy import tidy_tables

Values: TypeAlias = Iterator[tuple[int, Any]]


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


def numbered_values(source: InputFile) -> Values:
    """The value on each line, or the records of a JSON document, numbered from 1."""
    texts: Iterable[str] = source.texts()
    if source.extension == ".json":
        texts = [text := source.text().strip()]
        with on_line(None):
            document, end = _decode(text) if text else ([], 0)
        if end == len(text):  # otherwise it is JSON Lines under this name
            yield from enumerate(_records(document), 1)
            return
    lines = (line for text in texts for line in text.removesuffix("\n").split("\n"))
    for number, line in enumerate(lines, 1):
        if line := line.strip():
            with on_line(number):
                value, end = _decode(line)
            if end < len(line):
                raise LineError(number, "Not valid JSON (text follows the value). Write one value a line.")
            yield number, value


def _decode(text: str) -> tuple[Any, int]:
    try:
        limits.check_limit(text.count(",") + text.count("["), limits.MAX_SHEET_CELLS, "values in one piece")
        return _DECODER.raw_decode(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise UserError(f"Not valid JSON ({error.msg}, {where}). Repair it, or export it again.") from error
    except RecursionError:
        limits.check_nesting(limits.MAX_NESTING + 1)
        raise


def _records(document: Any) -> list[Any]:
    """An array; one wrapped in objects, as APIs answer; or columns, as pandas writes by default."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    fields, values = _by_name(document), list(document.values())
    header, rows = fields.get("columns", fields.get("header")), fields.get("data")
    if isinstance(header, list) and isinstance(rows, list):
        return _with_index([header, *rows], fields.get("index"))
    if (found := _longest_array(values)) or _is_table(document):
        return found or [document]
    inner = values
    while inner := [each for outer in inner if isinstance(outer, dict) for each in outer.values()]:
        if "0" not in _by_name(values[0]) and (found := _longest_array(inner)):  # else it is in a cell
            return found
    arrays = [each for each in values if isinstance(each, list)]
    if len(arrays) == 1 and all(isinstance(row, list) for row in arrays[0]):
        return arrays[0]
    columns = [dict(enumerate(each)) if isinstance(each, list) else each for each in values]
    if columns and all(isinstance(each, dict) and each.keys() == columns[0].keys() for each in columns):
        return [dict(zip(document, (each[key] for each in columns), strict=True)) for key in columns[0]]
    return []


def _longest_array(values: list[Any]) -> list[Any]:
    """Of objects."""
    arrays = (each for each in values if each and isinstance(each, list) and isinstance(each[0], dict))
    return max(arrays, key=len, default=[])


def _with_index(rows: list[Any], index: Any) -> list[Any]:
    """As for a data frame, an index is the first column unless it is one of integers."""
    fits = isinstance(index, list) and len(index) == len(rows) - 1 and all(type(row) is list for row in rows)
    if not fits or all(str(label).isdigit() for label in index):
        return rows
    return [[label, *row] for label, row in zip(["", *index], rows, strict=True)]


def read_json(source: InputFile) -> Iterable[Table | tuple[str, Table]]:
    """The file's tables, each with its id if it has one."""
    values = numbered_values(source)
    first: tuple[int, Any] = next(values, (1, []))
    lines = chain([first], values)
    if _is_table(first[1]):
        return _collection(lines, source.cap)
    names: dict[str, str] = {}
    if isinstance(first[1], dict):
        return tidy_tables(_rows(lines, dict, names), "", source.cap, header=[names.values()])
    return tidy_tables(_rows(lines, list, names), "", source.cap, titles=True)


def _by_name(value: Any) -> dict[str, Any]:
    return {key.strip().lower(): each for key, each in value.items()} if isinstance(value, dict) else {}


def _is_table(value: Any) -> bool:
    return isinstance(_by_name(value).get("rows"), list)


def _rows(lines: Values, kind: type[Any], names: dict[str, str]) -> Iterator[list[str]]:
    """`names` gathers the objects' keys."""
    padding = 0
    for number, value in lines:
        if not isinstance(value, kind) or (kind is list and value and all(type(v) is dict for v in value)):
            raise LineError(
                number, "Not a row. Write every row as an object, or every row as a list of cells."
            )
        if kind is dict and not value.keys() <= names.keys():
            names.update({key: value_text(key) for key in value})
        padding = max(padding + len(names) - 100 * len(value), 0)
        limits.check_limit(padding, limits.MAX_CELLS, "cells that only pad short rows")
        yield list(map(json_text, map(value.get, names) if kind is dict else value))


def _collection(lines: Values, cap: Cap) -> Iterator[Table | tuple[str, Table]]:
    seen: dict[str, int] = {}
    for number, value in lines:
        fields = _by_name(value)
        rows = fields.get("rows")
        header = [fields[key] for key in ("header", "columns") if fields.get(key)][:1]
        with on_line(number):
            if not isinstance(rows, list) or not all(isinstance(row, list) for row in header + rows):
                raise UserError('Not a table. Write {"id": "a", "caption": "...", "rows": [["x"], ["1"]]}.')
            name, caption = clean(json_text(fields.get("id"))), json_text(fields.get("caption"))
            tables = tidy_tables((list(map(json_text, row)) for row in header + rows), caption, cap)
        if name and seen.setdefault(name, number) != number:
            raise LineError(number, f"The id {quoted(name)} is also on line {seen[name]}. Rename one.")
        yield from ((name, table) if name else table for table in tables)
