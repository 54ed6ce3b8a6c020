"""The retriever of `sketch`, and of any method that adds to its readings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from safetensors.numpy import load_file, save

from twinbench.core.table import Table
from twinbench.methods.indexes.sketches.graph import Graph
from twinbench.methods.indexes.sketches.postings import Postings
from twinbench.methods.indexes.sketches.search import Lake
from twinbench.methods.indexes.sketches.store import Store, rounded
from twinbench.methods.tables.sketch.reading import Readings
from twinbench.methods.tables.sketch.weighting import Statistics
from twinbench.tasks.search.contract import Hits, Previous, Retriever
from twinbench.tasks.search.lake import batches, sample
from twinbench.tasks.search.table_retriever import TableRetriever

_STATISTICS = "statistics.safetensors"
_TABLES_FOR_STATISTICS = 50_000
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
        """Statistics, sketches, postings and neighbours. Nothing is taken from `previous`."""
        recipe = self.method.recipe
        statistics = Statistics.of(self._parsed(sample(readings, _TABLES_FOR_STATISTICS)), recipe.dimensions)
        (folder / _STATISTICS).write_bytes(save(vars(statistics)))
        store = Store.write(folder, (statistics.sketches(batch, recipe) for batch in self._parsed(readings)))
        Graph.write(folder, store, Postings.write(folder, store))

    def open_index(self, folder: Path) -> None:
        """Map the files."""
        self._statistics, self._lake = Statistics(**load_file(folder / _STATISTICS)), Lake(folder)

    def search(self, queries: Sequence[Table], k: int, exact: bool = False) -> list[Hits]:
        """Scores from 0 to 1, which a copy gets. `exact` scores every table, however large the lake."""
        hits = []
        for tables in batches(queries, _BATCH):
            readings = Readings.parse(self.read(tables), self.method.recipe.dimensions)
            sketches = rounded(self._statistics.sketches(readings, self.method.recipe))
            expand = self.method.config.expand
            hits += [self._lake.search(sketches[row], k, exact, expand) for row in range(len(tables))]
        return hits

    def _parsed(self, readings: Sequence[bytes]) -> Iterator[Readings]:
        return (Readings.parse(batch, self.method.recipe.dimensions) for batch in batches(readings, _BATCH))
