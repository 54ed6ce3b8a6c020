"""A SQLite file."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.sources.contract import OutOfReach
from twinbench.datasets.sources.database import (
    DatabaseFile,
    Relation,
    TableSchema,
    quoted_name,
    starts_with,
    table_from_rows,
)

# Where a full-text or a spatial index keeps its own data, after the name of its virtual table.
_FULL_TEXT_TABLES = ("data", "idx", "content", "docsize", "config", "segments", "segdir", "stat")
_SHADOW_TABLES = (*_FULL_TEXT_TABLES, "node", "parent", "rowid")


class SqliteFile(DatabaseFile):
    """A SQLite file. Nothing is written to it, or beside it."""

    extensions = (".sqlite", ".sqlite3", ".db", ".db3", ".s3db")
    default_schema = "main"
    log_suffix = "-wal"

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        """A damaged file is claimed too, unless its extension is also other programs'."""
        return file.suffix.lower().startswith(".sqlite") or starts_with(file, b"SQLite format 3\0")

    def relations(self) -> list[Relation]:
        """A virtual table counts as a view."""
        with self._connected() as connection:
            rows = connection.execute(
                "SELECT name, type = 'view', rootpage = 0 FROM sqlite_master "
                "WHERE type IN ('table', 'view') AND substr(name, 1, 7) != 'sqlite_' ORDER BY name"
            ).fetchall()
        virtual = [name for name, is_view, is_computed in rows if is_computed and not is_view]
        shadows = {f"{name}_{suffix}" for name in virtual for suffix in _SHADOW_TABLES}
        return [
            Relation(name, is_view=bool(is_computed)) for name, _, is_computed in rows if name not in shadows
        ]

    def read(self, relation: Relation, cap: Cap) -> Table:
        """The table, whose rows are read in the order in which they are stored."""
        with self._connected() as connection:
            cursor = connection.execute(f"SELECT * FROM {quoted_name(relation.table)}")
            return table_from_rows([column[0] for column in cursor.description], cursor, cap)

    def describe(self, relations: Sequence[Relation]) -> list[TableSchema]:
        """A view that no longer works is left out."""
        schemas = []
        with self._connected() as connection:
            spellings = {relation.table.lower(): relation.table for relation in relations}
            for relation in relations:
                query = "SELECT name FROM pragma_table_xinfo(?) WHERE hidden != 1"
                try:
                    columns = tuple(name for (name,) in connection.execute(query, (relation.table,)))
                except sqlite3.OperationalError:
                    continue
                # A key has a row for each of its columns, and may spell its table in another case.
                query = 'SELECT "table" FROM pragma_foreign_key_list(?) WHERE seq = 0 ORDER BY id DESC'
                rows = connection.execute(query, (relation.table,))
                referenced = tuple(spellings.get(table.lower(), table) for (table,) in rows)
                schemas.append(TableSchema(relation.name, columns, referenced))
        return schemas

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        file = Path(self.location).resolve()
        # Even a reader makes two files beside a database in WAL mode, unless it is told that nobody writes.
        is_at_rest = starts_with(file, b"\2\2", offset=18) and not self.log_file.exists()
        uri = f"{file.as_uri()}?{'immutable=1' if is_at_rest else 'mode=ro'}"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=10)) as connection:
                connection.text_factory = lambda text: text.decode(errors="replace")
                yield connection
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise OutOfReach("Another program has locked it. Run this again later.") from error
            raise UserError(
                f"SQLite can't read it ({quoted(str(error))}). Repair it, or leave it out."
            ) from error
