"""An MLflow store in a SQLite file: how it is made, checked, and set aside if it is of no use."""

from __future__ import annotations

import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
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
class SqliteStore:
    """The file, with its artifacts beside it, where MLflow would use the working directory."""

    path: Path

    @classmethod
    def at(cls, uri: str) -> SqliteStore | None:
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

    def moved_artifacts(self, uri: str) -> Path | None:
        """Where the artifacts of ours at `uri` are now, if the file has moved since they were logged."""
        _, ours, rest = uri.rpartition(f"/{_ARTIFACTS}/{_OURS}")
        if (
            not (ours and uri.startswith("file:"))
            or ".." in rest
            or uri == f"{self.artifact_root}/{_OURS}{rest}"
        ):
            return None
        return self.path.parent / _ARTIFACTS / f"{_OURS}{rest}"

    def stamp(self) -> list[Any]:
        """It changes whenever anybody writes to the store, or moves it."""
        files = (path for ending in ("", "-wal") if (path := Path(f"{self.path}{ending}")).exists())
        return [[str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ino] for file in files]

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
        """Whether a store that has a `fault` holds nothing but what we logged, and can log again.

        MLflow refuses to open such a file, so its tables are the only thing left to ask.
        """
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

    def create(self) -> None:
        """Whole or not at all: a schema that Ctrl-C cut short could never be opened."""
        with atomic_file(self.path) as draft:
            shutil.copyfile(_blank().path, draft)

    def _schema(self) -> tuple[list[Any], set[Any]]:
        """Its revision, and its tables."""
        tables = self._query("SELECT name FROM sqlite_master WHERE type = 'table'")
        return self._query("SELECT version_num FROM alembic_version"), set(tables)

    def _query(self, sql: str, *parameters: str) -> list[Any]:
        # Never created, but writable, so that the journal of a killed writer can be rolled back.
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode=rw", uri=True, timeout=30)) as connection:
            return connection.execute(sql, parameters).fetchall()


def _blank() -> SqliteStore:
    """An empty store of the installed MLflow, kept in the cache: copying it saves running every migration."""
    blank = SqliteStore(cache_dir().resolve() / "mlflow" / f"empty-{metadata.version('mlflow')}.db")
    with suppress(sqlite3.Error):
        if blank._query("PRAGMA quick_check(1)") == [("ok",)] and blank._schema()[0]:
            return blank
    with atomic_file(blank.path) as draft:
        command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", database_uri(draft)]
        subprocess.run(command, check=True, capture_output=True)
    return blank
