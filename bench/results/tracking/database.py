"""An MLflow store in a SQLite file: how it is made, read without MLflow, checked and moved."""

from __future__ import annotations

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from twinbench.core.files import atomic_file, cache_dir
from twinbench.core.hashing import digest

VERSION_TAG = "twinbench.version"  # on every run of ours: which result, or which state of a board, it shows
_SQLITE = "sqlite:///"
_ARTIFACTS, _OURS = "mlartifacts", "twinbench-"
# What SQLite says of a broken file, as opposed to one that is locked, read-only or on a full disk.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


def database_uri(path: Path) -> str:
    """The tracking URI of a SQLite file."""
    # Only what a database URL would read as its own syntax is escaped.
    return _SQLITE + re.sub(r"[%?]", lambda match: quote(match[0]), path.resolve().as_posix())


@dataclass(frozen=True)
class Database:
    """The file, with its artifacts beside it, where MLflow would use the working directory."""

    path: Path

    @classmethod
    def at(cls, uri: str) -> Database | None:
        """None if the URI names another kind of store."""
        if not uri.startswith(_SQLITE):
            return None
        return cls(Path(unquote(uri.removeprefix(_SQLITE).partition("?")[0])).resolve())

    @property
    def artifact_root(self) -> str:
        """A file URI."""
        return (self.path.parent / _ARTIFACTS).as_uri()

    def artifact_location(self, experiment: str) -> str:
        """For a new experiment of ours."""
        return f"{self.artifact_root}/{_OURS}{digest(experiment)[:12]}"

    def logged(self) -> set[tuple[str, str]]:
        """The experiment and version tag of our finished runs. Empty if the file is missing or unreadable."""
        with suppress(sqlite3.Error):
            return set(
                self._query(
                    "SELECT experiments.name, tags.value FROM tags JOIN runs USING (run_uuid) "
                    "JOIN experiments USING (experiment_id) WHERE tags.key = ? AND runs.status = 'FINISHED' "
                    "AND runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'",
                    VERSION_TAG,
                )
            )
        return set()

    def fault(self) -> str | None:
        """Why the installed MLflow can't use the file, which exists. None if it can."""
        revision, tables = _blank()._schema()
        try:
            intact = self._query("PRAGMA quick_check(1)") == [("ok",)]
            own_revision, own_tables = self._schema()
        except sqlite3.DatabaseError as error:
            if not error.sqlite_errorname.startswith(_DAMAGE):
                raise
            return "damaged"
        if intact and own_revision != revision:
            return "from another version of MLflow"
        return None if intact and tables <= own_tables else "damaged"

    def is_only_a_view(self) -> bool:
        """Whether it holds nothing but what we logged, and can log again."""
        try:
            return not self._query(
                "SELECT 1 FROM runs WHERE run_uuid NOT IN (SELECT run_uuid FROM tags WHERE key = ?) UNION "
                "SELECT 1 FROM experiments WHERE experiment_id != 0 AND instr(artifact_location, ?) = 0 "
                "UNION SELECT 1 FROM registered_models",
                VERSION_TAG,
                f"/{_ARTIFACTS}/{_OURS}",
            )
        except sqlite3.DatabaseError:
            # It can't tell us, so its neighbours must: MLflow on its own keeps artifacts in `mlruns`.
            beside = self.path.parent
            return any(beside.glob(f"{_ARTIFACTS}/{_OURS}*")) and not (beside / "mlruns").exists()

    def set_aside(self) -> Path:
        """Rename the file and its journals, replacing nothing. Returns its new path."""
        names = (f"{self.path.name}.old{'' if number == 1 else f'-{number}'}" for number in count(1))
        aside = next(path for path in map(self.path.with_name, names) if not path.exists())
        for ending in ("-journal", "-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                Path(f"{self.path}{ending}").rename(f"{aside}{ending}")
        return aside

    @contextmanager
    def opened(self, uri: str) -> Iterator[None]:
        """Ready for MLflow to use, at `uri`. No connection outlives the block: the file may change."""
        if self.path.exists():
            self._follow_move()
        else:
            self._create()
        engine = _engine(uri, self.artifact_root)
        try:
            yield
        finally:
            engine.dispose()

    def _create(self) -> None:
        """Whole or not at all: a schema that Ctrl-C cut short could never be opened."""
        with atomic_file(self.path) as draft:
            shutil.copyfile(_blank().path, draft)
            with closing(sqlite3.connect(draft)) as connection, connection:
                connection.execute(
                    "UPDATE experiments SET artifact_location = ?", [f"{self.artifact_root}/0"]
                )

    def _follow_move(self) -> None:
        """MLflow stores absolute artifact paths. Point ours at where the file now is."""
        ours = f"/{_ARTIFACTS}/{_OURS}"
        with closing(sqlite3.connect(self.path, timeout=30)) as connection, connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                stored = connection.execute(f"SELECT {column} FROM {table}") if table in tables else []
                for (old,) in list(stored):
                    new = f"{self.artifact_root}/{_OURS}{old.rpartition(ours)[2]}"
                    if old.startswith("file:") and ours in old and new != old:
                        connection.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new, old))

    def _schema(self) -> tuple[list[Any], set[Any]]:
        """Its revision, and its tables."""
        tables = self._query("SELECT name FROM sqlite_master WHERE type = 'table'")
        return self._query("SELECT version_num FROM alembic_version"), set(tables)

    def _query(self, sql: str, *parameters: str) -> list[Any]:
        # Never created, but writable, so that the journal of a killed writer can be rolled back.
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=rw", uri=True, timeout=30)) as connection:
            return connection.execute(sql, parameters).fetchall()


def _blank() -> Database:
    """An empty store of the installed MLflow, kept in the cache: copying it saves running every migration."""
    blank = Database(cache_dir().resolve() / "mlflow" / f"blank-{metadata.version('mlflow')}.db")
    with suppress(sqlite3.Error):
        if blank._query("PRAGMA quick_check(1)") == [("ok",)] and blank._schema()[0]:
            return blank
    with atomic_file(blank.path) as draft:
        _engine(database_uri(draft), blank.artifact_root).dispose()
    return blank


@cache
def _engine(uri: str, artifact_root: str) -> Any:
    """The pool of connections that all of MLflow's clients share for this URI."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    return SqlAlchemyStore(uri, artifact_root).engine
