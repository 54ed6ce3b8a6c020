"""The adapter for a table method that only scores pairs."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.table import Table
from twinbench.methods.indexes.two_parts import joined, parts_of
from twinbench.methods.indexes.updates import inside
from twinbench.tasks.search.contract import Hits, Previous, Retriever
from twinbench.tasks.search.lake import RecordFile
from twinbench.tasks.search.ranking import ASKED
from twinbench.tasks.search.table_retriever import TableRetriever
from twinbench.tasks.tables.contract import TableMethod, checked_scores

_PAIRS_AT_ONCE, _BYTES_AT_ONCE = 8000, 2**26
_FIRST, _TABLES = "first-stage", "tables"


class Reranker(TableRetriever[TableMethod]):
    """The method scores the query against each candidate that a fast, untrained first stage finds."""

    reranks = True
    # It scores as many candidates as a board asks for, so that a user's ten best are the board's.
    candidates = ASKED

    _first: Retriever

    @classmethod
    def after(cls, first_stage: Retriever, method: TableMethod) -> Reranker:
        """A retriever that re-ranks the hits of `first_stage`, which is prepared and needs no fit()."""
        retriever = cls.around(method)
        retriever._first = first_stage
        return retriever

    @property
    def first_stage(self) -> Retriever:
        """The retriever that finds the candidates. It is given this retriever's context."""
        self._first.context = self.context
        return self._first

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The first stage's reading, and the packed table."""
        readings = self.first_stage.read(tables)
        return [joined(reading, table.pack()) for reading, table in zip(readings, tables, strict=True)]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Write the first stage's index, and store the tables."""
        first_readings, packed = parts_of(readings)
        RecordFile.write(folder / _TABLES, packed)
        (folder / _FIRST).mkdir()
        self.first_stage.write_index(first_readings, folder / _FIRST, inside(previous, _FIRST))

    def open_index(self, folder: Path) -> None:
        """Open the first stage's index, and map the tables."""
        # A shallow copy of this retriever shares its first stage, and may have another index open.
        self._first = copy.copy(self._first)
        self.first_stage.open_index(folder / _FIRST)
        self._packed = RecordFile(folder / _TABLES)

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Score the first stage's best `candidates` tables, or its best k if k is more, and keep k."""
        found = [positions for positions, _ in self.first_stage.search(queries, max(k, self.candidates))]
        return [
            hits for batch in self._batches(found) for hits in self._rerank(queries[batch], found[batch], k)
        ]

    def neighbours(self, readings: Sequence[bytes], positions: Ints, k: int) -> Sequence[tuple[Ints, Floats]]:
        """The first stage's neighbours. Re-ranking them would take a whole query for each table."""
        return self.first_stage.neighbours(parts_of(readings)[0], positions, k)

    def _batches(self, found: Sequence[Ints]) -> Iterator[slice]:
        """Queries to score in one call, so that the method reads a candidate that they share only once."""
        start, pairs, size, held = 0, 0, 0, set[int]()
        for end, positions in enumerate(found, 1):
            new = set(positions.tolist()) - held
            held |= new
            pairs, size = pairs + len(positions), size + sum(len(self._packed[each]) for each in new)
            if pairs >= _PAIRS_AT_ONCE or size >= _BYTES_AT_ONCE or end == len(found):
                yield slice(start, end)
                start, pairs, size, held = end, 0, 0, set()

    def _rerank(self, queries: Sequence[Table], found: Sequence[Ints], k: int) -> list[Hits]:
        tables = {each: Table.unpack(self._packed[each]) for each in np.unique(np.concatenate(found))}
        pairs = [(query, tables[each]) for query, own in zip(queries, found, strict=True) for each in own]
        scores = np.split(checked_scores(self.method, pairs), np.cumsum(list(map(len, found)))[:-1])
        return [Hits.best(own, k, positions) for own, positions in zip(scores, found, strict=True)]
