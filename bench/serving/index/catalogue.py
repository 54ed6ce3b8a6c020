"""An index's SQLite file: its tables, what the method read in them, and which snapshot searches see."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128_digest, xxh32_intdigest

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.tasks.search.lake import Lazy

FORMAT_VERSION = 2
CATALOGUE_FILE = "catalogue.sqlite"
# So long is a table kept after its file has gone, in case that was only a share that wasn't mounted.
KEPT_SECONDS = 30 * 24 * 3600

# An update fills the first six tables as it goes, so that an interrupted one resumes. Searches read the last
# three, which change together in its last transaction. Paths and names are bytes: they needn't be valid text.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS tables (key INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE, packed BLOB);
CREATE TABLE IF NOT EXISTS readings (reader TEXT, key INTEGER, checksum INTEGER, reading BLOB,
                                     UNIQUE (reader, key));
CREATE TABLE IF NOT EXISTS stamps (path BLOB PRIMARY KEY, stamp TEXT);
CREATE TABLE IF NOT EXISTS members (path BLOB, name BLOB, key INTEGER);
CREATE INDEX IF NOT EXISTS members_by_file ON members (path);
CREATE TABLE IF NOT EXISTS unused (key INTEGER PRIMARY KEY, since REAL);
CREATE TABLE IF NOT EXISTS folders (name TEXT PRIMARY KEY, purpose TEXT);
CREATE TABLE IF NOT EXISTS entries (position INTEGER, name BLOB, key INTEGER,
                                    PRIMARY KEY (position, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS probes (key INTEGER, reading BLOB);
CREATE TABLE IF NOT EXISTS snapshot (record TEXT);
"""


class Packed(NamedTuple):
    """A table as it is stored. Equal tables have equal digests."""

    digest: bytes
    content: bytes

    @classmethod
    def of(cls, table: Table) -> Packed:
        """Without the name of its sheet, which isn't content."""
        if table.sheet:
            table = replace(table, sheet="")
        content = table.pack()
        return cls(xxh3_128_digest(content), content)


@contextmanager
def index_errors(index: Path) -> Iterator[None]:
    """Turn SQLite's errors into a cause and a cure."""
    try:
        yield
    except sqlite3.Error as error:
        cures = {
            sqlite3.SQLITE_FULL: "Finished work is kept: free some space, and run this again.",
            sqlite3.SQLITE_IOERR: "Check that its disk is there and has space, and run this again.",
            sqlite3.SQLITE_BUSY: "Another command is writing it: run this again when that has finished.",
            sqlite3.SQLITE_READONLY: "Run `twinbench index` as a user who may write there.",
        }
        cure = cures.get(
            getattr(error, "sqlite_errorcode", 0) % 256, "If it is damaged, index into a new folder."
        )
        raise UserError(f"The index in {index} can't be used ({error}). {cure}") from error


def connect(index: Path) -> sqlite3.Connection:
    """To the catalogue of an index of this format or an older one. Nothing is written."""
    connection = sqlite3.connect(index / CATALOGUE_FILE, timeout=60, check_same_thread=False)
    if format_version(connection) > FORMAT_VERSION:
        raise UserError(f"The index in {index} is from a newer twinbench. Upgrade to use it.")
    if not format_version(connection) and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise UserError(f"{index / CATALOGUE_FILE} isn't twinbench's. Name a new folder for --index.")
    return connection


