"""Where runs are logged: which MLflow store, and under which experiment names."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from twinbench.results.tracking.database import Database, database_uri

PREFIX_VARIABLE = "TWINBENCH_EXPERIMENT_PREFIX"


@dataclass(frozen=True)
class Location:
    """The store for a folder of results, `out`. Nothing here imports MLflow before `client` does."""

    out: Path
    uri: str
    prefix: str  # of every experiment's name
    default: bool  # the folder's own `mlflow.db`, since the user named no store

    @classmethod
    def of(cls, out: Path, uri: str | None = None, prefix: str | None = None) -> "Location":
        """What isn't given comes from the environment, and else is the default."""
        named = uri or os.environ.get("MLFLOW_TRACKING_URI")
        prefix = os.environ.get(PREFIX_VARIABLE, "") if prefix is None else prefix
        return cls(out, named or database_uri(out / "mlflow.db"), prefix, default=not named)

    def __str__(self) -> str:
        return str(self.database.path) if self.database else self.redact(self.uri).partition("?")[0]

    @staticmethod
    def redact(text: str) -> str:
        """On one line, and without the credentials of any address in it."""
        return re.sub(r"//[^/\s]*@", "//", " ".join(text.split()))

    @cached_property
    def database(self) -> Database | None:
        """The SQLite file, if the store is one."""
        return Database.at(self.uri)

    def lock(self) -> FileLock:
        """For one command at a time: two that open a fresh SQLite store together corrupt it."""
        return FileLock((self.database.path.parent if self.database else self.out) / ".mlflow.lock")

    @contextmanager
    def client(self) -> Iterator[Any]:
        """An `MlflowClient`, under the lock. A missing SQLite store is made first."""
        from mlflow import MlflowClient

        with self.lock():
            if self.database is None:
                yield MlflowClient(self.uri)
                return
            with self.database.opened(self.uri):
                yield MlflowClient(self.uri)
