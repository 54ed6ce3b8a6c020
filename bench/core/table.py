"""The table: what every reader gives and every table method takes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest


@dataclass(frozen=True)
class Table:
    """A caption and a rectangular grid of text, header first. It has no id: that would give answers away."""

    caption: str
    rows: tuple[tuple[str, ...], ...]

    def __post_init__(self) -> None:
        if not self.rows or not self.rows[0]:
            raise UserError("A table needs at least one cell.")
        if len(set(map(len, self.rows))) > 1:
            raise UserError("A table's rows must be equally long; Table.of() pads them.")

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]], caption: str = "") -> Table:
        """From any rows of text. Short rows are padded with empty cells."""
        grid = [tuple(row) for row in rows]
        width = max(map(len, grid), default=0)
        return cls(caption, tuple(row + ("",) * (width - len(row)) for row in grid))

    @property
    def header(self) -> tuple[str, ...]:
        return self.rows[0]

    @property
    def body(self) -> tuple[tuple[str, ...], ...]:
        return self.rows[1:]

    @property
    def columns(self) -> tuple[tuple[str, ...], ...]:
        """Each with its header cell first."""
        return tuple(zip(*self.rows, strict=True))

    @property
    def digest(self) -> str:
        return digest(self.caption, self.rows)
