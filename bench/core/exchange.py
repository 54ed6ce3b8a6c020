"""Rows of named columns, in which labels and other programs' predictions arrive."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from twinbench.core.problems import problem, quoted
from twinbench.core.table import Table

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_LABELS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_ROUNDING = 1e-5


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


def read_label(path: Path, record: FileRow, column: str) -> bool:
    """True or false, as people and spreadsheets write it. Anything else is a UserError with the line."""
    typed = record.values[column]
    # A spreadsheet or pandas may have written 1 as 1.0.
    word = re.sub(r"[.,]0{1,2}$", "", typed.casefold())
    if word not in _LABELS:
        cure = "Write 1, true or yes; or 0, false or no."
        raise problem(path, record.line, f"The {column} {quoted(typed)} is neither true nor false. {cure}")
    return _LABELS[word]


class GivenScores(dict[Hashable, float]):
    """The scores in another program's file, by what they are for. A row may be repeated, but not changed."""

    def __init__(self, file: Path, conflict: str) -> None:
        """`conflict` is the cause and the cure of a row that gives something a second score."""
        super().__init__()
        self._file, self._conflict = file, conflict

    def add(self, key: Hashable, score: float, line: int | None) -> None:
        """Keep a row's score. Raises UserError if an earlier row gave another, beyond rounding."""
        if not math.isclose(self.setdefault(key, score), score, abs_tol=_ROUNDING):
            raise problem(self._file, line, self._conflict)


def table_record(key: str, table: Table) -> dict[str, object]:
    """A table as a line of an exported tables.jsonl."""
    return {"id": key, "caption": table.caption, "rows": table.rows}


def exported_id(content_digest: str) -> str:
    """A table's id in exported files. It gives no answer away, and is never a spreadsheet's formula."""
    return f"t{content_digest[:12]}"


def write_json_lines(path: Path, records: Iterable[Mapping[str, object]]) -> None:
    """Write a JSON object a line, without holding them all."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)
