"""Tables as distinct parts: each caption, cell and column is held, and so encoded, once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from twinbench.core.arrays import Ints

_MULTIPLIER = 6364136223846793005  # odd, and its powers wrap around in 64 bits


@dataclass(frozen=True)
class DistinctTables:
    """Row 0 of `captions`, `cells` and `columns` is always the empty one, used or not."""

    captions: Ints  # (captions, 12) token ids
    cells: Ints  # (cells, 4) token ids
    columns: Ints  # (columns, N) rows of `cells`
    tables: Ints  # (tables, M) rows of `columns`
    table_captions: Ints  # (tables,) rows of `captions`
    # (occurrences,) rows of `tables`: the tables asked for, in order and with their repeats.
    occurrences: Ints

    @classmethod
    def of(cls, captions: Ints, cells: Ints) -> DistinctTables:
        """From token ids: (tables, 12) and (tables, M, N, 4)."""
        captions, table_captions = _distinct_rows(captions)
        cells, grids = _distinct_rows(cells)
        columns, tables = _distinct_rows(grids)
        return cls(captions, cells, columns, tables, table_captions, np.arange(len(tables)))

    def select(self, positions: Ints) -> DistinctTables:
        """These occurrences, with only the parts that they use."""
        kept, occurrences = np.unique(self.occurrences[positions], return_inverse=True)
        captions, table_captions = renumbered(self.table_captions[kept])
        columns, tables = renumbered(self.tables[kept])
        cells, columns = renumbered(self.columns[columns])
        return DistinctTables(
            self.captions[captions], self.cells[cells], columns, tables, table_captions, occurrences
        )

    def table_counts(self) -> Ints:
        """How often each table occurs."""
        return np.bincount(self.occurrences, minlength=len(self.tables))

    def column_counts(self) -> Ints:
        """How often each column occurs, padding included."""
        return np.bincount(self.tables[self.occurrences].ravel(), minlength=len(self.columns))


def _distinct_rows(array: Ints) -> tuple[Ints, Ints]:
    """The distinct vectors along the last axis, zeros first, and the row among them of each vector."""
    rows = array.reshape(-1, array.shape[-1])
    filled = np.flatnonzero(np.einsum("ij->i", rows))  # ids aren't negative; faster than any()
    # Sorting by a hash brings equal rows together. A collision could only leave a row held twice.
    order = filled[np.argsort(rows[filled] @ np.full(rows.shape[1], _MULTIPLIER).cumprod())]
    ordered = np.concatenate([np.zeros((1, rows.shape[1]), rows.dtype), rows[order]])
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    positions = np.zeros(len(rows), np.int64)
    positions[order] = is_new[1:].cumsum()
    return ordered[is_new], positions.reshape(array.shape[:-1])


def renumbered(references: Ints) -> tuple[Ints, Ints]:
    """0 and the numbers referred to, ascending, and the references as positions among those."""
    is_used = np.zeros(references.max(initial=0) + 1, bool)
    is_used[0] = is_used[references] = True
    used = np.flatnonzero(is_used)
    positions = np.empty(len(is_used), np.int64)
    positions[used] = np.arange(len(used))
    return used, positions[references]
