"""Pairs of tables with labels on their columns, and a corpus of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, TypeAlias

import numpy as np

from twinbench.core.arrays import Bools
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.perturbations import Perturbation
from twinbench.core.table import Table

# The positions, from 0, of a column of the left table and a column of the right table.
ColumnPair: TypeAlias = tuple[int, int]


@dataclass(frozen=True)
class MatchedTables:
    """Two tables, named by id, and which of their columns match.

    Attributes:
        left: The id of the table whose columns are looked for.
        right: The id of the table that they are looked for in.
        matches: The true matches. A column may have several, and the tables may have none.
        group: The unit of the bootstrap, such as a study or a site.
        judged: The pairs of columns that have a label, the matches among them. None means every pair.
    """

    left: str
    right: str
    matches: tuple[ColumnPair, ...]
    group: str
    judged: tuple[ColumnPair, ...] | None = None


@dataclass(frozen=True)
class ColumnCorpus:
    """What a dataset of the column task loads: tables by id, and labels on the columns of pairs of them."""

    task: ClassVar[str] = "columns"

    tables: Mapping[str, Table]
    pairs: tuple[MatchedTables, ...]
    # What the adapter left out, counted by reason.
    dropped: Mapping[str, int] = field(default_factory=dict)

    def labels(self, pair: MatchedTables) -> tuple[Bools, Bools]:
        """Which pairs of columns match, and which are judged. Both are (left columns, right columns)."""
        shape = len(self.tables[pair.left].header), len(self.tables[pair.right].header)
        truth = _mask(pair.matches, shape)
        if pair.judged is None:
            return truth, np.ones(shape, bool)
        return truth, truth | _mask(pair.judged, shape)

    def require_sound(self) -> None:
        """Raise UserError unless some columns match, and every label is on columns that exist."""
        if not any(pair.matches for pair in self.pairs):
            raise UserError("No pair of tables has a match, so there is nothing to find. Check the labels.")
        for pair in self.pairs:
            for side, name in enumerate((pair.left, pair.right)):
                if name not in self.tables:
                    raise UserError(f"A pair names the table '{name}', which the corpus lacks. Add it.")
                width = len(self.tables[name].header)
                if any(not 0 <= columns[side] < width for columns in (*pair.matches, *(pair.judged or ()))):
                    raise UserError(
                        f"A label is on a column that '{name}' lacks. Give positions from 0 to {width - 1}."
                    )

    def shuffled(self) -> ColumnCorpus:
        """The corpus with each table's columns ordered by a hash of their content, and the labels to match.

        In several sources the order of the columns gives the answer away. So can the name of a worksheet,
        which is removed. Shuffling twice changes nothing.
        """
        tables, new_positions = {}, {}
        for name, table in self.tables.items():
            columns = table.columns
            hashes = [digest(column) for column in columns]
            order = sorted(range(len(columns)), key=hashes.__getitem__)
            rows = tuple(zip(*(columns[old] for old in order), strict=True))
            tables[name] = replace(table, rows=rows, sheet="")
            new_positions[name] = {old: new for new, old in enumerate(order)}

        def moved(pair: MatchedTables, column_pairs: Iterable[ColumnPair]) -> tuple[ColumnPair, ...]:
            left, right = new_positions[pair.left], new_positions[pair.right]
            return tuple(sorted({(left[row], right[column]) for row, column in column_pairs}))

        pairs = []
        for pair in self.pairs:
            judged = None if pair.judged is None else moved(pair, pair.judged)
            pairs.append(replace(pair, matches=moved(pair, pair.matches), judged=judged))
        return ColumnCorpus(tables, tuple(pairs), self.dropped)

    def with_tables(self, perturbation: Perturbation) -> ColumnCorpus:
        """The same pairs of tables, changed. The columns are shuffled anew, and their labels follow them."""
        change = perturbation.change_within_columns
        assert change is not None, "the task refuses a change that does away with labelled columns"
        return replace(self, tables={name: change(table) for name, table in self.tables.items()}).shuffled()

    def with_sorted_pairs(self) -> ColumnCorpus:
        """The corpus with its pairs in the order of a hash of their tables and labels."""

        def key(pair: MatchedTables) -> str:
            return digest(self.digests[pair.left], self.digests[pair.right], pair.matches, pair.group)

        ordered = replace(self, pairs=tuple(sorted(self.pairs, key=key)))
        vars(ordered)["digests"] = self.digests  # the tables are the same, and large ones are slow to hash
        return ordered

    @cached_property
    def digests(self) -> dict[str, str]:
        """The digest of each table, by id. Two ids with one digest are the same table."""
        return {name: table.digest for name, table in self.tables.items()}

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the paired tables and their labels: equal fingerprints make results comparable."""
        pairs = []
        for pair in self.pairs:
            judged = None if pair.judged is None else sorted(pair.judged)
            tables = self.digests[pair.left], self.digests[pair.right]
            pairs.append(digest(tables, sorted(pair.matches), judged, pair.group))
        return digest(sorted(pairs))[:16]


def _mask(column_pairs: Iterable[ColumnPair], shape: tuple[int, int]) -> Bools:
    mask = np.zeros(shape, bool)
    for left, right in column_pairs:
        mask[left, right] = True
    return mask
