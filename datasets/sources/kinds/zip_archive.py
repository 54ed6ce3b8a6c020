"""A zip archive, which reads as the folder that it would unpack to."""

from __future__ import annotations

import shutil
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file, parsing
from twinbench.datasets import limits
from twinbench.datasets.sources.audience import Audience
from twinbench.datasets.sources.file_system import FolderContents, Status, temporary_file
from twinbench.datasets.sources.local import file_stamp
from twinbench.datasets.sources.tree import FileTree

_ENCRYPTED = 1  # a flag of a member


class ZipArchive(FileTree):
    """A member's checksum is its stamp. Nothing is ever unpacked under a name that the archive gives."""

    extensions = (".zip",)

    def contents(self, folder: str) -> FolderContents:
        """The names that the archive's directory has in a folder."""
        directory = self._directory()
        return FolderContents(directory.files[folder], sorted(directory.folders[folder]))

    def status(self, path: str) -> Status:
        """Whoever may read the archive may read its members."""
        directory = self._directory()
        member = directory.members[path]
        return Status(member.file_size, f"{member.file_size} {member.CRC}", directory.audience)

    @contextmanager
    def fetch(self, path: str) -> Iterator[Path]:
        """Unpack a member into a temporary file, since readers need to seek."""
        with temporary_file(path) as copy:
            with in_file(self.location_of(path)):
                directory = self._directory()
                member = directory.members.get(path)
                if member is None:
                    raise UserError("No longer in the archive. Run this again.")
                if member.flag_bits & _ENCRYPTED:
                    raise UserError("It is encrypted. Unpack the archive with its password first.")
                limits.check_expansion(member.file_size, member.compress_size)
                with copy.open("wb") as target, parsing("zip"), directory.archive.open(member) as packed:
                    shutil.copyfileobj(packed, target)
            yield copy

    def location_of(self, path: str) -> str:
        """The archive's path, and the member's after a #."""
        return f"{self.location}#{path}" if path else self.location

    def _directory(self) -> _Directory:
        file = Path(self.location).absolute()
        return _open_directory(file, file_stamp(file.stat()))


class _Directory:
    """An open archive, with its members by folder."""

    def __init__(self, file: Path) -> None:
        self.audience = Audience.of(file)
        file.open("rb").close()  # a lack of permission isn't damage
        with parsing("zip"):
            self.archive = zipfile.ZipFile(file)
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.files: dict[str, list[str]] = defaultdict(list)
        self.folders: dict[str, set[str]] = defaultdict(set)
        for member in self.archive.infolist():
            name = member.filename.replace("\\", "/")  # as some Windows programs write it
            steps = [step for step in name.split("/") if step not in ("", ".")]
            if name.endswith("/") or not steps:
                continue
            limits.check_nesting(len(steps))
            if "/".join(steps) not in self.members:
                self.files["/".join(steps[:-1])].append(steps[-1])
            self.members["/".join(steps)] = member
            for depth, step in enumerate(steps[:-1]):
                self.folders["/".join(steps[:depth])].add(step)


@lru_cache(maxsize=4)
def _open_directory(file: Path, stamp: str) -> _Directory:
    """Reading the directory again for each member would take quadratic time."""
    return _Directory(file)
