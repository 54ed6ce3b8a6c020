"""The folders that an index writes beside its catalogue. It deletes no others, whatever their names."""

import hashlib
import shutil
import sqlite3
import uuid
from collections.abc import Collection
from pathlib import Path

from xxhash import xxh3_64


class OwnFolders:
    """Notes each folder in the catalogue before making it, so that a killed update's can be cleared."""

    def __init__(self, index: Path, connection: sqlite3.Connection) -> None:
        self._index, self._connection = index, connection

    def new(self, kind: str) -> Path:
        """Make an empty folder whose name starts with `kind`."""
        folder = self._index / f"{kind}-{uuid.uuid4().hex[:12]}"
        self.note(folder.name)
        folder.mkdir()
        return folder

    def note(self, name: str, purpose: str | None = None) -> None:
        """Record a folder as the index's own and, once it is finished, what it serves."""
        self.withdraw(purpose)
        with self._connection as connection:
            connection.execute("REPLACE INTO folders VALUES (?, ?)", (name, purpose))

    def withdraw(self, purpose: str | None) -> None:
        """Record that no folder serves this purpose any more."""
        with self._connection as connection:
            connection.execute("UPDATE folders SET purpose = NULL WHERE purpose = ?", (purpose,))

    def serving(self, purpose: str) -> Path | None:
        """The folder last noted with this purpose."""
        row = self._connection.execute("SELECT name FROM folders WHERE purpose = ?", (purpose,)).fetchone()
        return self._index / Path(row[0]).name if row else None

    def keep_only(self, kept: Collection[str | None]) -> None:
        """Delete the index's other folders."""
        for (name,) in self._connection.execute("SELECT name FROM folders").fetchall():
            if name not in kept and name.startswith(("model-", "names-", "vectors-")):
                self.delete(self._index / Path(name).name)

    def delete(self, folder: Path) -> None:
        """Delete one of the index's folders, and its note."""
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            with self._connection as connection:
                connection.execute("DELETE FROM folders WHERE name = ?", (folder.name,))


def checksums(folder: Path) -> dict[str, str]:
    """A checksum of each file under a folder, by its path there. It takes about as long as reading them."""
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): _checksum(file) for file in files}


def matches(folder: Path, expected: dict[str, str]) -> bool:
    """Whether the folder's files are as they were written."""
    return folder.is_dir() and all(
        (folder / name).is_file() and _checksum(folder / name) == each for name, each in expected.items()
    )


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxh3_64).hexdigest()
