"""A database server, by its SQLAlchemy URL."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from typing import Any

from twinbench.core.errors import UserError, install_advice
from twinbench.core.hashing import digest
from twinbench.core.table import Table
from twinbench.core.urls import hide_secrets, without_secrets
from twinbench.datasets.limits import Cap
from twinbench.datasets.sources.contract import OutOfReach, needs_extra
from twinbench.datasets.sources.database import Database, Relation, TableSchema, table_from_rows

_BATCH_ROWS = 2000
_SYSTEM_SCHEMAS = {"information_schema", "performance_schema", "mysql", "sys", "system", "guest"}
_READ_ONLY = {
    "postgresql": ["SET TRANSACTION READ ONLY", "SET LOCAL TIME ZONE 'UTC'"],
    "mysql": ["SET SESSION TRANSACTION READ ONLY"],
    "mariadb": ["SET SESSION TRANSACTION READ ONLY"],
    "oracle": ["SET TRANSACTION READ ONLY"],
}
# A table that inherits from another, and adds no column, is a partition of the older kind. Its rows are
# also its parent's, so it would pass for a copy that can be dropped.
_PARTITIONS = """
WITH widths AS (SELECT attrelid, count(*) FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped GROUP BY 1)
SELECT relname, nspname FROM pg_inherits
JOIN pg_class ON pg_class.oid = inhrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
JOIN widths child ON child.attrelid = inhrelid JOIN widths parent ON parent.attrelid = inhparent
WHERE child.count = parent.count
"""
# Python's values would lose a part of these: 24:00, the months of an interval, and the form of JSON.
_TYPES_READ_AS_TEXT = ("time", "interval", "json", "jsonb")


class DatabaseUrl(Database):
    """Any database that SQLAlchemy has a dialect and a driver for. Nothing is ever committed."""

    schemes = ("postgresql", "postgres", "mysql", "mariadb", "mssql", "oracle")

    def __init__(self, location: str) -> None:
        super().__init__(without_secrets(location))
        self._url = location
        self._engine: Any = None
        self._is_postgresql = location.lower().startswith("postgres")
        self.default_schema = "public" if self._is_postgresql else ""

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_engine": None}

    @classmethod
    def claims_url(cls, scheme: str) -> bool:
        """Whether the scheme names one of SQLAlchemy's dialects, or one that another package adds."""
        dialect = scheme.partition("+")[0]
        return dialect in cls.schemes or dialect in metadata.entry_points(group="sqlalchemy.dialects").names

    def relations(self) -> list[Relation]:
        """The relations in all its schemas. A partitioned table is one table."""
        with self._connected() as (sql, connection):
            inspector, dialect = sql.inspect(connection), connection.dialect.name
            default = inspector.default_schema_name
            # In MySQL a schema is a whole other database.
            others = [] if dialect in ("mysql", "mariadb") and default else inspector.get_schema_names()
            others = sorted(
                each for each in others if each != default and each.lower() not in _SYSTEM_SCHEMAS
            )
            partitions = (
                set(map(tuple, connection.exec_driver_sql(_PARTITIONS))) if self._is_postgresql else set()
            )
            relations = []
            for schema in [default, *others]:
                views = inspector.get_view_names(schema)
                if self._is_postgresql:
                    views += inspector.get_materialized_view_names(schema)
                relations += [
                    Relation(table, "" if schema == default else schema, table in views)
                    for table in sorted({*inspector.get_table_names(schema), *views})
                    if (table, schema) not in partitions
                ]
            return relations

    def read(self, relation: Relation, cap: Cap) -> Table:
        """The table, streamed through a cursor on the server if the driver has one."""
        with self._connected() as (sql, connection):
            if connection.dialect.driver == "psycopg":
                _register_loaders(connection.connection.driver_connection)
                connection.exec_driver_sql("SET LOCAL DateStyle = ISO")
            query = sql.select(sql.text("*")).select_from(_table(sql, relation))
            with connection.execution_options(yield_per=_BATCH_ROWS).execute(query) as rows:
                return table_from_rows(list(rows.keys()), rows, cap)

    def stamp(self, relation: Relation) -> str | None:
        """PostgreSQL can tell without sending a row: it marks each with the transaction that wrote it."""
        if relation.is_view or not self._is_postgresql:
            return None
        try:
            with self._connected() as (sql, connection):
                table = _table(sql, relation)
                marks = sql.text("count(*), sum(xmin::text::bigint), sum(tableoid::bigint)")
                rows = connection.execute(sql.select(marks).select_from(table)).one()
                no_rows = connection.execute(sql.select(sql.text("*")).select_from(table).limit(0))
                columns = [[name, kind] for name, kind, *_ in no_rows.cursor.description]
                return digest(str(tuple(rows)), columns)[:32]
        except OutOfReach:
            raise
        except UserError:  # reading it will say why, or the server only resembles PostgreSQL
            return None

    def describe(self, relations: Sequence[Relation]) -> list[TableSchema]:
        """The columns and foreign keys that SQLAlchemy reflects."""
        schemas = []
        with self._connected() as (sql, connection):
            inspector = sql.inspect(connection)
            for relation in relations:
                place = relation.table, relation.schema or None
                columns = tuple(column["name"] for column in inspector.get_columns(*place))
                referenced = []
                for key in inspector.get_foreign_keys(*place):
                    schema = key["referred_schema"]
                    schema = "" if schema in (None, inspector.default_schema_name) else schema
                    referenced.append(Relation(key["referred_table"], schema).name)
                schemas.append(TableSchema(relation.name, columns, tuple(referenced)))
        return schemas

    @contextmanager
    def _connected(self) -> Iterator[tuple[Any, Any]]:
        """SQLAlchemy, and a read-only connection. No error keeps its cause, which may hold the password."""
        with needs_extra("databases", "A database's URL"):
            import sqlalchemy as sql

        failure: UserError | None = None
        try:
            connection = self._connect(sql)
        except ImportError as error:
            cure = f"Install it. PostgreSQL's comes with an extra. {install_advice('databases')}"
            failure = OutOfReach(f"The driver {error.name or 'for this database'} is missing. {cure}")
        except (sql.exc.SQLAlchemyError, ValueError, TypeError) as error:
            cure = "Check the URL, the password, and that the server is running."
            failure = OutOfReach(f"Can't connect ({self._cause(error)}). {cure}")
        else:
            try:
                with connection:
                    for statement in _READ_ONLY.get(connection.dialect.name, ()):
                        connection.exec_driver_sql(statement)
                    yield sql, connection
            except sql.exc.SQLAlchemyError as error:
                is_transient = getattr(error, "connection_invalidated", False) or (
                    isinstance(error, sql.exc.OperationalError) and self._is_postgresql
                )
                failure = (
                    OutOfReach(f"The server broke off ({self._cause(error)}). Run this again.")
                    if is_transient
                    else UserError(f"Can't be read ({self._cause(error)}). Check this user's privileges.")
                )
        if failure:
            raise failure

    def _connect(self, sql: Any) -> Any:
        if self._engine is None:
            url = sql.make_url(self._url)
            options = {}
            if url.drivername.lower() in ("postgres", "postgresql"):
                url = url.set(drivername="postgresql+psycopg")
            if "psycopg" in url.drivername and "connect_timeout" not in url.query:
                options["connect_timeout"] = 10
            self._engine = sql.create_engine(url, poolclass=sql.NullPool, connect_args=options)
        return self._engine.connect()

    def _cause(self, error: Exception) -> str:
        text = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        return hide_secrets(text, self._url)[:300]


def _table(sql: Any, relation: Relation) -> Any:
    schema = sql.quoted_name(relation.schema, quote=True) if relation.schema else None
    return sql.table(sql.quoted_name(relation.table, quote=True), schema=schema)


def _register_loaders(connection: Any) -> None:
    """Keep PostgreSQL's own text where Python has no such value, as for `infinity` or a year after 9999."""
    from datetime import datetime

    from psycopg.adapt import Loader
    from psycopg.types.string import TextLoader

    class DateLoader(Loader):
        def load(self, data: Any) -> datetime | str:
            text = bytes(data).decode()
            try:
                return datetime.fromisoformat(text)
            except ValueError:
                return text

    for kind in ("date", "timestamp", "timestamptz"):
        connection.adapters.register_loader(kind, DateLoader)
    for kind in _TYPES_READ_AS_TEXT:
        connection.adapters.register_loader(kind, TextLoader)
