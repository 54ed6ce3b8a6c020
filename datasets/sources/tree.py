"""Sources that hold files in folders: on a disk, in an archive, or in an object store."""

from __future__ import annotations

import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from twinbench.core.problems import in_file
from twinbench.datasets.sources.audience import EVERYONE, Audience
from twinbench.datasets.sources.contract import Entry, Listing, Source
from twinbench.datasets.sources.selection import Selection
from twinbench.datasets.sources.walk import Walk


class Contents(NamedTuple):
    """The names in one folder. Links to folders aren't followed."""

    files: Sequence[str]
    folders: Sequence[str]
    links: Sequence[str] = ()


class Status(NamedTuple):
    """A file's size, stamp and readers. The stamp changes with the content, and is empty if nothing tells."""

    size: int
    stamp: str
    audience: Audience = EVERYONE


class FileTree(Source):
    """A kind of tree lists one folder and fetches one file. `Walk` decides what the files are.

    Paths are relative to the root, which is the empty path. Failures are raised as `OSError`.

    Attributes:
        only_file: If set, the source is just this file of the root.
    """

    only_file: str = ""

    @abstractmethod
    def contents(self, folder: str) -> Contents:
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

    def listing(self, selection: Selection) -> Listing:
        """At any depth."""
        with in_file(self.location):
            return Walk(self, selection).run()

    def reference(self, name: str) -> str:
        """A root that is itself a table gives that table its name."""
        title = self.title
        if not self.only_file and (name == title or name.startswith(f"{title}#")):
            root = self.contents("")
            if {name, title}.isdisjoint([*root.files, *root.folders]):
                return self.location + name.removeprefix(title)
        return self.location_of(name)

    def find(self, name: str) -> tuple[Entry, str]:
        """Within a single file, or a root that is itself several tables, a name leaves out the root's own."""
        if self.only_file:
            return super().find("")[0], name
        in_root = f"{self.title}#{name}"
        return super().find(in_root if name and self.listing(Selection(only=[in_root])).entries else name)


@contextmanager
def temporary_file(path: str) -> Iterator[Path]:
    """Where a tree may put its copy of a file, in a folder that only this user can open."""
    with tempfile.TemporaryDirectory(prefix="twinbench-") as folder:
        yield Path(folder, f"fetched{PurePosixPath(path).suffix[:16]}")
