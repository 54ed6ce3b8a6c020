"""An index's SQLite file: which files hold which tables, their vectors, and which snapshot is current."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.errors import UserError
from twinbench.core.record import Record
from twinbench.core.table import Table

FORMAT_VERSION = 1
CATALOGUE_FILE = "catalogue.sqlite"

# An update fills `contents`, `files` and `found` as it goes, so that an interrupted one resumes. Searches
# read `names` and `snapshot`, which change together, in its last transaction.
_SCHEMA = f"""
BEGIN;
CREATE TABLE contents (key INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT, digest TEXT,
                       content BLOB, vector BLOB, UNIQUE (model, digest));
CREATE TABLE files (model TEXT, path BLOB, stamp TEXT, PRIMARY KEY (model, path));
CREATE TABLE found (model TEXT, path BLOB, name BLOB, key INTEGER);
CREATE INDEX found_by_file ON found (model, path);
CREATE TABLE names (key INTEGER, name BLOB);
CREATE INDEX names_by_key ON names (key);
CREATE TABLE snapshot (record TEXT);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Snapshot(Record):
    source: str  # the indexed folder, as a URI
    model: str  # the name of the model's folder in the index, or "untrained"
    vectors: str  # the name of the vectors' folder


@contextmanager
def index_errors(index: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise UserError(
            f"The index in {index} can't be used ({error}). If it is damaged, index into a new folder."
        ) from error


class Catalogue:
    """Paths and names are stored as bytes: a file's name needn't be valid text."""

    def __init__(self, index: Path) -> None:
        self.connection = sqlite3.connect(index / CATALOGUE_FILE, timeout=60, check_same_thread=False)
        [version] = self.connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise UserError(f"The index in {index} is from a newer twinbench. Upgrade to use it.")
        if version == 0:
            self.connection.executescript(_SCHEMA)

    def snapshot(self) -> Snapshot | None:
        row = self.connection.execute("SELECT record FROM snapshot").fetchone()
        return Snapshot.model_validate_json(row[0]) if row else None

    def names(self, key: int) -> list[str]:
        return [
            _text(name) for (name,) in self.connection.execute("SELECT name FROM names WHERE key = ?", (key,))
        ]

    def table(self, key: int) -> Table:
        [content] = self.connection.execute("SELECT content FROM contents WHERE key = ?", (key,)).fetchone()
        caption, rows = json.loads(zlib.decompress(content))
        return Table.of(rows, caption)

    def stamps(self, model: str) -> dict[str, str]:
        rows = self.connection.execute("SELECT path, stamp FROM files WHERE model = ?", (model,))
        return {_text(path): stamp for path, stamp in rows}

    def key(self, model: str, digest: str) -> int | None:
        row = self.connection.execute(
            "SELECT key FROM contents WHERE model = ? AND digest = ?", (model, digest)
        ).fetchone()
        return row[0] if row else None

    def add_content(self, model: str, digest: str, table: Table, vector: Floats) -> None:
        content = zlib.compress(json.dumps([table.caption, table.rows]).encode())
        values = (model, digest, content, vector.astype("<f4").tobytes())
        self.connection.execute("INSERT INTO contents VALUES (NULL, ?, ?, ?, ?)", values)

    def set_file(self, model: str, path: str, stamp: str, digests: dict[str, str]) -> None:
        self.forget_file(model, path)
        self.connection.execute("INSERT INTO files VALUES (?, ?, ?)", (model, _bytes(path), stamp))
        rows = [
            (model, _bytes(path), _bytes(name), self.key(model, digest)) for name, digest in digests.items()
        ]
        self.connection.executemany("INSERT INTO found VALUES (?, ?, ?, ?)", rows)

    def forget_file(self, model: str, path: str) -> None:
        for table in ("files", "found"):
            self.connection.execute(
                f"DELETE FROM {table} WHERE model = ? AND path = ?", (model, _bytes(path))
            )

    def found_keys(self, model: str) -> Ints:
        """One for each table found, so equal tables repeat theirs."""
        rows = self.connection.execute("SELECT key FROM found WHERE model = ?", (model,))
        return np.fromiter((key for (key,) in rows), dtype=np.int64)

    def vector_chunks(self, model: str) -> Iterator[Floats]:
        """By rising key."""
        query = (
            "SELECT vector FROM contents WHERE key IN (SELECT key FROM found WHERE model = ?) ORDER BY key"
        )
        cursor = self.connection.execute(query, (model,))
        while rows := cursor.fetchmany(4096):
            yield np.stack([np.frombuffer(vector, dtype="<f4") for (vector,) in rows])

    def publish(self, snapshot: Snapshot) -> None:
        with self.connection as connection:
            for table in ("files", "found"):
                connection.execute(f"DELETE FROM {table} WHERE model != ?", (snapshot.model,))
            connection.execute("DELETE FROM contents WHERE key NOT IN (SELECT key FROM found)")
            connection.execute("DELETE FROM names")
            connection.execute("INSERT INTO names SELECT key, name FROM found")
            connection.execute("DELETE FROM snapshot")
            connection.execute("INSERT INTO snapshot VALUES (?)", (snapshot.model_dump_json(),))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _text(stored: bytes) -> str:
    return stored.decode(errors="surrogateescape")
