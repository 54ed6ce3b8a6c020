"""The option `expand`: expansion by neighbours, as a step after any retriever."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Context, State
from twinbench.core.progress import notice, progress_bar
from twinbench.core.sequences import position_batches
from twinbench.core.table import Table
from twinbench.methods.indexes.hit_lists import LISTED, HitLists
from twinbench.methods.indexes.two_parts import joined, parts_of
from twinbench.methods.indexes.updates import inside
from twinbench.tasks.search.contract import Hits, Previous, Retriever, StoredRetriever, checked_readings
from twinbench.tasks.search.ranking import ASKED, checked_neighbours, checked_search

_BASE, _LISTS = "base", "neighbours"
_TABLES_AT_ONCE = 256


def expanded(base: Retriever, most_tables: int | None = None) -> Expansion:
    """Add expansion by neighbours to `base`. A lake of over `most_tables` is searched without it."""
    return (TextExpansion if base.takes_text() else Expansion)(base, most_tables)


class Expansion(StoredRetriever):
    """A retriever whose hits are scored again by their neighbours. Its config and state are that one's."""

    reranks = True

    def __init__(self, base: Retriever, most_tables: int | None) -> None:
        self.base, self._most_tables = base, most_tables
        super().__init__(base.config, base.context)

    def __copy__(self) -> Expansion:
        """A copy may open an index of its own, so it needs its own copy of the retriever too."""
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self), base=copy.copy(self.base))
        return twin

    @property
    def context(self) -> Context:
        """The base retriever's context."""
        return self.base.context

    @context.setter
    def context(self, context: Context) -> None:
        self.base.context = context

    def fit(self, lake: Sequence[Table]) -> None:
        """Fit the base retriever."""
        self.base.fit(lake)

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Raise UserError if the base retriever can't read the tables."""
        self.base.require_readable(tables)

    def state(self) -> State:
        """The base retriever's state."""
        return self.base.state()

    def restore(self, state: State) -> None:
        """Restore the base retriever."""
        self.base.restore(state)

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The base retriever's readings, with the packed tables if it needs those to find neighbours."""
        readings = checked_readings(self.base, tables)
        if self.base.finds_neighbours():
            return readings
        return [joined(reading, table.pack()) for reading, table in zip(readings, tables, strict=True)]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Write the base retriever's index, and each table's best hits in it."""
        base = copy.copy(self.base)
        base_readings = readings if base.finds_neighbours() else parts_of(readings)[0]
        (folder / _BASE).mkdir()
        base.write_index(base_readings, folder / _BASE, inside(previous, _BASE))
        if self._most_tables is not None and len(readings) > self._most_tables:
            notice(
                f"A lake of over {self._most_tables:,} tables is indexed without expansion by neighbours, "
                "which searches it once for each table. --set expand=true expands it all the same."
            )
            return
        base.open_index(folder / _BASE)
        HitLists.write(folder / _LISTS, list(_hits_of_every_table(base, readings)))

    def open_index(self, folder: Path) -> None:
        """Open the base retriever's index, and map the stored hits."""
        self.base.open_index(folder / _BASE)
        self._lists = HitLists(folder / _LISTS) if (folder / _LISTS).exists() else None

    def search(self, queries: Sequence[Table], k: int) -> Sequence[tuple[Ints, Floats]]:
        """Score the base retriever's hits and those of the query's neighbours again, from 0 to 1."""
        if self._lists is None:
            return self.base.search(queries, k)
        asked = max(k, ASKED)
        answers = checked_search(self.base, queries, asked, len(self._lists))
        return [
            self._lists.expand(hits, k, is_cut=len(hits.positions) == asked, is_reranked=self.base.reranks)
            for hits in answers
        ]


class TextExpansion(Expansion):
    """The expansion of a retriever that also takes texts. The hits of a text are never expanded."""

    def search_text(self, texts: Sequence[str], k: int) -> Sequence[tuple[Ints, Floats]]:
        """The base retriever's hits, unchanged."""
        return self.base.search_text(texts, k)


def _hits_of_every_table(retriever: Retriever, readings: Sequence[bytes]) -> Iterator[Hits]:
    size = len(readings)
    with progress_bar("Finding neighbours", size) as advance:
        for batch in position_batches(size, _TABLES_AT_ONCE):
            positions = np.arange(size)[batch]
            if retriever.finds_neighbours():
                yield from checked_neighbours(retriever, readings, positions, LISTED)
            else:
                packed = parts_of(readings)[1]
                tables = [Table.unpack(packed[position]) for position in positions.tolist()]
                yield from checked_search(retriever, tables, LISTED, size)
            advance(len(positions))
