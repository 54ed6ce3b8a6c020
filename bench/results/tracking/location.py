"""Where the MLflow store is, and how a local one stays sound when it is shared or moved."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from filelock import FileLock

from twinbench.core.files import atomic_file
from twinbench.core.hashing import digest

_SQLITE = "sqlite:///"
_ARTIFACTS = "mlartifacts"


@dataclass(frozen=True)
class Location:
    out: Path
    uri: str

    @classmethod
    def of(cls, out: Path, uri: str | None = None) -> "Location":
        return cls(out, uri or os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(out / "mlflow.db"))

    def __str__(self) -> str:
        return str(self.database or self.redact(self.uri).partition("?")[0])

    @staticmethod
    def redact(text: str) -> str:
        """On one line, and without the credentials of any address in it."""
        return re.sub(r"//[^/\s]*@", "//", " ".join(text.split()))

    @property
    def database(self) -> Path | None:
        if not self.uri.startswith(_SQLITE):
            return None
        return Path(unquote(self.uri.removeprefix(_SQLITE).partition("?")[0])).resolve()

    @property
    def artifact_root(self) -> str | None:
        """Beside a local database, where MLflow would use the working directory. A server has its own."""
        return (self.database.parent / _ARTIFACTS).as_uri() if self.database else None

    def artifact_location(self, experiment: str) -> str | None:
        return self.artifact_root and f"{self.artifact_root}/twinbench-{digest(experiment)[:12]}"

    @contextmanager
    def client(self) -> Iterator[Any]:
        """For one command at a time: two that open a fresh SQLite store together corrupt it."""
        from mlflow import MlflowClient

        with FileLock((self.database.parent if self.database else self.out) / ".mlflow.lock"):
            if self.database and not self.database.exists():
                _create(self.database)
            elif self.database:
                self._follow_move(self.database)
            yield MlflowClient(self.uri)

    def _follow_move(self, database: Path) -> None:
        """MLflow stores absolute artifact paths. Point ours at where the database now is."""
        ours = f"/{_ARTIFACTS}/twinbench-"
        with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                stored = (
                    connection.execute(f"SELECT {column} FROM {table}").fetchall() if table in tables else []
                )
                for (old,) in stored:
                    new = f"{self.artifact_root}/twinbench-{old.rpartition(ours)[2]}"
                    if old.startswith("file:") and ours in old and new != old:
                        connection.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new, old))


def _create(database: Path) -> None:
    """Whole or not at all: a schema that Ctrl-C cut short could never be opened."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with atomic_file(database) as draft:
        SqlAlchemyStore(_sqlite_uri(draft), (database.parent / _ARTIFACTS).as_uri()).engine.dispose()


def _sqlite_uri(database: Path) -> str:
    # Only what a database URL would read as its own syntax is escaped.
    return _SQLITE + re.sub(r"[%?]", lambda match: quote(match[0]), database.resolve().as_posix())
