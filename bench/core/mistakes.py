"""A run's worst errors, in the form that the error browser shows whatever the task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from twinbench.core.excerpt import Excerpt
from twinbench.core.record import Record
from twinbench.core.wording import counted


@dataclass(frozen=True)
class Side:
    """A table or a question in the error browser."""

    name: str
    text: str
    note: str = ""
    rows: list[list[str]] = field(default_factory=list)

    @classmethod
    def of(cls, table: Excerpt) -> Self:
        """Its note says how much of the table is shown."""
        (height, width), shown = table.shape, (len(table.rows), len(table.rows[0]))
        cut = "" if shown == table.shape else f"; the first {shown[0]} × {shown[1]} are shown"
        size = f"{counted(height, 'row')} × {counted(width, 'column')}"
        return cls(table.id, table.caption, size + cut, table.rows)


@dataclass(frozen=True)
class Panel:
    """Sides that stand under one heading, each with what the method made of it."""

    heading: str
    sides: Sequence[tuple[Side, str]]


@dataclass(frozen=True)
class Mistake:
    """One entry of the error browser: a line that opens into panels, side by side."""

    kind: str
    summary: str
    facts: str
    panels: Sequence[Panel]


class Mistakes(Record):
    """A run's examples, for a task that needs no type of its own for them. The worst come first."""

    errors: list[Mistake]
