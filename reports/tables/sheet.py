"""A table of results, apart from any format."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from twinbench.reports.tables.wording import ABSENT


@dataclass(frozen=True)
class Cell:
    text: str = ABSENT
    value: float | None = None  # the number that `text` shows; None for text
    bold: bool = False
    mark: str = ""  # explained in the sheet's notes
    detail: str = ""  # in small print, such as an interval
    # What `mark` and `detail` say, as columns of their own for CSV: {suffix of the column's name: value}.
    extras: dict[str, float | bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    title: str  # empty in a sheet of one section
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Sheet:
    name: str  # of its files
    title: str
    columns: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    text_columns: int = 1  # the first ones, set flush left


def number(text: str) -> Cell:
    return Cell(text, float(text))
