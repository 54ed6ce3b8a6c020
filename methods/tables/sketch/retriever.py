"""The retriever of `sketch`, and of any method that adds to its readings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.sequences import batches, sample
from twinbench.core.table import Table
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.sketches.search import SketchIndex
from twinbench.methods.indexes.text import TextIndex
from twinbench.methods.indexes.two_parts import joined, parts_of
from twinbench.methods.indexes.updates import added, inside
from twinbench.methods.tables.sketch.reading import SketchReadings
from twinbench.methods.tables.sketch.text_reading import parse_terms, read_terms
from twinbench.methods.tables.sketch.text_search import TextScorer
from twinbench.methods.tables.sketch.weighting import Statistics
from twinbench.tasks.search.contract import Hits, Previous, Retriever
from twinbench.tasks.search.table_retriever import TableRetriever

_STATISTICS, _TERMS = "statistics", "text"
_TABLES_FOR_STATISTICS = 50_000
# An update keeps the lake's statistics until this share of its tables has come or gone since they were made.
_MOST_CHANGED = 0.01
_FEWEST_FOR_UPDATE = 1000  # a smaller lake is indexed anew in a moment
_BATCH = 256


class SketchRetriever(TableRetriever[Any]):
    """Search with a table method that has `Sketch`'s means of reading tables and texts."""

    # There is nothing to learn beforehand: the lake's statistics are part of its index.
    fit = Retriever.fit

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The table method's reading, and the terms by which a text finds the table."""
        return list(map(joined, self.method.read(tables), read_terms(tables)))

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Write the index of sketches and that of terms. After a small change, only new tables are read."""
        sketch_readings, term_readings = parts_of(readings)
        self._write_sketches(sketch_readings, folder, previous)
        counts = map(parse_terms, batches(added(term_readings, previous), _BATCH))
        TextIndex.write(folder / _TERMS, counts, inside(previous, _TERMS))

    def open_index(self, folder: Path) -> None:
        """Map the files."""
        self._statistics, self._sketches = _stored_statistics(folder), SketchIndex(folder)
        self._terms = TextIndex(folder / _TERMS)

    def search(self, queries: Sequence[Table], k: int, exact: bool = False) -> list[Hits]:
        """Scores go from 0 to 1, and a copy gets 1. `exact` scores every table, however large the lake."""
        hits = []
        recipe, expand = self.method.recipe, self.method.config.expand
        for tables in batches(queries, _BATCH):
            sketches = self._statistics.sketches(
                SketchReadings.parse(self.method.read(tables), recipe.dimensions), recipe
            )
            hits += [
                self._sketches.search(sketches[row : row + 1], k, exact, expand) for row in range(len(tables))
            ]
        return hits

    def neighbours(self, readings: Sequence[bytes], positions: Ints, k: int) -> list[Hits]:
        """The tables' neighbours as the index holds them, for a method that re-ranks its hits."""
        graph, hits = self._sketches.graph, []
        for position in positions.tolist():
            is_other = graph.neighbours[position] != position
            hits.append(
                Hits.best(graph.similarities[position, is_other], k, graph.neighbours[position, is_other])
            )
        return hits

    def search_text(self, texts: Sequence[str], k: int) -> list[Hits]:
        """Scores are above 0, have no upper limit, and compare only within one text's hits."""
        method = self.method
        search = TextScorer(
            self._terms, self._sketches.store, self._statistics, method.recipe, method.text_weights
        )
        return [search.search(query, k) for query in method.read_texts(texts)]

    def _write_sketches(self, readings: Sequence[bytes], folder: Path, previous: Previous | None) -> None:
        recipe = self.method.recipe
        changed = _changed_tables(previous) if previous else len(readings)
        if previous and len(readings) >= _FEWEST_FOR_UPDATE and changed <= _MOST_CHANGED * len(readings):
            statistics = _stored_statistics(previous.folder)
        else:
            previous, changed = None, 0
            corpus = self._parsed(sample(readings, _TABLES_FOR_STATISTICS))
            statistics = Statistics.of(corpus, recipe.dimensions)
        sketches = (statistics.sketches(batch, recipe) for batch in self._parsed(added(readings, previous)))
        index = SketchIndex.write(folder, sketches, previous)
        if previous:
            statistics = statistics.only_of(index.store.inverted.terms)
        counts = {"tables": np.array([len(readings)]), "changed": np.array([changed])}
        ArrayStore(folder / _STATISTICS).append(**vars(statistics), **counts)

    def _parsed(self, readings: Sequence[bytes]) -> Iterator[SketchReadings]:
        return (
            SketchReadings.parse(batch, self.method.recipe.dimensions) for batch in batches(readings, _BATCH)
        )


def _stored_statistics(folder: Path) -> Statistics:
    arrays = ArrayStore(folder / _STATISTICS)
    return Statistics(**{field.name: arrays[field.name] for field in fields(Statistics)})


def _changed_tables(previous: Previous) -> int:
    """How many tables will have come or gone since the statistics were made."""
    arrays = ArrayStore(previous.folder / _STATISTICS)
    kept = np.count_nonzero(previous.positions >= 0)
    return int(arrays["changed"][0] + (arrays["tables"][0] - kept) + (len(previous.positions) - kept))
