"""The adapter for a table method that embeds each table alone."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.errors import UserError
from twinbench.core.sequences import Lazy, batches
from twinbench.core.table import Table
from twinbench.methods.indexes.updates import inside
from twinbench.methods.indexes.vectors import NearestVectors, write_vectors
from twinbench.tasks.search.contract import Hits, Previous
from twinbench.tasks.search.table_retriever import TableRetriever
from twinbench.tasks.tables.contract import TableEmbedder

_PASSAGES = "passages"


class DenseRetriever(TableRetriever[TableEmbedder]):
    """The nearest vectors, with the scores that the method gives those pairs."""

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """Each table's vector, as float32."""
        return [vector.tobytes() for vector in self._embed(tables)]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Store the vectors, and for a large lake their graph."""
        chunks = (
            np.frombuffer(b"".join(batch), "<f4").reshape(len(batch), -1) for batch in batches(readings, 4096)
        )
        write_vectors(folder, chunks, self.method.metric, previous)

    def open_index(self, folder: Path) -> None:
        """Map the vectors."""
        self.nearest = NearestVectors(folder)

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Find the tables whose vectors are nearest to each query's."""
        return self._nearest_to(self._embed(queries), self.nearest, k)

    def neighbours(self, readings: Sequence[bytes], positions: Ints, k: int) -> list[Hits]:
        """Search by the tables' stored vectors."""
        return self._nearest_to(self.nearest.vectors[positions], self.nearest, k)

    def _nearest_to(self, queries: Floats, nearest: NearestVectors, k: int) -> list[Hits]:
        hits = []
        for vector in queries:
            positions = nearest.positions(vector, k)
            hits.append(Hits.best(self.method.compare(vector, nearest.vectors[positions]), k, positions))
        return hits

    def _embed(self, items: Sequence[Table] | Sequence[str], call: str = "embed") -> Floats:
        """Call the method's function that `call` names. Raise UserError if it breaks the contract."""
        if not items:
            return np.zeros((0, 0), "<f4")
        vectors = np.asarray(getattr(self.method, call)(list(items)), dtype="<f4")
        if vectors.ndim != 2 or len(vectors) != len(items) or not np.isfinite(vectors).all():
            kind = "text" if isinstance(items[0], str) else "table"
            raise UserError(
                f"{type(self.method).__name__}.{call}() must return one row of finite numbers a {kind}. "
                f"For {len(items)} {kind}s it gave shape {vectors.shape}, "
                f"{np.sum(~np.isfinite(vectors))} not finite."
            )
        return vectors


class DenseTextRetriever(DenseRetriever):
    """The adapter for an embedder that has `embed_texts`, and so takes texts as queries too."""

    def search_text(self, texts: Sequence[str], k: int) -> list[Hits]:
        """The tables whose vectors are nearest to each text's."""
        return self._nearest_to(self._embed(texts, "embed_texts"), self.nearest, k)


class PassageRetriever(DenseRetriever):
    """The adapter for an encoder that embeds a table with one prompt for text queries, and another otherwise.

    A table's reading is both vectors, and each kind has an index of its own.
    """

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """The table's own vector, then its vector as a passage."""
        both = np.hstack([self._embed(tables), self._embed(tables, "embed_passages")])
        return [row.tobytes() for row in both]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Write the index of the tables' own vectors, and in a subfolder that of the passages."""
        middle, positions = len(readings[0]) // 2, range(len(readings))
        super().write_index(Lazy(lambda position: readings[position][:middle], positions), folder, previous)
        (folder / _PASSAGES).mkdir()
        super().write_index(
            Lazy(lambda position: readings[position][middle:], positions),
            folder / _PASSAGES,
            inside(previous, _PASSAGES),
        )

    def open_index(self, folder: Path) -> None:
        """Map both indexes."""
        super().open_index(folder)
        self._passages = NearestVectors(folder / _PASSAGES)

    def search_text(self, texts: Sequence[str], k: int) -> list[Hits]:
        """The tables whose vectors as passages are nearest to each text's."""
        return self._nearest_to(self._embed(texts, "embed_texts"), self._passages, k)