def format_version(connection: sqlite3.Connection) -> int:
    """0 for a file that is still empty."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


class Catalogue:
    """The working state of an update. Each method that writes does so in one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        # An older index keeps its version, and its own tables beside these, until an update has finished.
        version = format_version(connection) or FORMAT_VERSION
        connection.executescript(
            "PRAGMA cache_size = -200000; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST;"
            f"BEGIN; {_SCHEMA} PRAGMA user_version = {version}; COMMIT;"
        )
        connection.create_function("digest_of", 1, lambda blob: xxh3_128_digest(blob or b""))
        connection.create_function("checksum_of", 1, lambda blob: xxh32_intdigest(blob or b""))

    def drop_damaged(self) -> None:
        """Forget what no longer matches its checksum, so that it is made again."""
        with self.connection as connection:
            connection.execute("DELETE FROM readings WHERE checksum IS NOT checksum_of(reading)")
            if not connection.execute("DELETE FROM tables WHERE digest IS NOT digest_of(packed)").rowcount:
                return
            lost = "key NOT IN (SELECT key FROM tables)"
            connection.execute(
                f"UPDATE stamps SET stamp = '' WHERE path IN (SELECT path FROM members WHERE {lost})"
            )
            connection.execute(f"DELETE FROM readings WHERE {lost}")

    def stamps(self) -> dict[str, str]:
        """By path: what each file looked like when it was read."""
        return {as_text(path): stamp for path, stamp in self.connection.execute("SELECT * FROM stamps")}

    def add_table(self, table: Packed) -> int:
        """Its key, whether or not it was there. The caller commits."""
        cursor = self.connection.execute("INSERT OR IGNORE INTO tables VALUES (NULL, ?, ?)", table)
        if cursor.rowcount and cursor.lastrowid:
            return cursor.lastrowid
        return int(cursor.execute("SELECT key FROM tables WHERE digest = ?", (table.digest,)).fetchone()[0])

    def set_files(self, files: Iterable[tuple[str, str, dict[str, Packed]]]) -> None:
        """Each by its path, with its stamp and its tables by name."""
        with self.connection as connection:
            for name, stamp, tables in files:
                path = as_bytes(name)
                members = [(path, as_bytes(name), self.add_table(table)) for name, table in tables.items()]
                connection.execute("DELETE FROM members WHERE path = ?", (path,))
                connection.executemany("INSERT INTO members VALUES (?, ?, ?)", members)
                connection.execute("REPLACE INTO stamps VALUES (?, ?)", (path, stamp))

    def forget_files(self, paths: Iterable[str]) -> None:
        """Their tables and readings stay for a while."""
        rows = [(as_bytes(path),) for path in paths]
        with self.connection as connection:
            connection.executemany("DELETE FROM members WHERE path = ?", rows)
            connection.executemany("DELETE FROM stamps WHERE path = ?", rows)

    def lake_keys(self) -> Ints:
        """The distinct tables of the files, by digest: an order that content alone decides."""
        return np.asarray(
            _integers(
                self.connection,
                "SELECT key FROM tables WHERE +key IN (SELECT key FROM members) ORDER BY digest",
            )
        )

    def packed(self, keys: Ints) -> Lazy[bytes]:
        """The tables of these keys, as they are stored."""
        return stored_blobs(self.connection, "SELECT packed FROM tables WHERE key = ?", keys)

    def read_keys(self, reader: str) -> Ints:
        """Of the tables that have a reading, in rising order."""
        return _integers(self.connection, "SELECT key FROM readings WHERE reader = ? ORDER BY key", reader)

    def readings(self, reader: str, keys: Ints) -> Lazy[bytes]:
        """What `reader` made of each of these tables."""
        return stored_blobs(
            self.connection, "SELECT reading FROM readings WHERE key = ? AND reader = ?", keys, reader
        )

    def add_readings(self, reader: str, keys: Sequence[int], readings: Sequence[bytes]) -> None:
        """One for each key."""
        rows = [(reader, key, xxh32_intdigest(each), each) for key, each in zip(keys, readings, strict=True)]
        with self.connection as connection:
            connection.executemany("REPLACE INTO readings VALUES (?, ?, ?, ?)", rows)

    def forget_readings(self, reader: str) -> None:
        """Because the method has changed."""
        with self.connection as connection:
            connection.execute("DELETE FROM readings WHERE reader = ?", (reader,))

    def has_published(self, keys: Ints, reader: str) -> bool:
        """Whether searches already see these tables, under the names that the files now give them."""
        counts = self.connection.execute(
            "SELECT (SELECT count(*) FROM entries), (SELECT count(*) FROM members), "
            "EXISTS (SELECT name, key FROM members EXCEPT SELECT name, key FROM entries) OR EXISTS (SELECT 1 "
            "FROM probes LEFT JOIN readings ON readings.key = probes.key AND reader = ? "
            "WHERE readings.reading IS NOT probes.reading)",
            (reader,),
        ).fetchone()
        return (
            counts[0] == counts[1] and not counts[2] and np.array_equal(published_keys(self.connection), keys)
        )

    def publish(self, record: str, keys: Ints, reader: str, probes: Ints) -> None:
        """Let searches see the snapshot `record`, whose positions hold `keys`, and drop what is obsolete."""
        with self.connection as connection:
            for table in ("entries", "probes", "snapshot"):
                connection.execute(f"DELETE FROM {table}")
            connection.execute("CREATE TEMP TABLE positions (key INTEGER PRIMARY KEY, position INTEGER)")
            order = np.argsort(keys)
            connection.executemany(
                "INSERT INTO positions VALUES (?, ?)", zip(keys[order].tolist(), order.tolist(), strict=True)
            )
            connection.execute(
                "INSERT OR IGNORE INTO entries SELECT position, name, key FROM members "
                "JOIN positions USING (key) ORDER BY position, name"
            )
            connection.execute("INSERT INTO snapshot VALUES (?)", (record,))
            connection.executemany(
                "INSERT INTO probes VALUES (?, ?)",
                zip(probes.tolist(), self.readings(reader, probes), strict=True),
            )
            connection.execute("DELETE FROM unused WHERE key IN (SELECT key FROM positions)")
            connection.execute(
                "INSERT OR IGNORE INTO unused SELECT key, ? FROM tables "
                "WHERE key NOT IN (SELECT key FROM positions)",
                (time.time(),),
            )
            connection.execute("DROP TABLE positions")
            connection.execute("DELETE FROM readings WHERE reader < ?1 OR reader > ?1", (reader,))
            for table in ("contents", "files", "found", "names"):  # of format 1
                connection.execute(f"DROP TABLE IF EXISTS {table}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def drop_expired(self, reader: str) -> None:
        """Delete the tables that no file has held for a long time."""
        expired = "key IN (SELECT key FROM unused WHERE since < ?)"
        limit = time.time() - KEPT_SECONDS
        with self.connection as connection:
            connection.execute(f"DELETE FROM readings WHERE reader = ? AND {expired}", (reader, limit))
            for table in ("tables", "unused"):
                connection.execute(f"DELETE FROM {table} WHERE {expired}", (limit,))

    def table_count(self) -> int:
        """Of the names that searches see: equal tables count once for each."""
        return int(self.connection.execute("SELECT count(*) FROM entries").fetchone()[0])


def published_keys(connection: sqlite3.Connection) -> Ints:
    """The key at each position of the current snapshot."""
    return _integers(connection, "SELECT key FROM entries GROUP BY position ORDER BY position")


def stored_blobs(
    connection: sqlite3.Connection, query: str, keys: Ints | Sequence[int], *more: Any
) -> Lazy[bytes]:
    """What `query` selects for each key, fetched when it is asked for."""
    return Lazy(lambda key: (connection.execute(query, (key, *more)).fetchone() or (b"",))[0], keys)


def _integers(connection: sqlite3.Connection, query: str, *arguments: Any) -> Ints:
    return np.fromiter((number for (number,) in connection.execute(query, arguments)), np.int64)


def as_bytes(text: str) -> bytes:
    """A path or a name, as it is stored."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:  # half a character, in an id from JSON
        return text.encode(errors="replace")


def as_text(stored: bytes) -> str:
    """A stored path or name."""
    return stored.decode(errors="surrogateescape")
