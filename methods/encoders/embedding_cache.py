"""Vectors by key, in an SQLite file that parallel processes share."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.errors import UserError

_WAIT_SECONDS = 120


class EmbeddingCache:
    """Stored vectors. A key must stand for all that its vector depends on. The file is made at first use."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, keys: Sequence[str]) -> dict[str, Floats]:
        """The vectors of those keys that are stored."""
        with self._transaction() as database:
            rows = (
                database.execute("SELECT * FROM vectors WHERE key = ?", (key,)).fetchone() for key in keys
            )
            return {key: np.frombuffer(vector, "<f4") for key, vector in filter(None, rows)}

    def write(self, vectors: Mapping[str, Floats]) -> None:
        """Store all of the vectors or none. A key that is already there keeps its vector."""
        rows = [(key, vector.astype("<f4").tobytes()) for key, vector in vectors.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, _WAIT_SECONDS)) as database, database:
                database.execute("BEGIN IMMEDIATE")
                database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
                yield database
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"Cannot use the cache {self.path}: {error}. Delete it, or point TWINBENCH_CACHE elsewhere."
            ) from error
