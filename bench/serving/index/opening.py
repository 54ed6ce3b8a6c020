"""Opening an index's catalogue, to read it or to update it, whatever its format and permissions."""

from __future__ import annotations

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from twinbench.core.errors import UserError
from twinbench.core.files import is_draft
from twinbench.core.progress import notice
from twinbench.serving.index.catalogue import (
    CATALOGUE_FILE,
    Catalogue,
    connect,
    format_version,
    index_errors,
    is_old,
    published_record,
)
from twinbench.serving.index.folders import OwnFolders
from twinbench.serving.index.migration import copy_old_index
from twinbench.serving.index.snapshot import Snapshot

_LOCK, _JOURNAL, _NEW_CATALOGUE = ".lock", f"{CATALOGUE_FILE}-journal", "migrating.sqlite"


class ReadOnlyCatalogue(ExitStack):
    """A connection for searches, to the catalogue itself or to a private copy that stands in for it.

    Attributes:
        folder: Holds the model and the retriever's files that the catalogue names.
    """

    def __init__(self, index: Path) -> None:
        super().__init__()
        self.folder = self._index = index
        self._is_copy = False
        self._identity = self._identity_now()
        try:
            self.connection = connect(index / CATALOGUE_FILE)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY or not (index / _JOURNAL).is_file():
                raise
            self.connection = connect(self._rolled_back_copy())
        self.callback(lambda: self.connection.close())

    def is_current(self) -> bool:
        """False once the catalogue has been replaced, as with its whole folder, or can no longer be read."""
        # This comes first: a connection to a replaced file would take the new one's journal for its own.
        if self._identity_now() != self._identity:
            return False
        try:
            format_version(self.connection)
        except sqlite3.OperationalError:
            return False
        return True

    def private_folder(self) -> Path:
        """Make a temporary folder for a copy of the catalogue. Any change to the index outdates that copy."""
        if not self._is_copy:
            self._is_copy = True
            self._identity = self._identity_now()
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="twinbench-index-")))

    def switch_to(self, connection: sqlite3.Connection, folder: Path) -> None:
        """Read a migrated copy from now on."""
        self.connection.close()
        self.connection, self.folder = connection, folder

    def _rolled_back_copy(self) -> Path:
        """Copy a catalogue whose update was killed during a commit. Only a writer can undo that in place."""
        folder = self.private_folder()
        for name in (_JOURNAL, CATALOGUE_FILE):
            shutil.copyfile(self._index / name, folder / name)
        if self._identity_now() != self._identity:
            raise UserError(f"{self._index} was updated meanwhile. Run this again.")
        return folder / CATALOGUE_FILE

    def _identity_now(self) -> tuple[int, ...]:
        try:
            status = (self._index / CATALOGUE_FILE).stat()
        except (FileNotFoundError, NotADirectoryError):
            cure = f"Make one with `twinbench index FOLDER --index {self._index}`."
            raise UserError(f"{self._index} holds no index. {cure}") from None
        return status.st_dev, status.st_ino, status.st_mtime_ns if self._is_copy else 0


@contextmanager
def open_snapshot(index: Path) -> Iterator[Snapshot]:
    """The tables and names of an index of any format, as they are now. The index isn't written to."""
    with index_errors(index), ReadOnlyCatalogue(index) as opened:
        if is_old(opened.connection):
            copy = connect(opened.private_folder() / CATALOGUE_FILE)
            copy_old_index(index, opened.connection, Catalogue(copy))
            opened.switch_to(copy, index)
        with opened.connection as connection:
            connection.execute("BEGIN")
            snapshot = Snapshot(index, connection)
        yield snapshot


def is_writable(index: Path) -> bool:
    """Whether a search may write to the index. Only its owner may, so that all its files stay theirs."""
    paths = (index, index / CATALOGUE_FILE)
    is_owner = not hasattr(os, "getuid") or paths[1].stat().st_uid == os.getuid()
    return is_owner and all(os.access(each, os.W_OK) and each.stat().st_mode & 0o200 for each in paths)


@contextmanager
def open_for_update(index: Path) -> Iterator[Catalogue]:
    """The catalogue, for one update at a time. When the block finishes, unused folders are deleted.

    An old catalogue is copied into a new one, which replaces it only if the block finishes.
    """
    _require_room(index)
    file, new_file = index / CATALOGUE_FILE, index / _NEW_CATALOGUE
    with _locked(index), index_errors(index):
        if not file.exists():
            file.touch()  # SQLite would keep the group from writing, whatever the umask allows
        with closing(connect(file)) as connection:
            migrates = is_old(connection)
            if migrates:
                new_file.touch(0o600)
                shutil.copymode(file, new_file)
                with closing(connect(new_file)) as new:
                    catalogue = Catalogue(new)
                    copy_old_index(index, connection, catalogue)
                    yield catalogue
            else:
                yield Catalogue(connection)
        if migrates:
            new_file.replace(file)
        with closing(connect(file)) as connection:
            if published_record(connection):
                record = Snapshot(index, connection).record
                OwnFolders(index, connection).keep_only([record.recipe.model, record.names, record.vectors])


def _require_room(index: Path) -> None:
    if index.is_file():
        raise UserError(f"{index} is a file. Name a new folder for --index.")
    index.mkdir(parents=True, exist_ok=True)
    present = {each.name for each in index.iterdir() if not is_draft(each)} - {_LOCK}
    if present and CATALOGUE_FILE not in present:
        raise UserError(f"{index} holds other files, and no index. Name a new folder for --index.")


def _locked(index: Path) -> FileLock:
    lock = FileLock(index / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        notice(f"Waiting for another update of {index} to finish.")
    else:
        lock.release()
    return lock
