"""What a local MLflow store is known to hold, so that a run which is reused needn't import MLflow."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from twinbench.core.files import atomic_file
from twinbench.results.tracking.database import SqliteStore


@dataclass(frozen=True)
class Ledger:
    """A file beside the store. It counts only while nobody else has changed the store, or moved it."""

    database: SqliteStore

    def logged(self) -> set[tuple[str, str]]:
        """The experiment and version of runs that the store is sure to hold."""
        return {(experiment, version) for experiment, version in (self._read() or {}).values()}

    def is_current(self) -> bool:
        """Whether the store is as we left it."""
        return self._read() is not None

    @contextmanager
    def updated(self) -> Iterator[dict[str, list[str]]]:
        """Around our own use of the store. It yields the experiment and version by slot, to be filled in."""
        entries = self._read() or {}
        yield entries
        with atomic_file(self._file) as draft:
            draft.write_text(json.dumps({"stamp": self.database.stamp(), "entries": entries}))

    @property
    def _file(self) -> Path:
        return self.database.path.with_name(f".{self.database.path.name}.twinbench.json")

    def _read(self) -> dict[str, list[str]] | None:
        try:
            content = json.loads(self._file.read_bytes())
            return dict(content["entries"]) if content["stamp"] == self.database.stamp() else None
        except (OSError, ValueError, KeyError, TypeError):
            return None
