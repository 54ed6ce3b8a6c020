"""A table of results, apart from any format."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from twinbench.reports.tables.marks import tagged
from twinbench.reports.tables.wording import ABSENT

Extras = dict[str, bool | int | float | str]


@dataclass(frozen=True)
class Cell:
    """A figure or a name, with what qualifies it."""

    text: str = ABSENT
    value: float | None = None  # the number that `text` shows; None for text
    bold: bool = False
    mark: str = ""  # a sign that the sheet's notes explain
    detail: str = ""  # in small print, such as an interval
    # What `mark` and `detail` say, as columns of their own for CSV: {suffix of the column's name: value}.
    extras: Extras = field(default_factory=dict)
    tags: Sequence[str] = ()  # words after a name
    indented: bool = False  # a variant's name, under its parent's

    @property
    def full_text(self) -> str:
        """With its tags."""
        return tagged(self.text, self.tags)


@dataclass(frozen=True)
class Section:
    """Rows under one heading, which is empty in a sheet of one section."""

    title: str
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Sheet:
    """A titled table, with the notes that are needed to read it."""

    name: str  # of its files
    title: str
    columns: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[str] = ()
    text_columns: int = 1  # the first ones, set flush left
    tags: Sequence[str] = ()  # those in its title, for a format that has no title
    verdict: str = ""  # a sentence above the table


def number(text: str) -> Cell:
    """The cell of a printed figure."""
    return Cell(text, float(text))
