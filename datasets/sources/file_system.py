"""Files in folders: on a disk, in an archive, or in an object store."""

from __future__ import annotations

import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from twinbench.datasets.sources.audience import EVERYONE, Audience
from twinbench.datasets.sources.contract import Source

_SYSTEM_NAMES = {
    "__MACOSX",
    "lost+found",
    "$RECYCLE.BIN",
    "System Volume Information",
    "Thumbs.db",
    "node_modules",
}


class FolderContents(NamedTuple):
    """The names in one folder. Links to folders aren't followed."""

    files: Sequence[str]
    folders: Sequence[str]
    links: Sequence[str] = ()


class Status(NamedTuple):
    """A file's size, stamp and readers. The stamp changes with the content, and is empty if nothing tells."""

    size: int
    stamp: str
    audience: Audience = EVERYONE


class FileSystem(Source):
    """Lists one folder and fetches one file, and knows nothing of what the files are.

    Paths are relative to the root, which is the empty path. Failures are raised as `OSError`.

    Attributes:
        only_file: If set, the source is just this file of the root.
    """

    only_file: str = ""

    @abstractmethod
    def contents(self, folder: str) -> FolderContents:
        """The names in a folder."""

    @abstractmethod
    def status(self, path: str) -> Status:
        """The status of a file that `contents` named."""

    @abstractmethod
    def fetch(self, path: str) -> AbstractContextManager[Path]:
        """A local file with that file's content, for the length of the block."""

    @abstractmethod
    def location_of(self, path: str) -> str:
        """The full path or URL of a file or a folder."""

    def local_path(self, path: str) -> Path | None:
        """Where a file or a folder lies on this machine, if it does."""
        return None

    def folder_audience(self, folder: str) -> Audience:
        """Who may enter a folder."""
        return EVERYONE


def is_hidden(name: str) -> bool:
    """Whether a file or a folder belongs to the system or to a program, and holds no data of the user's."""
    return name.startswith((".", "~$")) or name in _SYSTEM_NAMES


def joined(folder: str, name: str) -> str:
    """The path of a name in a folder of a tree."""
    return f"{folder}/{name}" if folder else name


@contextmanager
def temporary_file(path: str) -> Iterator[Path]:
    """Where a tree may put its copy of a file, in a folder that only this user can open."""
    with tempfile.TemporaryDirectory(prefix="twinbench-") as folder:
        yield Path(folder, f"fetched{PurePosixPath(path).suffix[:16]}")
