"""Where runs are logged: which MLflow store, and under which experiment names."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from twinbench.results.tracking.database import SqliteStore, database_uri
from twinbench.results.tracking.ledger import Ledger
from twinbench.results.tracking.moving import follow_move

PREFIX_VARIABLE = "TWINBENCH_EXPERIMENT_PREFIX"
_POOL_VARIABLE = "MLFLOW_SQLALCHEMYSTORE_POOLCLASS"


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
    def database(self) -> SqliteStore | None:
        """The SQLite file, if the store is one."""
        return SqliteStore.at(self.uri)

    def lock(self) -> FileLock:
        """For one command at a time: two that open a fresh SQLite store together corrupt it."""
        return FileLock((self.database.path.parent if self.database else self.out) / ".mlflow.lock")

    def logged(self) -> set[tuple[str, str]]:
        """The experiment and version of runs that the store is known to hold, without asking MLflow."""
        return Ledger(self.database).logged() if self.database else set()

    @contextmanager
    def client(self) -> Iterator[Any]:
        """An `MlflowClient`, under the lock. A missing SQLite store is made, and a moved one followed."""
        with self.lock():
            yield self._open()

    @contextmanager
    def client_for_logging(self) -> Iterator[tuple[Any, dict[str, list[str]]]]:
        """As `client`, with the entries of the store's ledger, in which to note what it holds."""
        with self.lock(), ExitStack() as stack:
            entries = stack.enter_context(Ledger(self.database).updated()) if self.database else {}
            yield self._open(), entries

    def _open(self) -> Any:
        from mlflow import MlflowClient

        if self.database is None:
            return MlflowClient(self.uri)
        if not self.database.path.exists():
            self.database.create()
        as_we_left_it = Ledger(self.database).is_current()
        with _without_pool():
            client = MlflowClient(self.uri)
        if not as_we_left_it:
            follow_move(client, self.database)
        return client


@contextmanager
def _without_pool() -> Iterator[None]:
    """Pooled connections would go on writing to a file that has been replaced."""
    if _POOL_VARIABLE in os.environ:
        yield
        return
    os.environ[_POOL_VARIABLE] = "NullPool"
    try:
        yield
    finally:
        del os.environ[_POOL_VARIABLE]
