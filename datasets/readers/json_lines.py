"""JSON Lines: one table with a row on each line, or a collection with a table on each line."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from twinbench.core.errors import UserError
from twinbench.core.problems import LineError, on_line, quoted
from twinbench.core.table import Table
from twinbench.datasets.readers.limits import MAX_NESTING, check_cells, check_nesting, check_separators
from twinbench.datasets.readers.text import clean
from twinbench.datasets.readers.tidy import tidy_tables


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


def numbered_values(text: str) -> Iterator[tuple[int, Any]]:
    check_cells(text.count("\n"))
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        with on_line(number):
            check_separators(line.count(",") + line.count("[") + line.count("{"))
            try:
                value = _DECODER.decode(line)
            except json.JSONDecodeError as error:
                cause = f"Not valid JSON ({error.msg}, column {error.colno}). Write one whole value a line."
                raise UserError(cause) from error
            except RecursionError:
                check_nesting(MAX_NESTING + 1)
        yield number, value


def json_text(value: Any, depth: int = 1) -> str:
    if isinstance(value, str):
        # An escape can name half a surrogate pair, which no file or terminal accepts.
        return value if value.isascii() else value.encode(errors="replace").decode()
    check_nesting(depth)
    if isinstance(value, list):
        return ", ".join(json_text(each, depth + 1) for each in value)
    if isinstance(value, dict):
        return ", ".join(f"{json_text(key)}: {json_text(each, depth + 1)}" for key, each in value.items())
    return "" if value is None else json.dumps(value)


def read_json_lines(text: str) -> Iterator[tuple[str | None, Table]]:
    """Each table with its id, if it has one."""
    values = numbered_values(text)
    first = next(values, None)
    if first is None:
        return
    lines = chain([first], values)
    if isinstance(_by_name(first[1]).get("rows"), list):
        yield from _collection(lines)
    elif isinstance(first[1], dict):
        yield from ((None, table) for table in tidy_tables(_rows_of_objects(lines)))
    else:
        yield from ((None, table) for table in tidy_tables(_rows_of_lists(lines), titles=True))


def _by_name(value: Any) -> dict[str, Any]:
    return {key.strip().lower(): each for key, each in value.items()} if isinstance(value, dict) else {}


def _rows_of_objects(lines: Iterable[tuple[int, Any]]) -> Iterator[list[str]]:
    header: dict[str, None] = {}
    rows = []
    for number, value in lines:
        with on_line(number):
            if not isinstance(value, dict):
                raise UserError("Not an object, unlike the first line. Write every row in the same form.")
            rows.append({json_text(key): json_text(each) for key, each in value.items()})
            header.update(dict.fromkeys(rows[-1]))
            check_cells(len(header) * len(rows))
    yield list(header)
    for row in rows:
        yield [row.get(name, "") for name in header]


def _rows_of_lists(lines: Iterable[tuple[int, Any]]) -> Iterator[list[str]]:
    for number, value in lines:
        with on_line(number):
            if not isinstance(value, list) or (value and all(isinstance(each, dict) for each in value)):
                raise UserError("Not a row. Write one object, or one list of cells, on each line.")
            row = [json_text(each) for each in value]
        yield row


def _collection(lines: Iterable[tuple[int, Any]]) -> Iterator[tuple[str | None, Table]]:
    seen: dict[str, int] = {}
    for number, value in lines:
        fields = _by_name(value)
        with on_line(number):
            name, table = clean(json_text(fields.get("id"))), _collected_table(fields)
        if name and seen.setdefault(name, number) != number:
            raise LineError(number, f"The id {quoted(name)} is also on line {seen[name]}. Rename one.")
        yield name or None, table


def _collected_table(fields: dict[str, Any]) -> Table:
    rows = fields.get("rows")
    if isinstance(rows, list) and fields.get("header") is not None:
        rows = [fields["header"], *rows]
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        raise UserError('Not a table. Write {"id": "a", "caption": "...", "rows": [["x", "y"], ["1", "2"]]}.')
    cells = ([json_text(cell) for cell in row] for row in rows)
    tables = tidy_tables(cells, json_text(fields.get("caption")))
    if not tables:
        raise UserError("The table has no cell with text. Fill it, or remove the line.")
    return tables[0]
