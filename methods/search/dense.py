"""The adapter for a table method that embeds each table alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.indexes.vectors import NearestVectors, write_vectors
from twinbench.tasks.search.contract import Hits, Previous
from twinbench.tasks.search.lake import batches
from twinbench.tasks.search.table_retriever import TableRetriever
from twinbench.tasks.tables.contract import TableEmbedder


class DenseRetriever(TableRetriever[TableEmbedder]):
    """The nearest vectors, with the scores that the method gives those pairs."""

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """Each table's vector, as float32."""
        return [vector.tobytes() for vector in self._embed(tables)]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """The vectors, and for a large lake their graph."""
        chunks = (
            np.frombuffer(b"".join(batch), "<f4").reshape(len(batch), -1) for batch in batches(readings, 4096)
        )
        write_vectors(folder, chunks, self.method.metric, previous)

    def open_index(self, folder: Path) -> None:
        """Map the vectors."""
        self.nearest = NearestVectors(folder)

    def search(self, queries: Sequence[Table], k: int, exact: bool = False) -> list[Hits]:
        """`exact` reads every vector, however large the lake."""
        find = self.nearest.exact_positions if exact else self.nearest.positions
        hits = []
        for vector in self._embed(queries):
            positions = find(vector, k)
            hits.append(Hits.best(self.method.compare(vector, self.nearest.vectors[positions]), k, positions))
        return hits

    def _embed(self, tables: Sequence[Table]) -> Floats:
        if not tables:
            return np.zeros((0, 0), "<f4")
        vectors = np.asarray(self.method.embed(list(tables)), dtype="<f4")
        if vectors.ndim != 2 or len(vectors) != len(tables) or not np.isfinite(vectors).all():
            raise UserError(
                f"{type(self.method).__name__}.embed() must return one row of finite numbers a table. "
                f"For {len(tables)} tables it gave shape {vectors.shape}, "
                f"{np.sum(~np.isfinite(vectors))} not finite."
            )
        return vectors
