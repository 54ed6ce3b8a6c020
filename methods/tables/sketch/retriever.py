"""The retriever of `sketch`, and of any method that adds to its readings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.table import Table
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.sketches.search import SketchIndex
from twinbench.methods.indexes.updates import added
from twinbench.methods.tables.sketch.reading import Readings
from twinbench.methods.tables.sketch.weighting import Statistics
from twinbench.tasks.search.contract import Hits, Previous, Retriever
from twinbench.tasks.search.lake import batches, sample
from twinbench.tasks.search.table_retriever import TableRetriever

_STATISTICS = "statistics"
_TABLES_FOR_STATISTICS = 50_000
# An update keeps the lake's statistics until this share of its tables has come or gone since they were made.
_MOST_CHANGED = 0.01
_FEWEST_FOR_UPDATE = 1000  # a smaller lake is indexed anew in a moment
_BATCH = 256


class SketchRetriever(TableRetriever[Any]):
    """Search with a table method that has read(), a `recipe` and the option `expand`."""

    # There is nothing to learn beforehand: the lake's statistics are part of its index.
    fit = Retriever.fit

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The table method's readings."""
        readings: list[bytes] = self.method.read(tables)
        return readings

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Statistics, sketches, postings and neighbours. After a small change, only its tables are read."""
        recipe = self.method.recipe
        changed = _changed_tables(previous) if previous else len(readings)
        if previous and len(readings) >= _FEWEST_FOR_UPDATE and changed <= _MOST_CHANGED * len(readings):
            statistics = _stored_statistics(previous.folder)
        else:
            previous, changed = None, 0
            statistics = Statistics.of(
                self._parsed(sample(readings, _TABLES_FOR_STATISTICS)), recipe.dimensions
            )
        sketches = (statistics.sketches(batch, recipe) for batch in self._parsed(added(readings, previous)))
        index = SketchIndex.write(folder, sketches, previous)
        if previous:
            statistics = statistics.only_of(index.store.inverted.terms)
        counts = {"tables": np.array([len(readings)]), "changed": np.array([changed])}
        ArrayStore(folder / _STATISTICS).append(**vars(statistics), **counts)

    def open_index(self, folder: Path) -> None:
        """Map the files."""
        self._statistics, self._sketches = _stored_statistics(folder), SketchIndex(folder)

    def search(self, queries: Sequence[Table], k: int, exact: bool = False) -> list[Hits]:
        """Scores from 0 to 1, which a copy gets. `exact` scores every table, however large the lake."""
        hits = []
        recipe, expand = self.method.recipe, self.method.config.expand
        for tables in batches(queries, _BATCH):
            sketches = self._statistics.sketches(
                Readings.parse(self.method.read(tables), recipe.dimensions), recipe
            )
            hits += [
                self._sketches.search(sketches[row : row + 1], k, exact, expand) for row in range(len(tables))
            ]
        return hits

    def _parsed(self, readings: Sequence[bytes]) -> Iterator[Readings]:
        return (Readings.parse(batch, self.method.recipe.dimensions) for batch in batches(readings, _BATCH))


def _stored_statistics(folder: Path) -> Statistics:
    arrays = ArrayStore(folder / _STATISTICS)
    return Statistics(**{field.name: arrays[field.name] for field in fields(Statistics)})


def _changed_tables(previous: Previous) -> int:
    """How many tables will have come or gone since the statistics were made."""
    arrays = ArrayStore(previous.folder / _STATISTICS)
    kept = np.count_nonzero(previous.positions >= 0)
    return int(arrays["changed"][0] + (arrays["tables"][0] - kept) + (len(previous.positions) - kept))
