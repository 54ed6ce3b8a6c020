"""A DuckDB file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.sources.contract import OutOfReach, needs_extra
from twinbench.datasets.sources.database import (
    DatabaseFile,
    Relation,
    TableSchema,
    quoted_name,
    starts_with,
)

_BATCH_ROWS = 8192
# A view in the file can then neither read other files nor download anything.
_CLOSED = {"enable_external_access": False, "autoinstall_known_extensions": False}
# Arrow would drop a time's offset, and give the others as their raw parts.
_TYPES_READ_AS_TEXT = {"TIME WITH TIME ZONE", "INTERVAL", "BIT", "BIGNUM"}


class DuckDbFile(DatabaseFile):
    """A DuckDB file. It can't be read while another program has it open for writing."""

    extensions = (".duckdb", ".ddb", ".db")
    default_schema = "main"
    log_suffix = ".wal"

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        """A damaged file is claimed too, unless its extension is also other programs'."""
        return file.suffix.lower() == ".duckdb" or starts_with(file, b"DUCK", offset=8)

    def relations(self) -> list[Relation]:
        """The relations in all its schemas."""
        with self._connected() as connection:
            rows = connection.execute(
                "SELECT table_name, table_schema, table_type = 'VIEW' FROM information_schema.tables "
                "WHERE table_catalog = current_database() ORDER BY table_schema != 'main', 2, 1"
            ).fetchall()
        return [
            Relation(table, "" if schema == "main" else schema, is_view) for table, schema, is_view in rows
        ]

    def read(self, relation: Relation, cap: Cap) -> Table:
        """The table, streamed through Arrow. Instants are in UTC, whatever this machine's time zone."""
        from twinbench.datasets.readers.arrow import table_from_batches

        with self._connected() as connection:
            connection.execute("SET TimeZone = 'UTC'").fetchall()
            [(database,)] = connection.execute("SELECT current_database()").fetchall()
            name = ".".join(map(quoted_name, [database, relation.schema or "main", relation.table]))
            rows = connection.sql(f"SELECT * FROM {name}")
            columns = [
                f"{column}::VARCHAR AS {column}" if str(kind) in _TYPES_READ_AS_TEXT else column
                for column, kind in zip(map(quoted_name, rows.columns), rows.types, strict=True)
            ]
            batches = connection.sql(f"SELECT {', '.join(columns)} FROM {name}").to_arrow_reader(_BATCH_ROWS)
            return table_from_batches(batches, batches.schema.names, cap)

    def describe(self, relations: Sequence[Relation]) -> list[TableSchema]:
        """A foreign key never leaves its schema in DuckDB."""
        of_table = "database_name = current_database() AND schema_name = ? AND table_name = ?"
        schemas = []
        with self._connected() as connection:
            for relation in relations:
                place = [relation.schema or "main", relation.table]
                query = f"SELECT column_name FROM duckdb_columns() WHERE {of_table} ORDER BY column_index"
                columns = tuple(name for (name,) in connection.execute(query, place).fetchall())
                query = (
                    "SELECT referenced_table FROM duckdb_constraints() "
                    f"WHERE {of_table} AND constraint_type = 'FOREIGN KEY'"
                )
                rows = connection.execute(query, place).fetchall()
                referenced = tuple(Relation(table, relation.schema).name for (table,) in rows)
                schemas.append(TableSchema(relation.name, columns, referenced))
        return schemas

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        with needs_extra("duckdb", "A DuckDB file"):
            import duckdb

        try:
            path = str(Path(self.location).absolute())
            with closing(duckdb.connect(path, read_only=True, config=dict(_CLOSED))) as connection:
                yield connection
        except duckdb.Error as error:
            if isinstance(error, duckdb.ConnectionException) or "lock" in str(error).lower().split():
                raise OutOfReach("It is open in another program or connection. Close it there.") from error
            raise UserError(
                f"DuckDB can't read it ({quoted(str(error))}). Repair it, or leave it out."
            ) from error
