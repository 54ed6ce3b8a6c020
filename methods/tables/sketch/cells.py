"""The cells of a table that are read: a bounded sample that no order of rows or columns changes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from zlib import crc32

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.table import Table
from twinbench.methods.features.tokens import spaced

CAPTION, HEADER, COLUMN = range(3)
_TABLE_CELLS, _FEWEST_CELLS, _MOST_CELLS = 384, 8, 64  # the last two are of a column
_CAPTION_CHARACTERS, _CELL_CHARACTERS = 2000, 200
# Narrower than `headers.is_placeholder`. Saved models and published scores depend on this very rule.
_PLACEHOLDER = re.compile(r"(?:col|column|field|unnamed|var)[ _:]*\d+", re.IGNORECASE)


@dataclass(frozen=True)
class SampledCells:
    """Distinct, filled cells of several tables, in fields. A field is a caption, a header or a column."""

    texts: list[str]
    # For each cell:
    tables: Ints
    kinds: Ints  # of its field
    field_sizes: Ints

    @classmethod
    def of(cls, tables: Sequence[Table]) -> SampledCells:
        """The sampled cells of these tables, table after table."""
        texts: list[str] = []
        described: list[tuple[int, int, int]] = []
        for row, table in enumerate(tables):
            for kind, cells in _fields(table):
                texts += cells
                described.append((row, kind, len(cells)))
        if not all(map(str.isascii, texts)):
            texts = list(map(str.strip, map(spaced, texts)))
        rows, kinds, sizes = np.array(described, np.int64).T
        fields = np.repeat(np.arange(len(sizes)), sizes)
        return cls(texts, rows[fields], kinds[fields], sizes[fields])


def named_header(table: Table) -> set[str]:
    """The header's distinct cells, less those that only number the columns, such as `Unnamed: 3`."""
    header = _filled(table.header)
    if "0" in header and header == set(map(str, range(len(table.header)))):
        return set()
    return {cell for cell in header if not _PLACEHOLDER.fullmatch(cell)}


def most_cells(table: Table) -> int:
    """How many cells may be read, found without reading any."""
    return len(table.header) * min(len(table.rows), _quota(table) + 1) + 1


def _quota(table: Table) -> int:
    return min(max(_TABLE_CELLS // len(table.header), _FEWEST_CELLS), _MOST_CELLS)


def _fields(table: Table) -> list[tuple[int, set[str]]]:
    quota = _quota(table)
    caption, header = table.caption.strip()[:_CAPTION_CHARACTERS], named_header(table)
    fields = [(CAPTION, {caption})] if caption else []
    if header:
        fields.append((HEADER, _clipped(header)))
    for column in zip(*table.body, strict=True):
        if cells := _filled(column):
            fields.append((COLUMN, _clipped(_sample(cells, quota) if len(cells) > quota else cells)))
    # Blank tables need something in common, to equal one another.
    return fields or [(HEADER, {""})]


def _filled(cells: Iterable[str]) -> set[str]:
    distinct = set(map(str.strip, cells))
    distinct.discard("")
    return distinct


def _clipped(cells: set[str]) -> set[str]:
    if max(map(len, cells)) <= _CELL_CHARACTERS:
        return cells
    return {cell[:_CELL_CHARACTERS] for cell in cells}


def _sample(cells: set[str], count: int) -> set[str]:
    """The cells of smallest hash, as in MinHash: columns that share values tend to keep the same ones."""
    try:
        hashes = np.fromiter(map(crc32, map(str.encode, cells)), np.uint32, len(cells))
    except UnicodeEncodeError:  # JSON can hold half a surrogate pair
        return _sample({cell.encode(errors="backslashreplace").decode() for cell in cells}, count)
    count = min(count, len(cells))
    return set(compress(cells, (hashes <= np.partition(hashes, count - 1)[count - 1]).tolist()))
