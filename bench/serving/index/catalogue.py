"""An index's SQLite file: its tables, what the method read in them, and which snapshot searches see."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128_digest, xxh32_intdigest

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.core.sequences import Lazy
from twinbench.core.table import Table

FORMAT_VERSION = 3
CATALOGUE_FILE = "catalogue.sqlite"

# An update fills the first five tables as it goes, so that an interrupted one resumes. Searches read the last
# three, which change together in its last transaction. A path names an entry of the source, such as a file,
# and a name one of its tables. Both are bytes: they needn't be valid text.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS tables (key INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE, packed BLOB);
CREATE TABLE IF NOT EXISTS readings (reader TEXT, key INTEGER, checksum INTEGER, reading BLOB,
                                     UNIQUE (reader, key));
CREATE TABLE IF NOT EXISTS entries (path BLOB PRIMARY KEY, stamp TEXT, settings TEXT, passed_over TEXT)
                                    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS members (path BLOB, name BLOB, key INTEGER, stamp TEXT,
                                    PRIMARY KEY (path, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS folders (name TEXT PRIMARY KEY, purpose TEXT);
CREATE TABLE IF NOT EXISTS published (path BLOB, name BLOB, key INTEGER, stamp TEXT,
                                      PRIMARY KEY (path, name)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS published_by_key ON published (key);
CREATE INDEX IF NOT EXISTS published_by_name ON published (name);
CREATE TABLE IF NOT EXISTS probes (key INTEGER, reading BLOB);
CREATE TABLE IF NOT EXISTS snapshot (record TEXT, keys BLOB);
"""


def _missing_rows(table: str, other: str, *columns: str) -> str:
    """The end of a query for the rows of `table` that `other` lacks, by path, name and `columns`."""
    same = " AND ".join(f"{other}.{column} = {table}.{column}" for column in ("path", "name", *columns))
    return f"FROM {table} WHERE NOT EXISTS (SELECT 1 FROM {other} WHERE {same})"


_OUTDATED = _missing_rows("published", "members", "key", "stamp")
_UNPUBLISHED = _missing_rows("members", "published", "key", "stamp")


class StoredEntry(NamedTuple):
    """What an entry of the source was like when it was read, and how it was read.

    Attributes:
        stamp: The stamp that the source gave it. Empty if it gave none.
        settings: The readers' version and options. Empty if the entry must be read again.
        passed_over: The reason, if it turned out to hold no table.
    """

    stamp: str
    settings: str
    passed_over: str = ""


class Packed(NamedTuple):
    """A table as it is stored. Equal tables have equal digests."""

    digest: bytes
    content: bytes

    @classmethod
    def of(cls, table: Table) -> Packed:
        """Pack a table without the name of its sheet, which isn't content."""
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


def connect(file: Path) -> sqlite3.Connection:
    """Connect to a catalogue of this format or an older one. Nothing is written."""
    connection = sqlite3.connect(file, timeout=60, check_same_thread=False)
    try:
        if format_version(connection) > FORMAT_VERSION:
            raise UserError(f"The index in {file.parent} is from a newer twinbench. Upgrade to use it.")
        if not format_version(connection) and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise UserError(f"{file} isn't twinbench's. Name a new folder for --index.")
    except BaseException:
        connection.close()
        raise
    return connection


