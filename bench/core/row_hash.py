"""Hashes of cells and rows, and the digest of a whole table.

Indexes store them, so they rest only on XXH3, whose output is specified, and on arithmetic modulo 2**64.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from twinbench.core.spill import Spill

Hashes: TypeAlias = NDArray[np.uint64]

_HASH_OF_EMPTY = np.uint64(xxh3_64_intdigest(b""))


def bytes_hashes(values: Iterable[bytes]) -> Hashes:
    """A hash for each value. An empty one gives 0."""
    hashes = np.fromiter(map(xxh3_64_intdigest, values), np.uint64)
    return hashes ^ _HASH_OF_EMPTY


def text_hashes(texts: Iterable[str]) -> Hashes:
    """A hash for each text, of its UTF-8. An empty one gives 0."""
    return bytes_hashes([text.encode(errors="replace") for text in texts])


def mixed(values: Hashes) -> Hashes:
    """Scramble each value, so that each of its bits depends on all (SplitMix64's last step). 0 stays 0."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def row_hashes(cells: Hashes, columns: Hashes | None = None) -> Hashes:
    """A hash for each row, which knows the column of each cell. Empty cells make no difference.

    Args:
        cells: The hashes of a grid's cells: (rows, columns).
        columns: A hash that names each column. By default a column is known by its position. Cells can
            move between columns that have the same hash without changing the row's.
    """
    if columns is None:
        columns = mixed(np.arange(1, cells.shape[1] + 1, dtype=np.uint64))
    hashes: Hashes = np.einsum("rc,c->r", cells, columns | np.uint64(1))
    return hashes


def header_hashes(names: Iterable[str]) -> Hashes:
    """The `columns` of `row_hashes`, for columns known by name. Equal names are numbered in their order."""
    seen: dict[str, int] = {}
    numbered = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        numbered.append(f"{seen[name]} {name}")
    return text_hashes(numbered)


def column_hashes(cells: Hashes) -> Hashes:
    """A hash for each column of a grid, from its cells and the rows that they stand in, in any order.

    Those of a whole table are the sums of those of its parts.
    """
    rows = mixed(cells.sum(axis=1, dtype=np.uint64))
    return row_hashes(cells.T, rows)


class ExactDigest:
    """Makes `Table.exact_digest` from a table's rows, some at a time, in bounded memory.

    It is a sum over the rows, each hashed with its cells under their headers. Columns that share a header,
    or have none, can only be told apart by their whole content. So their cells wait until all rows are seen.
    """

    def __init__(self) -> None:
        self._total = 0
        self._contents: Counter[int] = Counter()  # by position: the hash of each waiting column
        self._waiting: Spill[tuple[Hashes, list[int], Hashes]] | None = None

    def add(self, cells: Hashes, header: Sequence[str]) -> None:
        """Add rows, as the hashes of their cells. The header may be shorter, or longer, than they are."""
        names = _padded(header, cells.shape[1])
        uses = Counter(names)
        names = names[: cells.shape[1]]
        rows = row_hashes(cells, header_hashes(names))
        unclear = [
            position
            for position, name in enumerate(names)
            if (not name or uses[name] > 1) and cells[:, position].any()
        ]
        if not unclear:
            self._add_rows(rows)
            return

        rows -= row_hashes(cells[:, unclear], header_hashes(names)[unclear])
        self._contents.update(dict(zip(unclear, column_hashes(cells)[unclear].tolist(), strict=True)))
        self._waiting = self._waiting or Spill()
        self._waiting.append((rows, unclear, cells[:, unclear]))

    def finish(self, header: Sequence[str]) -> str:
        """The digest, in hexadecimal. Call it once."""
        if self._waiting is not None:
            names = _padded(header, max(self._contents) + 1)
            in_order = sorted(self._contents, key=lambda position: self._contents[position] % 2**64)
            columns = np.zeros(len(names), np.uint64)
            columns[in_order] = header_hashes(names[position] for position in in_order)
            for rows, positions, cells in self._waiting:
                self._add_rows(rows + row_hashes(cells, columns[positions]))
        named = sorted(name for name in header if name)
        return xxh3_128_hexdigest(json.dumps([named, self._total % 2**64]).encode())

    def _add_rows(self, rows: Hashes) -> None:
        self._total += int(mixed(rows).sum())


def _padded(header: Sequence[str], width: int) -> list[str]:
    return [*header, *[""] * (width - len(header))]
