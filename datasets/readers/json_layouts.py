"""Where a JSON document keeps its table, and which way round."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.core.wording import counted
from twinbench.datasets import limits
from twinbench.datasets.readers.json_keyed import FEW_RECORDS, are_ids, are_row_numbers, keyed_rows, kind_of

# Keys are compared in lower case, without underscores.
_HEADER_KEYS = ("header", "headers", "columns", "cols", "fields", "columnnames", "columnheaders", "names")
_DESCRIBING_KEYS = ("schema", "meta", "metadata", "view")  # may hold the columns, or one of the keys above
_NAME_KEYS = ("name", "label", "title", "text", "field", "id", "key")  # in the description of a column
_DATA_KEYS = {"data", "rows", "records", "results", "result", "items", "features", "values", "value", "hits"}
_ASIDE_KEYS = {
    *_HEADER_KEYS,
    *_DESCRIBING_KEYS,
    *("links", "errors", "warnings", "messages", "included", "facets", "filters", "sort", "pagination"),
}
_FAR_MORE = 10  # times the rows of another reading, which is then not likely
_MOST_RIVALS = 20  # of the best named readings, and of the longest, are weighed against each other
_MOST_WRAPPERS = 1000  # a longer array is one of records


class JsonReading(NamedTuple):
    """One way to take rows from a document.

    Attributes:
        path: The keys that lead to the rows.
        rows: An object or a list for each row.
        header: The names of the columns, where rows are lists and the document gives names beside them.
        holder: The object that holds those rows, and may give them an id and a caption.
        is_wrapper: Whether the rows only wrap other readings, so that nobody would expect this one.
    """

    path: tuple[str, ...]
    rows: list[Any]
    header: list[Any] | None = None
    holder: Any = None
    is_wrapper: bool = False

    @property
    def name(self) -> str:
        """What chooses it after #."""
        return ".".join(self.path) or "all"

    @property
    def standing(self) -> int:
        """1 if its keys say that it is the data, -1 if they say that it is about the data, and else 0."""
        keys = list(map(_plain, self.path))
        if _ASIDE_KEYS.intersection(keys):
            return -1
        return 1 if keys and keys[-1] in _DATA_KEYS else 0


def choose_reading(document: Any, part: str = "", fits: Callable[[Any], bool] | None = None) -> JsonReading:
    """The reading that `part` names, or else the only likely one. If two are likely, it raises `UserError`.

    `fits` tells from a first row whether a reading is of the kind that the caller wants.
    """
    if isinstance(document, dict):
        readings = list(_readings(document, ()))
    elif isinstance(document, list) and any(isinstance(each, list | dict) for each in document):
        readings = _array_readings(document, ())
    else:
        return JsonReading((), [])
    if fits:
        readings = [each for each in readings if each.rows and fits(each.rows[0])] or readings
    readings.sort(key=lambda each: -len(each.rows))
    for reading in readings:
        if reading.name == part:
            return _with_far_names(reading, document)
    readings = [each for each in readings if not each.is_wrapper] or readings
    rivals = sorted(readings, key=lambda each: -each.standing)[:_MOST_RIVALS] + readings[:_MOST_RIVALS]
    rivals = list({id(each): each for each in rivals}.values())
    likely = [each for each in rivals if not any(_outweighs(other, each) for other in rivals)]
    if len(likely) > 1:
        ways = " or ".join(map(_offered, likely[:5]))
        raise UserError(f"It can be read as {ways}. Put one after its name, or save that table alone.")
    return _with_far_names(likely[0], document) if likely else JsonReading((), [])


def by_name(value: Any) -> dict[str, Any]:
    """An object's values, by keys that are spelt alike. Empty for anything but an object."""
    return {_plain(key): each for key, each in value.items()} if isinstance(value, dict) else {}


def is_table(value: Any) -> bool:
    """Whether it is one of a collection's tables, and not a record that has a field called rows."""
    rows = by_name(value).get("rows")
    return isinstance(rows, list) and (not rows or any(isinstance(row, list | dict) for row in rows))


def column_names(holder: Any, depth: int = 0) -> list[Any] | None:
    """The names that an object gives for the columns of the rows that it holds, if it gives any."""
    fields = by_name(holder)
    for key in (*_HEADER_KEYS, *_DESCRIBING_KEYS):
        value = fields.get(key)
        if isinstance(value, list) and value:
            names = list(map(_column_name, value))
            if key in _HEADER_KEYS or (all(isinstance(each, dict) for each in value) and all(names)):
                return names
        elif key in _DESCRIBING_KEYS and depth < 2 and (inner := column_names(value, depth + 1)):
            return inner
    return None


def _offered(reading: JsonReading) -> str:
    return f"{quoted('#' + reading.name)} ({counted(len(reading.rows), 'row')})"


def _plain(key: str) -> str:
    return key.strip().lower().replace("_", "")


def _column_name(column: Any) -> Any:
    if not isinstance(column, dict):
        return column
    fields = by_name(column)
    return next((fields[key] for key in _NAME_KEYS if fields.get(key)), "")


def _outweighs(one: JsonReading, other: JsonReading) -> bool:
    rows, other_rows, lead = len(one.rows), len(other.rows), one.standing - other.standing
    if lead == 2 or (lead == 1 and rows >= other_rows):
        return True
    if other_rows == 0:
        return rows > 0 and one.standing >= 0
    return lead >= 0 and (rows >= _FAR_MORE * other_rows or rows > other_rows == 1)


