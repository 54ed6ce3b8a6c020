"""A JSON object of objects, which has a row under each key, or a column under each."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from twinbench.datasets.readers.cells import NUMBER

FEW_RECORDS = 3  # so few objects under keys may as well be sections, with a table inside each


def keyed_rows(holder: dict[str, Any], *, is_document: bool) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """The records of each likely reading. Where there are two, each comes with the word that chooses it."""
    objects = {key: value for key, value in holder.items() if isinstance(value, dict)}
    others = len(holder) - len(objects)  # such as a count, or a record that is null
    if not objects or others * FEW_RECORDS >= len(objects):
        return
    if any(isinstance(value, list) and dict in map(type, value) for value in holder.values()):
        return  # the records are in that array
    holder = objects
    counts = Counter(key for inner in holder.values() for key in inner)
    if 2 * max(counts.values(), default=0) <= len(holder):
        return  # they share no key, so they are sections
    lists_only = [len(inner) > 1 and set(map(type, inner.values())) == {list} for inner in holder.values()]
    if len(holder) <= FEW_RECORDS and any(lists_only) and not all(lists_only):
        return  # columns, beside a section that says something of each, such as its unit
    if len(holder) == 1:
        kinds = {kind_of(value) for inner in holder.values() for value in inner.values()} - {None}
        is_column = are_ids(counts) or (is_document and len(counts) > 1 and len(kinds) == 1)
        if not is_column or "object" in kinds or ("list" in kinds and not are_row_numbers(counts)):
            return
    flipped: dict[str, dict[str, Any]] = {key: {} for key in counts}
    for outer, inner in holder.items():
        for key, value in inner.items():
            flipped[key][outer] = value

    numbered = set(holder) == set(map(str, range(len(holder))))
    by_rows = _labelled(holder, keep_keys=not numbered)
    by_columns = _labelled(flipped, keep_keys=not are_row_numbers(flipped))
    lean = _lean_to_rows(holder, flipped)
    if lean:
        yield (), by_rows if lean > 0 else by_columns
    else:
        yield ("by-row",), by_rows
        yield ("by-column",), by_columns


def _lean_to_rows(outer: dict[str, Any], inner: dict[str, Any]) -> int:
    """Above 0 if the outer keys name rows, below 0 if they name columns, and 0 if nothing tells."""
    if len(outer) == 1 or ("0" in inner and are_row_numbers(inner)):  # as pandas writes by default
        return -1
    outer_mixed, inner_mixed = _mixed_share(outer), _mixed_share(inner)
    kinds = {kind_of(value) for each in outer.values() for value in each.values()} - {None}
    is_wide_matrix = kinds == {"number"} and len(outer) < len(inner)  # then years may well name columns
    return (
        (outer_mixed > 2 * inner_mixed) - (inner_mixed > 2 * outer_mixed)  # a column has one kind of value
        or (are_ids(outer) and not is_wide_matrix) - are_ids(inner)
        or (len(outer) >= 3 * len(inner)) - (len(inner) >= 3 * len(outer))  # tables are longer than wide
    )


def _mixed_share(objects: dict[str, Any]) -> float:
    mixed = sum(len(set(map(kind_of, each.values())) - {None}) > 1 for each in objects.values())
    return mixed / len(objects)


def kind_of(value: Any) -> str | None:
    """Such as "number" or "text". None for a missing value."""
    if value is None or value == "":
        return None
    if isinstance(value, str):
        return "number" if NUMBER.fullmatch(value) else "text"
    return "object" if isinstance(value, dict) else type(value).__name__


def _labelled(records: dict[str, Any], *, keep_keys: bool) -> list[Any]:
    return [{"": key} | record for key, record in records.items()] if keep_keys else list(records.values())


def are_ids(keys: Iterable[str]) -> bool:
    """Whether each holds a digit, as the names of columns seldom do."""
    return all(re.search(r"\d", key) for key in keys)


def are_row_numbers(labels: Iterable[Any]) -> bool:
    """As those of a data frame, also after some rows were left out. Years and timestamps are too large."""
    texts = list(map(str, labels))
    largest = max(1000, 10 * len(texts))
    return all(re.fullmatch("[0-9]{1,9}", text) and int(text) < largest for text in texts)
