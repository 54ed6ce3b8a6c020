"""Queries against an index."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from twinbench.core.errors import UserError
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.serving.index.catalogue import CATALOGUE_FILE, Catalogue, Snapshot, index_errors
from twinbench.serving.index.nearest import NearestVectors
from twinbench.serving.models import load_model, untrained_model
from twinbench.serving.stored_model import Model
from twinbench.serving.table_model import as_table
from twinbench.tasks.tables.contract import TableEmbedder

if TYPE_CHECKING:
    import pandas as pd

UNTRAINED = "untrained"
RERANKED = 50


@dataclass(frozen=True)
class Hit:
    table: str
    score: float


def model_in(index: Path, name: str, method: MethodReference | None, device: str) -> Model:
    return (
        untrained_model(device) if name == UNTRAINED else load_model(index / Path(name).name, method, device)
    )


def embedder_for(model: Model) -> TableEmbedder:
    """The model itself, or `minilm` to find the candidates for one that only scores pairs."""
    method = model.method
    return (
        method if isinstance(method, TableEmbedder) else embedder_for(untrained_model(method.context.device))
    )


class TableIndex:
    """Open it once and search it often. It follows updates, and each answer comes from one snapshot."""

    def __init__(self, index: str | Path, method: MethodReference | None = None, device: str = "cpu") -> None:
        self._folder, self._method, self._device = Path(index), method, device
        if not (self._folder / CATALOGUE_FILE).is_file():
            raise UserError(
                f"{index} holds no index. Make one with `twinbench index FOLDER --index {index}`."
            )
        self._snapshot: Snapshot | None = None
        with index_errors(self._folder):
            self._catalogue = Catalogue(self._folder)
            self._follow_updates()

    def search(self, query: Table | pd.DataFrame, k: int = 10) -> list[Hit]:
        """The k nearest tables, the nearest first."""
        if k < 1:
            raise UserError("Ask for at least one table.")
        table = as_table(query)
        with index_errors(self._folder), self._catalogue.connection as connection:
            connection.execute("BEGIN")
            self._follow_updates()
            vector = np.asarray(self._embedder.embed([table]), dtype=np.float32)
            reranks = self._embedder is not self._model.method
            rows = self._nearest.rows(vector[0], max(k, RERANKED) if reranks else k)
            keys = self._nearest.keys[rows].tolist()
            if reranks:
                scores = self._model.method.score([(table, self._catalogue.table(key)) for key in keys])
            else:
                scores = self._embedder.compare(vector, self._nearest.vectors[rows])
            hits = [
                Hit(name, float(score))
                for key, score in zip(keys, scores, strict=True)
                for name in self._catalogue.names(key)
            ]
        return sorted(hits, key=lambda hit: (-hit.score, hit.table))[:k]

    def _follow_updates(self) -> None:
        current = self._catalogue.snapshot()
        if current is None:
            raise UserError(f"The index in {self._folder} was never finished. Run `twinbench index` again.")
        if current == self._snapshot:
            return
        if self._snapshot is None or current.model != self._snapshot.model:
            self._model = model_in(self._folder, current.model, self._method, self._device)
            self._embedder = embedder_for(self._model)
        try:
            self._nearest = NearestVectors(self._folder / Path(current.vectors).name)
        except (OSError, ValueError, RuntimeError, EOFError) as error:
            raise UserError(
                f"The vectors in {self._folder} are damaged. `twinbench index` writes them again."
            ) from error
        self._snapshot = current
