"""A folder on this machine."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from twinbench.datasets.sources.audience import Audience
from twinbench.datasets.sources.file_system import FolderContents, Status, joined
from twinbench.datasets.sources.tree import FileTree


class LocalFolder(FileTree):
    """A folder at any depth, or just one file.

    Args:
        path: The folder or the file.
        leave_out: Folders within it that go unmentioned, such as its own index.
    """

    def __init__(self, path: Path | str, leave_out: Iterable[Path] = ()) -> None:
        path = Path(path)
        super().__init__(str(path))
        self._root = path
        if path.is_file():
            self._root, self.only_file = path.parent, path.name
        self._start = "" if self._root == Path() else str(self._root / "_")[:-1]
        root = self._root.resolve()
        self._own_folders = (root, *root.parents)
        self._linked: set[str] = set()
        inside = [each for each in map(Path.resolve, leave_out) if each.is_relative_to(root)]
        self._left_out = {each.relative_to(root).as_posix() for each in inside}

    def __getstate__(self) -> dict[str, object]:
        """A worker only reads files."""
        return {**vars(self), "_linked": set()}

    @property
    def title(self) -> str:
        """The name of the file or the folder, also where it was given as `.`."""
        return self.only_file or self._root.resolve().name

    def contents(self, folder: str) -> FolderContents:
        """The names in a folder. One that can be listed but not entered raises `OSError` too."""
        files, folders, links = [], [], []
        os.stat(f"{self._root / folder}/.")  # noqa: PTH116  # Path would drop the dot
        with os.scandir(self._root / folder) as entries:
            for entry in entries:
                if not _is_folder(entry):
                    files.append(entry.name)
                    if entry.is_symlink():
                        self._linked.add(joined(folder, entry.name))
                elif entry.is_symlink():
                    links.append(entry.name)
                elif joined(folder, entry.name) not in self._left_out:
                    folders.append(entry.name)
        return FolderContents(files, folders, links)

    def status(self, path: str) -> Status:
        """The stamp changes even if a tool sets the file's time back."""
        # Making a Path for each file would double the time of a listing.
        status = os.stat(self._start + path)  # noqa: PTH116
        audience = Audience.of(self._start + path, status)
        if path in self._linked:  # the folders around its target guard it too
            for folder in set((self._root / path).resolve().parents).difference(self._own_folders):
                audience = audience.shared_with(Audience.of(folder))
        return Status(status.st_size, file_stamp(status), audience)

    def fetch(self, path: str) -> AbstractContextManager[Path]:
        """The file itself."""
        return nullcontext(self._root / path)

    def location_of(self, path: str) -> str:
        """The path, which is relative if the folder's own is."""
        return self._start + path if path else self.location

    def local_path(self, path: str) -> Path:
        """The path under the folder."""
        return self._root / path

    def folder_audience(self, folder: str) -> Audience:
        """Those whom the folder's permissions let enter it."""
        return Audience.of(self._root / folder)


def file_stamp(status: os.stat_result) -> str:
    """A local file's stamp, which changes whenever the file does."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link that leads nowhere, or in a circle
        return False