def _readings(holder: dict[str, Any], path: tuple[str, ...]) -> Iterator[JsonReading]:
    limits.check_nesting(len(path))
    arrays = {key: value for key, value in holder.items() if isinstance(value, list)}
    of_lists = {key: rows for key, rows in arrays.items() if rows and _all_are(list, rows)}
    of_objects = {key: rows for key, rows in arrays.items() if rows and isinstance(rows[0], dict)}
    names = column_names(holder)
    holds_rows = any(_plain(key) in _DATA_KEYS and _all_are(list, rows) for key, rows in arrays.items())
    holds_named_rows = (holds_rows and names is not None) or any(
        _names_beside(arrays, rows) for rows in of_lists.values()
    )

    lengths = set(map(len, arrays.values()))
    has_sections = bool(of_lists) or any(isinstance(value, dict) for value in holder.values())
    is_mostly_arrays = 2 * len(arrays) > len(holder) and min(lengths) >= FEW_RECORDS  # beside a status, say
    is_columns = len(lengths) == 1 and (len(arrays) == len(holder) or (is_mostly_arrays and not has_sections))
    if is_columns and not of_objects and not holds_named_rows and len(of_lists) < len(arrays):
        if len(arrays) > 1 or not path:
            by_row = zip(*arrays.values(), strict=True)
            yield JsonReading(path, [dict(zip(arrays, row, strict=True)) for row in by_row])
        return

    for key, rows in arrays.items():
        is_data = _plain(key) in _DATA_KEYS
        if key in of_objects and not (holds_named_rows and _plain(key) in _HEADER_KEYS):
            yield from _array_readings(rows, (*path, key), names)
        elif (key in of_lists and _plain(key) not in (*_HEADER_KEYS, "index")) or (is_data and not rows):
            header = names or _names_beside(arrays, rows)
            yield _with_index(JsonReading((*path, key), rows, header, holder), by_name(holder).get("index"))

    keyed = [JsonReading((*path, *way), rows) for way, rows in keyed_rows(holder, is_document=not path)]
    yield from keyed
    if not keyed or (len(holder) <= FEW_RECORDS and not are_ids(next(iter(holder.values())))):
        for key, value in holder.items():
            if isinstance(value, dict):
                yield from _readings(value, (*path, key))


def _array_readings(
    array: list[Any], path: tuple[str, ...], names: list[Any] | None = None
) -> list[JsonReading]:
    """The ways to read an array of records, beside which the document may give `names`."""
    # Google's APIs wrap each row, and each cell, in an object: {"f": [{"v": 1}, {"v": 2}]}.
    for key in ("f", "c") if names else ():
        if all(isinstance(row, dict) and isinstance(row.get(key), list) for row in array):
            return [
                JsonReading(path, [[by_name(cell).get("v") for cell in row[key]] for row in array], names)
            ]
    wrapped = _wrapped_readings(array, path)
    return [JsonReading(path, array, is_wrapper=bool(wrapped)), *wrapped]


def _wrapped_readings(array: list[Any], path: tuple[str, ...]) -> list[JsonReading]:
    """The tables inside an array that only wraps them. Empty if its own items are the rows."""
    match array:
        case [dict(), [dict(), *_] as rows]:  # a page's description, and then its records
            return [JsonReading((*path, "2"), rows)]
    if len(array) > _MOST_WRAPPERS or not _all_are(dict, array) or is_table(array[0]):
        return []
    found = []
    for number, item in enumerate(array, 1):
        is_wrapper = len(array) == 1 or item.get("type") == "table"  # as phpMyAdmin marks each
        inside = _readings(item, (*path, str(number)))
        found += [each for each in inside if each.header or (is_wrapper and each.standing == 1)]
    return [each for each in found if each.rows]


def _with_far_names(reading: JsonReading, document: Any) -> JsonReading:
    """Rows without names take them from the one description, anywhere, of just so many columns."""
    if reading.header or not reading.rows or not isinstance(reading.rows[0], list):
        return reading
    fitting = [names for names in _described_columns(document) if len(names) == len(reading.rows[0])]
    return reading._replace(header=fitting[0]) if len(fitting) == 1 else reading


def _described_columns(holder: Any) -> Iterator[list[Any]]:
    for key, value in by_name(holder).items():
        if isinstance(value, dict):
            yield from _described_columns(value)
        elif key in (*_HEADER_KEYS, "rowtype") and isinstance(value, list):
            yield list(map(_column_name, value))


def _all_are(kind: type, values: Iterable[Any]) -> bool:
    return all(isinstance(value, kind) for value in values)


def _names_beside(arrays: dict[str, list[Any]], rows: list[Any]) -> list[Any] | None:
    """Under a key that only hints at them, names are the one list of words that is as long as a row."""
    hinted = [
        each for key, each in arrays.items() if re.search("col|head|name|title|field|label", key.lower())
    ]
    fitting = [each for each in hinted if rows and len(each) == len(rows[0])]
    words = [each for each in fitting if set(map(kind_of, each)) == {"text"}]
    return words[0] if len(words) == 1 else None


def _with_index(reading: JsonReading, index: Any) -> JsonReading:
    """The index that pandas writes beside its rows is their first column, unless it only numbers them."""
    fits = reading.header and isinstance(index, list) and len(index) == len(reading.rows)
    if not fits or are_row_numbers(index):
        return reading
    rows = [[label, *row] for label, row in zip(index, reading.rows, strict=True)]
    return reading._replace(rows=rows, header=["", *(reading.header or [])])
