"""What a column's cells hold: a sample of its values, with their words, shapes and numbers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from twinbench.core.table import Table
from twinbench.methods.features.cells import ranked
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.features.values import ColumnValues, Kind, read_columns

# Whole values are compared for up to this many of a column, and fewer in a wide table.
_MOST_VALUES, _MOST_VALUES_OF_A_TABLE = 1000, 100_000
_EXAMPLES = 40  # the values whose words and shapes are read
_MOST_CHARACTERS = 80
_ROWS_AT_ONCE = 128
_NUMBER = re.compile(r"(?:^-)?\d{1,15}(?:\.\d+)?(?:e[+-]?\d\d?\b)?")
_YEAR = re.compile(r"\d{4}")
_OTHER_LETTER = regex.compile(r"[\p{L}\p{M}--\p{ASCII}]", regex.V1)
_ASCII_SHAPES = {code: "9" if chr(code).isdigit() else "a" for code in range(128) if chr(code).isalnum()}
_ASCII_SHAPES |= dict.fromkeys(range(ord("A"), ord("Z") + 1), "A")


@dataclass(frozen=True)
class ColumnContents:
    """One column's distinct values, the commonest first. The order of the rows makes no difference.

    Attributes:
        kind: The kind of most of the values.
        values: The values in their plain spellings.
        examples: The first few cells as they were written, cut short.
        words: The words of the examples. Only a column of text has any.
        numbers: For the first few values, the value itself, a date's year, or the first number in a text.
        distinct_share: The number of distinct cells, over the number of filled ones.
    """

    kind: Kind
    values: Sequence[str]
    examples: Sequence[str]
    words: Sequence[str]
    numbers: Sequence[float]
    distinct_share: float

    def shapes(self) -> list[str]:
        """The examples with A for each capital, a for each other letter, and 9 for each digit."""
        text = "\n".join(self.examples).translate(_ASCII_SHAPES)
        if not text.isascii():
            text = _OTHER_LETTER.sub(lambda letter: "A" if letter[0].isupper() else "a", text)
        return text.split("\n") if self.examples else []


def table_contents(table: Table) -> list[ColumnContents]:
    """The contents of each column. All rows are read, since a column may be sorted or mostly empty."""
    limit = max(_EXAMPLES, min(_MOST_VALUES, _MOST_VALUES_OF_A_TABLE // len(table.header)))
    filled = _filled_cells(table)
    distinct = [ranked(cells) for cells in filled]
    read = read_columns([cells[:limit] for cells in distinct])
    return [
        _contents(cells, column, len(cells) / max(len(all_cells), 1))
        for all_cells, cells, column in zip(filled, distinct, read, strict=True)
    ]


def _filled_cells(table: Table) -> list[list[str]]:
    """Each column's filled cells. Transposing a few rows at a time is quicker for a large table."""
    columns: list[list[str]] = [[] for _ in table.header]
    for start in range(1, len(table.rows), _ROWS_AT_ONCE):
        rows = table.rows[start : start + _ROWS_AT_ONCE]
        for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
            column.extend(filter(None, cells))
    return columns


def _contents(cells: Sequence[str], column: ColumnValues, distinct_share: float) -> ColumnContents:
    values = list(dict.fromkeys(filter(None, column.values)))
    present = [cell for cell, value in zip(cells, column.values, strict=False) if value]
    examples = [" ".join(cell[:_MOST_CHARACTERS].split()) for cell in present[:_EXAMPLES]]
    words = plain_words(" ".join(examples)) if column.kind == "text" else []
    pattern = _YEAR if column.kind == "date" else _NUMBER
    found = (pattern.search(value, 0, _MOST_CHARACTERS) for value in values[:_EXAMPLES])
    numbers = [] if column.kind == "flag" else [float(number[0]) for number in found if number]
    return ColumnContents(column.kind, values, examples, words, numbers, distinct_share)
