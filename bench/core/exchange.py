"""Rows of named columns, in which labels and other programs' predictions arrive."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from twinbench.core.problems import problem, quoted

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class FileRow:
    """One row of a user's file."""

    line: int
    values: dict[str, str]  # by lower-case column name; every record of a file has every column


# Takes a file and the columns that it must have. The runner lends one, since tasks lie below the readers.
RowReader: TypeAlias = Callable[[Path, Sequence[str]], Sequence[FileRow]]


def read_number(path: Path, record: FileRow, column: str) -> float:
    """A finite number, with a decimal point or comma. Anything else is a UserError with the line."""
    typed = record.values[column]
    text = unicodedata.normalize("NFKC", typed).replace("−", "-")
    if _MAYBE_THOUSANDS.fullmatch(text):
        cause = f"could be {text.replace(',', '.')} or {text.replace(',', '')}. Write one of these."
    elif _NUMBER.fullmatch(text) and math.isfinite(number := float(text.replace(",", "."))):
        return number
    else:
        cause = "isn't a finite number. Write one such as 0.5, with no unit or thousands separator."
    raise problem(path, record.line, f"The {column} {quoted(typed)} {cause}")


def write_json_lines(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    """Write a JSON object a line, without holding them all."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)