def format_version(connection: sqlite3.Connection) -> int:
    """The catalogue's format version, which is 0 for a file that is still empty."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def is_old(connection: sqlite3.Connection) -> bool:
    """Whether the catalogue has the format of an earlier release."""
    return 0 < format_version(connection) < FORMAT_VERSION


class Catalogue:
    """The working state of an update. Each method that writes does so in one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._has_deleted = False
        # With secure_delete, SQLite overwrites what it deletes.
        connection.executescript(
            "PRAGMA cache_size = -200000; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
        )
        if not format_version(connection):
            connection.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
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
                f"UPDATE entries SET settings = '' WHERE path IN (SELECT path FROM members WHERE {lost})"
            )
            connection.execute(f"DELETE FROM readings WHERE {lost}")

    def entries(self) -> dict[str, StoredEntry]:
        """The stored entries, by path."""
        rows = self.connection.execute("SELECT * FROM entries")
        return {as_text(path): StoredEntry(*fields) for path, *fields in rows}

    def add_table(self, table: Packed) -> int:
        """Store a table unless it is there already, and return its key. The caller commits."""
        cursor = self.connection.execute("INSERT OR IGNORE INTO tables VALUES (NULL, ?, ?)", table)
        if cursor.rowcount and cursor.lastrowid:
            return cursor.lastrowid
        return self._key_of(table.digest)

    def _key_of(self, digest: bytes) -> int:
        row = self.connection.execute("SELECT key FROM tables WHERE digest = ?", (digest,)).fetchone()
        return int(row[0])

    def set_entries(
        self,
        entries: Iterable[tuple[str, StoredEntry, dict[str, Packed]]],
        reader: str,
        readings: dict[bytes, bytes],
    ) -> None:
        """Store some entries with their tables.

        Args:
            entries: For each entry, its path, its state and its tables by name.
            reader: The name under which the readings are kept.
            readings: What the method has read in any of those tables, by the table's digest.
        """
        with self.connection:
            for path, entry, tables in entries:
                self.set_entry(path, entry, {name: self.add_table(table) for name, table in tables.items()})
            self.add_readings(reader, list(map(self._key_of, readings)), list(readings.values()))

    def set_entry(self, path: str, entry: StoredEntry, keys: dict[str, int]) -> None:
        """Store an entry with the key of each of its tables, by name. The caller commits."""
        stored_path = as_bytes(path)
        members = [(stored_path, as_bytes(name), key, entry.stamp) for name, key in keys.items()]
        self.connection.execute("DELETE FROM members WHERE path = ?", (stored_path,))
        self.connection.executemany("REPLACE INTO members VALUES (?, ?, ?, ?)", members)
        self.connection.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", (stored_path, *entry))

    def forget_entries(self, paths: Iterable[str]) -> None:
        """Delete the entries at these paths. Their tables stay until the next snapshot is published."""
        rows = [(as_bytes(path),) for path in paths]
        with self.connection as connection:
            connection.executemany("DELETE FROM members WHERE path = ?", rows)
            connection.executemany("DELETE FROM entries WHERE path = ?", rows)

    def dropped_paths(self) -> list[str]:
        """The path of each table that searches see now, and whose name and content are both gone.

        So neither an edited table nor a renamed one counts.
        """
        query = (
            f"SELECT path {_missing_rows('published', 'members')} AND key NOT IN (SELECT key FROM members)"
        )
        rows = self.connection.execute(query)
        return [as_text(path) for (path,) in rows]

    def removed_count(self) -> int:
        """How many entries have tables that searches still see, and none in the source any more."""
        query = "SELECT count(DISTINCT path) FROM published WHERE path NOT IN (SELECT path FROM members)"
        return int(self.connection.execute(query).fetchone()[0])

    def lake_keys(self) -> Ints:
        """The keys of the entries' distinct tables, sorted by digest so that only content sets the order."""
        query = "SELECT key FROM tables WHERE +key IN (SELECT key FROM members) ORDER BY digest"
        return _integers(self.connection, query)

    def packed(self, keys: Ints) -> Lazy[bytes]:
        """The tables of these keys, as they are stored."""
        return _blobs(self.connection, "SELECT packed FROM tables WHERE key = ?", keys)

    def read_keys(self, reader: str) -> Ints:
        """The keys of the tables that have a reading, in rising order."""
        return _integers(self.connection, "SELECT key FROM readings WHERE reader = ? ORDER BY key", reader)

    def readings(self, reader: str, keys: Ints) -> Lazy[bytes]:
        """What `reader` made of each of these tables."""
        query = "SELECT reading FROM readings WHERE key = ? AND reader = ?"
        return _blobs(self.connection, query, keys, reader)

    def add_readings(self, reader: str, keys: Sequence[int], readings: Sequence[bytes]) -> None:
        """Store a reading for each key."""
        rows = [(reader, key, xxh32_intdigest(each), each) for key, each in zip(keys, readings, strict=True)]
        with self.connection as connection:
            connection.executemany("REPLACE INTO readings VALUES (?, ?, ?, ?)", rows)

    def forget_readings(self, reader: str) -> None:
        """Delete all readings of a reader whose method has changed."""
        with self.connection as connection:
            connection.execute("DELETE FROM readings WHERE reader = ?", (reader,))

    def renamed_keys(self) -> Ints:
        """The keys of the tables whose names aren't those that searches see."""
        queries = (
            _missing_rows(*pair, "key") for pair in (("published", "members"), ("members", "published"))
        )
        return _integers(self.connection, " UNION ".join(f"SELECT key {each}" for each in queries))

    def names(self, keys: Ints) -> list[list[str]]:
        """The names that the source now gives each of these tables."""
        names: dict[int, list[str]] = {key: [] for key in keys.tolist()}
        for key, name in self.connection.execute("SELECT key, name FROM members"):
            if key in names:
                names[key].append(as_text(name))
        return list(names.values())

    def has_published(self, keys: Ints, reader: str) -> bool:
        """Whether searches already see these tables, under the names that the source now gives them."""
        query = (
            f"SELECT EXISTS (SELECT 1 {_OUTDATED}) OR (SELECT count(*) FROM members) != "
            "(SELECT count(*) FROM published) OR EXISTS (SELECT 1 FROM probes LEFT JOIN readings "
            "ON readings.key = probes.key AND reader = ? WHERE readings.reading IS NOT probes.reading)"
        )
        differs = self.connection.execute(query, (reader,)).fetchone()[0]
        return not differs and np.array_equal(published_keys(self.connection), keys)

    def publish(self, record: str, keys: Ints, reader: str, probes: Ints) -> None:
        """Let searches see the snapshot `record`, whose positions hold `keys`."""
        with self.connection as connection:
            connection.execute(f"DELETE {_OUTDATED}")
            connection.execute(f"INSERT INTO published SELECT * {_UNPUBLISHED}")
            connection.execute("DELETE FROM snapshot")
            connection.execute("INSERT INTO snapshot VALUES (?, ?)", (record, keys.astype("<i8").tobytes()))
            connection.execute("DELETE FROM probes")
            connection.executemany(
                "INSERT INTO probes VALUES (?, ?)",
                zip(probes.tolist(), self.readings(reader, probes), strict=True),
            )

    def keep_only(self, keys: Ints, reader: str) -> None:
        """Delete every other table, and every other reading."""
        stored = _integers(self.connection, "SELECT key FROM tables ORDER BY digest")
        unused = [(key,) for key in stored[~np.isin(stored, keys)].tolist()]
        self._has_deleted |= bool(unused)
        with self.connection as connection:
            connection.execute("DELETE FROM readings WHERE reader < ? OR reader > ?", (reader, reader))
            connection.executemany("DELETE FROM tables WHERE key = ?", unused)
            connection.executemany(
                "DELETE FROM readings WHERE key = ? AND reader = ?", [(key, reader) for (key,) in unused]
            )

    def wipe_gaps(self) -> None:
        """Write the file anew, if anything was deleted from it.

        SQLite overwrites what it deletes, but may have left a copy in a page that it once rearranged.
        """
        if self._has_deleted:
            self.connection.execute("VACUUM")

    def table_count(self) -> int:
        """How many names searches see: equal tables count once for each."""
        return int(self.connection.execute("SELECT count(*) FROM published").fetchone()[0])


def published_record(connection: sqlite3.Connection) -> str | None:
    """The current snapshot's record as JSON, or None until the first update has finished."""
    row = connection.execute("SELECT record FROM snapshot").fetchone() if format_version(connection) else None
    return str(row[0]) if row else None


def published_keys(connection: sqlite3.Connection) -> Ints:
    """The key at each position of the current snapshot."""
    row = connection.execute("SELECT keys FROM snapshot").fetchone()
    return np.frombuffer(row[0] if row else b"", "<i8")


def _blobs(connection: sqlite3.Connection, query: str, keys: Ints, *more: Any) -> Lazy[bytes]:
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
