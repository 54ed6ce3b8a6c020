"""An index of format 1: searched as it is, and carried over by the first update."""

from __future__ import annotations

import json
import re
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.search.dense import DenseRetriever
from twinbench.serving.index.catalogue import Catalogue, Packed, as_text, stored_blobs
from twinbench.serving.index.recipe import Recipe
from twinbench.serving.index.snapshot import Snapshot, SnapshotRecord
from twinbench.serving.models import prepared_model
from twinbench.serving.stored_model import Model, read_model_record
from twinbench.tasks.search.contract import Hits, Retriever
from twinbench.tasks.search.lake import Lazy, batches, sample
from twinbench.tasks.tables.contract import TableEmbedder, TableMethod, checked_scores

_UNTRAINED, _CANDIDATES = "untrained", 50
# The vectors of format 1 mean nothing for other scripts than the Latin one.
_OTHER_SCRIPT = re.compile(r"[^\W\0-\u024f]")


class Version1(Snapshot):
    """It has a vector for each table: the method's own, or else that of `minilm` to find candidates."""

    def __init__(self, index: Path, connection: sqlite3.Connection, record: str) -> None:
        fields = json.loads(record)
        recipe = Recipe(method="minilm", first_stage="minilm", candidates=_CANDIDATES, max_rows=None)
        if fields["model"] != _UNTRAINED:
            try:
                method = read_model_record(index / Path(fields["model"]).name).method
            except UserError:
                method = "its model"  # which is found damaged on loading
            recipe = recipe.model_copy(update={"method": method, "model": fields["model"], "trained": True})
        rows = connection.execute("SELECT DISTINCT key FROM names ORDER BY key")
        self._keys = np.fromiter((key for (key,) in rows), np.int64)
        super().__init__(
            index,
            connection,
            SnapshotRecord(
                source=fields["source"], recipe=recipe, vectors=fields["vectors"], size=len(self._keys)
            ),
        )

    def names(self, position: int) -> list[str]:
        """In sorted order."""
        rows = self.connection.execute("SELECT name FROM names WHERE key = ?", (int(self._keys[position]),))
        return sorted(as_text(name) for (name,) in rows)

    def all_names(self) -> Iterator[tuple[int, str]]:
        """Each with its position."""
        rows = self.connection.execute("SELECT key, name FROM names")
        return ((int(self._keys.searchsorted(key)), as_text(name)) for key, name in rows)

    def table(self, position: int) -> Table:
        """Whole."""
        return self.unpack(self.stored()[position])

    def stored(self) -> Lazy[bytes]:
        """All tables, for `unpack`."""
        return stored_blobs(self.connection, "SELECT content FROM contents WHERE key = ?", self._keys)

    def keys(self) -> Ints:
        """The catalogue's key for each position."""
        return self._keys

    @staticmethod
    def unpack(stored: bytes) -> Table:
        """From compressed JSON."""
        try:
            caption, rows = json.loads(zlib.decompress(stored))
        except (ValueError, zlib.error) as error:
            raise UserError("A table in the index is damaged. `twinbench index` reads it again.") from error
        return Table.of(rows, caption)

    def probes(self) -> tuple[list[Table], list[bytes]]:
        """A few tables, and their vectors."""
        return list(sample(self.lake(), 8)), list(sample(self._vectors(), 8))

    def is_intact(self) -> bool:
        """The files have no checksums, but the catalogue holds every vector too."""
        try:
            vectors = np.load(self.folder / "vectors.npy", mmap_mode="r")
            offsets = np.load(self.folder / "offsets.npy")
        except (OSError, ValueError, EOFError):
            return False
        return (
            len(vectors) == len(offsets) == len(self._keys)
            and all(
                row.tobytes() == each for row, each in zip(np.asarray(vectors), self._vectors(), strict=True)
            )
            and (not offsets.any() or np.allclose(offsets, np.einsum("ij,ij->i", vectors, vectors) / 2, 1e-3))
        )

    def carry_over(self, catalogue: Catalogue, retriever: Retriever, reader: str) -> None:
        """Copy the vectors that `retriever` can use, so that only what has changed is embedded again."""
        from twinbench.methods.search.reranking import Reranker, joined

        if not isinstance(retriever, DenseRetriever | Reranker):
            return
        stored, vectors = self.stored(), self._vectors()
        for positions in batches(range(len(stored)), 1000):
            keys, readings = [], []
            for position in positions:
                try:
                    table = self.unpack(stored[position])
                except UserError:
                    continue
                if not any(_OTHER_SCRIPT.search("".join(row)) for row in ((table.caption,), *table.rows)):
                    keys.append(catalogue.add_table(Packed.of(table)))
                    readings.append(
                        joined(vectors[position], table) if retriever.reranks else vectors[position]
                    )
            catalogue.add_readings(reader, keys, readings)

    def list_files(self, catalogue: Catalogue) -> None:
        """Note its files as read, but in need of being read again."""
        with catalogue.connection as connection:
            connection.execute("INSERT OR IGNORE INTO stamps SELECT path, '' FROM files")

    def _vectors(self) -> Lazy[bytes]:
        return stored_blobs(self.connection, "SELECT vector FROM contents WHERE key = ?", self._keys)

    def _retriever(self, model: Model[Any]) -> Retriever:
        if isinstance(model.method, TableEmbedder):
            return DenseRetriever.around(model.method)
        retriever = _Reranked.around(prepared_model("minilm", {}, model.method.context.device).method)
        retriever.scorer, retriever.snapshot = model.method, self
        return retriever

    def _open_files(self, retriever: Retriever) -> None:
        """The files are today's, but for a list of the position that each key of the graph stands for."""
        with tempfile.TemporaryDirectory(prefix="twinbench-") as scratch:
            for file in self.folder.iterdir():
                Path(scratch, file.name).symlink_to(file.resolve())
            [last] = self.connection.execute(
                "SELECT seq FROM sqlite_sequence WHERE name = 'contents'"
            ).fetchone()
            positions = np.full(last + 1, -1)
            positions[self._keys] = np.arange(len(self._keys))
            np.save(Path(scratch, "graph-positions.npy"), positions)
            try:
                retriever.open_index(Path(scratch))
            except (OSError, ValueError, RuntimeError) as error:
                raise self.damaged() from error


class _Reranked(DenseRetriever):
    scorer: TableMethod
    snapshot: Snapshot

    def search(self, queries: Sequence[Table], k: int, exact: bool = False) -> list[Hits]:
        hits = []
        for query, (found, _) in zip(
            queries, super().search(queries, max(k, _CANDIDATES), exact), strict=True
        ):
            positions = np.array(sorted(found, key=self.snapshot.names))  # ties go by name
            scores = checked_scores(self.scorer, [(query, self.snapshot.table(each)) for each in positions])
            best = np.argsort(-scores, kind="stable")[:k]
            hits.append(Hits(positions[best], scores[best]))
        return hits
