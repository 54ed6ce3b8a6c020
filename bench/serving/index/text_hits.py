"""A table that was found by a text, and the parts of it that have the text's words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from twinbench.core.table import Table
from twinbench.methods.features.english import stems
from twinbench.serving.answers import Hit
from twinbench.serving.index.names import name_stems, query_stems, words_of
from twinbench.serving.index.snapshot import Snapshot

_MOST_COLUMNS, _MOST_CELLS, _LONGEST_EXCERPT = 8, 5, 120
_STEM_START = 3  # letters that a word shares with its stem
_FOREIGN_START = 5  # letters by which words match where no English stem applies


@dataclass(frozen=True)
class TextMatch:
    """A part of a table that has some of a text's words.

    Attributes:
        part: `name`, `caption`, `column` or `cell`.
        text: What stands there. A long one is cut to the place that matches.
        column: For a cell, its column's header.
    """

    part: str
    text: str
    column: str | None = None


@dataclass(frozen=True)
class TextHit(Hit):
    """A `Hit` for a text. `matches` says what in the table has the text's words."""

    _text: str = field(repr=False)
    _packed: bytes = field(repr=False, compare=False)

    @cached_property
    def matches(self) -> list[TextMatch]:
        """The name, the caption, the columns and the best cells that match, worked out when first asked for.

        It is empty where the method found the table by meaning or by a similar spelling alone.
        """
        return list(_matches(_Words(self._text), self.table, self._indexed))

    @property
    def rows(self) -> int:
        """The number of the table's rows."""
        return self._indexed.row_count

    @property
    def searched_rows(self) -> int:
        """How many of them were searched: of a long table, only the sample that the index holds."""
        return len(self._indexed.body)

    @cached_property
    def _indexed(self) -> Table:
        return Snapshot.unpack(self._packed)

    def record(self) -> dict[str, Any]:
        """The hit's fields as JSON values."""
        return {
            "table": self.table,
            "score": self.score,
            "matches": list(map(asdict, self.matches)),
            "rows": self.rows,
            "searched_rows": self.searched_rows,
        }


class _Words:
    """The words of a query, which are looked for in a table's texts."""

    def __init__(self, text: str) -> None:
        self._keys = set(map(_key, query_stems(text)))
        starts = sorted(
            {key[:_STEM_START] if key.isalpha() else key for key in self._keys}, key=len, reverse=True
        )
        self._starts = re.compile("|".join(map(re.escape, starts)), re.IGNORECASE)
        # Chinese and Japanese come as pairs of characters, and a word may be just one of them.
        self._characters = [key for key in self._keys if len(key) == 1 and key >= "\u2e80"]

    def among(self, found_stems: list[str]) -> set[str]:
        return self._keys.intersection(map(_key, found_stems))

    def in_text(self, text: str) -> set[str]:
        if text.isascii() and not self._starts.search(text):  # much quicker than finding its words
            return set()
        return self.among(stems(words_of(text))).union(each for each in self._characters if each in text)

    def excerpt(self, text: str) -> str:
        if len(text) <= _LONGEST_EXCERPT:
            return text
        places = (word.start() for word in re.finditer(r"\S{1,40}", text) if self.in_text(word[0]))
        start = max(0, min(next(places, 0) - _LONGEST_EXCERPT // 4, len(text) - _LONGEST_EXCERPT))
        end = start + _LONGEST_EXCERPT
        return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"


def _key(stem: str) -> str:
    return stem if stem.isascii() else stem[:_FOREIGN_START]


def _matches(words: _Words, name: str, table: Table) -> Iterator[TextMatch]:
    if words.among(name_stems(name)):
        yield TextMatch("name", name)
    if words.in_text(table.caption):
        yield TextMatch("caption", words.excerpt(table.caption))
    headers = [header for header in dict.fromkeys(table.header) if words.in_text(header)]
    headers.sort(key=lambda header: -len(words.in_text(header)))
    for header in headers[:_MOST_COLUMNS]:
        yield TextMatch("column", words.excerpt(header))
    cells = [
        (found, cell, header)
        for header, *body in table.columns
        for cell in dict.fromkeys(body)
        if (found := words.in_text(cell))
    ]
    # The cells with the most words come first, and each further one must show a word that none has shown.
    cells.sort(key=lambda each: (-len(each[0]), len(each[1])))
    shown: set[str] = set()
    chosen: list[TextMatch] = []
    for found, cell, header in cells:
        if len(chosen) < _MOST_CELLS and not found <= shown:
            shown |= found
            chosen.append(TextMatch("cell", words.excerpt(cell), header))
    yield from chosen
