"""Files of named columns, such as pairs, questions and scores: CSV, TSV or JSON Lines."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.problems import LineError, in_file, on_line, problem, quoted
from twinbench.datasets.readers.delimited import SEPARATORS, numbered_rows
from twinbench.datasets.readers.json_lines import json_text, numbered_values
from twinbench.datasets.readers.limits import check_cells
from twinbench.datasets.readers.text import clean, read_text

_HEADER_SEARCH_ROWS = 50
_HEADER_SEARCH_CHARACTERS = 200_000
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Record:
    line: int
    values: dict[str, str]  # by lower-case column name; every record of a file has every column


def read_records(
    path: Path,
    required: Sequence[str],
    *,
    encoding: str | None = None,
    aliases: Mapping[str, Sequence[str]] | None = None,
) -> list[Record]:
    """The rows below the header, which is the first row that has every required column."""
    with in_file(path):
        text = read_text(path)
        if not text.strip():
            raise UserError(f"The file is empty. It needs the columns {', '.join(required)}.")
        if path.suffix.lower() in (".jsonl", ".ndjson"):
            return _json_records(text, required)
        return list(_delimited_records(text, required))


def read_number(path: Path, record: Record, column: str) -> float:
    """A finite number, with a decimal point or comma."""
    typed = record.values[column]
    text = unicodedata.normalize("NFKC", typed).replace("−", "-")
    if _MAYBE_THOUSANDS.fullmatch(text):
        cause = f"could be {text.replace(',', '.')} or {text.replace(',', '')}. Write one of these."
    elif _NUMBER.fullmatch(text) and math.isfinite(number := float(text.replace(",", "."))):
        return number
    else:
        cause = "isn't a finite number. Write one such as 0.5, with no unit or thousands separator."
    raise problem(path, record.line, f"The {column} {quoted(typed)} {cause}")


def _column_name(text: str) -> str:
    return clean(text).lower()


def _check_columns(line: int, names: Sequence[str], required: Sequence[str]) -> None:
    if missing := [name for name in required if name not in names]:
        found = quoted(", ".join(filter(None, names)))
        raise LineError(line, f"No column '{missing[0]}' among {found}. Needed: {', '.join(required)}.")
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise LineError(line, f"Two columns are named {quoted(name)}. Rename one.")
        seen.add(name)


def _find_header(text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, line and names of the row that has the most required columns."""
    rows = (
        (separator, line, [_column_name(cell) for cell in row])
        for separator in SEPARATORS
        for line, row in islice(
            numbered_rows(text[:_HEADER_SEARCH_CHARACTERS], separator), _HEADER_SEARCH_ROWS
        )
    )

    def merit(row: tuple[str, int, list[str]]) -> tuple[int, bool, int]:
        _, line, names = row
        return len(set(required) & set(names)), sum(map(bool, names)) > 1, -line

    return max(rows, key=merit)


def _delimited_records(text: str, required: Sequence[str]) -> Iterator[Record]:
    separator, header_line, names = _find_header(text, required)
    _check_columns(header_line, names, required)
    while names and not names[-1]:
        names.pop()
    count = 0
    for line, row in numbered_rows(text, separator):
        cells = [clean(cell) for cell in row]
        if line <= header_line or not any(cells):
            continue
        if any(cells[len(names) :]):
            cause = f"More cells than the header's {len(names)}. Put quotes around text with {separator!r}."
            raise LineError(line, cause)
        count += 1
        check_cells(count * len(names))
        cells += [""] * (len(names) - len(cells))
        yield Record(line, {name: cell for name, cell in zip(names, cells, strict=False) if name})


def _json_records(text: str, required: Sequence[str]) -> list[Record]:
    records = []
    blank: dict[str, str] = {}
    for line, value in numbered_values(text):
        with on_line(line):
            if not isinstance(value, dict):
                raise UserError("Not a JSON object. Write one object on each line.")
            names = [_column_name(json_text(key)) for key in value]
            cells = [clean(json_text(each)) for each in value.values()]
            if any(cells):
                _check_columns(line, names, required)
                records.append(Record(line, dict(zip(names, cells, strict=True))))
                blank.update(dict.fromkeys(names, ""))
                check_cells(len(records) * len(blank))
    return [Record(record.line, blank | record.values) for record in records]
