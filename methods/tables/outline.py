"""A table as short texts that don't depend on the order of its columns or data rows.

`minilm` and `hybrid` embed the very same texts, so one cache entry serves both, and any shuffled copy.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from twinbench.core.table import Table
from twinbench.methods.features.cells import clipped, ranked

MAX_TOKENS = 128  # of any text that MiniLM reads
_MOST_CELLS = 2000
_CAPTION_WORDS, _HEADER_WORDS, _BODY_WORDS, _CELL_WORDS = 40, 24, 48, 8
_SAMPLE_VALUES = 2


@dataclass(frozen=True)
class Outline:
    """Each list holds distinct cells, the commonest first."""

    caption: str
    header: list[str]
    labels: list[str]  # the body's cells that hold words
    values: list[str]  # its other cells: numbers, dates, marks

    @classmethod
    def of(cls, table: Table) -> Outline:
        """The table's outline."""
        body = ranked(chain.from_iterable(table.body))
        return cls(
            table.caption.strip(),
            ranked(table.header),
            [cell for cell in body if has_words(cell)][:_MOST_CELLS],
            [cell for cell in body if not has_words(cell)][:_MOST_CELLS],
        )

    @property
    def caption_text(self) -> str:
        """The start of the caption."""
        return clipped(self.caption, _CAPTION_WORDS)

    @property
    def header_text(self) -> str:
        """The commonest header cells."""
        return _listed(self.header, _HEADER_WORDS)

    @property
    def grid_text(self) -> str:
        """The header, then the body's commonest cells."""
        # MiniLM makes little of numbers, but a few tell apart tables that differ in nothing else.
        body = _listed(self.labels, _BODY_WORDS), _listed(self.values[:_SAMPLE_VALUES], _CELL_WORDS)
        return _sentences(self.header_text, *body)

    @property
    def whole_text(self) -> str:
        """The caption, then the grid."""
        return _sentences(self.caption_text, self.grid_text)


def table_text(table: Table) -> str:
    """A table as one short text for a sentence encoder, as `minilm` and `encoder` read it.

    Args:
        table: Any table. The order of its columns and data rows makes no difference.

    Returns:
        Up to 40 words of the caption, 24 of the header, 48 of the commonest cells that hold words, and two
        cells that hold none.
    """
    return Outline.of(table).whole_text


def has_words(cell: str) -> bool:
    """Whether the cell holds at least two letters."""
    return sum(map(str.isalpha, cell)) >= 2


def _listed(cells: Sequence[str], words: int) -> str:
    return clipped(", ".join(clipped(cell, _CELL_WORDS) for cell in cells[:words]), words)


def _sentences(*texts: str) -> str:
    return ". ".join(filter(None, texts))
