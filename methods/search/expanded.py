"""Expansion by neighbours, as a step after any retriever."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Config, Method, State
from twinbench.core.errors import UserError
from twinbench.core.options import build_config, config_class, parse_assignments, require_known
from twinbench.core.registry import methods
from twinbench.core.sequences import batches
from twinbench.core.table import Table
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.neighbours import UNSCORED, NeighbourGraph, neighbour_list
from twinbench.methods.indexes.two_parts import joined, parts_of
from twinbench.methods.indexes.updates import inside
from twinbench.methods.search.adapters import retriever_for
from twinbench.tasks.search.contract import Hits, Previous, Retriever, StoredRetriever
from twinbench.tasks.search.ranking import ASKED, checked_search
from twinbench.tasks.tables.contract import TableMethod

_BASE = "base"


class ExpandedConfig(Config):
    """The options of `expanded`."""

    retriever: str = Field("bm25", description="The table or search method whose hits are expanded")
    options: tuple[str, ...] = Field((), description="That method's own options, each as KEY=VALUE")


class Expanded(StoredRetriever):
    """Any retriever, followed by the expansion by neighbours that `sketch` and `hybrid` have built in.

    Each table of the lake is searched for once, to find its neighbours. A hit's score then rises if its
    neighbours are near the query or the query's neighbours, and falls if it is near to very many tables.
    """

    config: ExpandedConfig
    rival_options = ("retriever", "options")
    reranks = True

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str | Path] | None:
        """The retriever's version, and its own inputs."""
        base, options = _base_of(config)
        return {"version": str(base.version), **(base.inputs(options) or {})}

    def prepare(self) -> None:
        """Prepare the retriever."""
        base, options = _base_of(self.config)
        self._method = base.create(options, self.context)

    def fit(self, lake: Sequence[Table]) -> None:
        """As the retriever does."""
        self._base().fit(lake)

    def require_readable(self, tables: Sequence[Table]) -> None:
        """As the retriever does."""
        self._base().require_readable(tables)

    def state(self) -> State:
        """The retriever's."""
        return self._method.state()

    def restore(self, state: State) -> None:
        """Restore the retriever."""
        base, options = _base_of(self.config)
        self._method = base(options, self.context)
        self._method.restore(state)

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The retriever's reading, and the packed table."""
        return list(map(joined, self._base().read(tables), (table.pack() for table in tables)))

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """The retriever's index, each table's hits in it, and the graph of the best of those."""
        base_readings, packed = parts_of(readings)
        (folder / _BASE).mkdir()
        base, arrays = copy.copy(self._base()), ArrayStore(folder)
        base.write_index(base_readings, folder / _BASE, inside(previous, _BASE))
        base.open_index(folder / _BASE)
        rows: list[tuple[Ints, Floats]] = []
        for batch in batches(packed):
            answers = checked_search(base, list(map(Table.unpack, batch)), ASKED, len(packed))
            # A table that has too few hits lists itself for the rest, with a similarity of 0.
            own_positions = np.arange(len(rows), len(rows) + len(batch), dtype=np.int32)
            positions = np.repeat(own_positions[:, None], ASKED, axis=1)
            similarities = np.zeros(positions.shape, np.float16)
            for row, (found, scores) in enumerate(answers):
                positions[row, : len(found)], similarities[row, : len(found)] = found, _similarities(scores)
                rows.append(neighbour_list(len(rows), found, _similarities(scores)))
            arrays.append(hit_positions=positions, hit_similarities=similarities)
        NeighbourGraph.write(folder, *map(np.array, zip(*rows, strict=True)))

    def open_index(self, folder: Path) -> None:
        """Open the retriever's index, and map the rest."""
        self._opened, self._graph = copy.copy(self._base()), NeighbourGraph(folder)
        self._opened.open_index(folder / _BASE)
        arrays = ArrayStore(folder)
        self._hit_positions, self._hit_similarities = arrays["hit_positions"], arrays["hit_similarities"]

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Scores from 0 to 1, among the retriever's hits and those of the query's neighbours."""
        self._opened.context = self.context
        asked = max(k, 2 * ASKED)
        answers = checked_search(self._opened, queries, asked, len(self._hit_positions))
        return [self._expanded(found, _similarities(scores), asked, k) for found, scores in answers]

    def _expanded(self, found: Ints, similarities: Floats, asked: int, k: int) -> Hits:
        to_query = self._to_every_table(found, similarities, is_cut=len(found) == asked)
        to_context, positions = np.zeros(len(to_query)), found
        for neighbour, weight in zip(*self._graph.query_links(found, similarities), strict=True):
            hits, nearness = self._hit_positions[neighbour], self._hit_similarities[neighbour]
            to_context += weight * self._to_every_table(
                hits[nearness > 0], nearness[nearness > 0], nearness[-1] > 0
            )
            positions = np.union1d(positions, hits)
        of_neighbours = (to_query + to_context)[self._graph.neighbours[positions]]
        scores = self._graph.scores(positions, to_query[positions], to_context[positions], of_neighbours)
        return Hits.best(scores, k, positions)

    def _to_every_table(self, found: Ints, similarities: Floats, is_cut: bool) -> Floats:
        """Beyond hits that were cut short, a table is taken to be a little less near than the last."""
        every = np.full(len(self._hit_positions), UNSCORED * float(similarities[-1]) if is_cut else 0.0)
        every[found] = similarities
        return every

    def _base(self) -> Retriever:
        self._method.context = self.context
        if isinstance(self._method, TableMethod):
            return retriever_for(self._method)
        assert isinstance(self._method, Retriever)
        return self._method


def _base_of(config: ExpandedConfig) -> tuple[type[Method], Config]:
    base = methods().load(config.retriever)
    if not issubclass(base, TableMethod | Retriever) or issubclass(base, Expanded):
        raise UserError(f"{config.retriever} can't be expanded. Name a table or search method, such as bm25.")
    options, known = parse_assignments(config.options, "options"), config_class(base)
    require_known(options, known.model_fields, config.retriever)
    return base, build_config(known, options)


def _similarities(scores: Floats) -> Floats:
    """One query's scores, from 0 to 1. Those that are in that range already stay as they are."""
    lowest, highest = scores.min(initial=0), scores.max(initial=1)
    return np.asarray((scores - lowest) / (highest - lowest))
