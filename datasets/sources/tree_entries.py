"""What a tree lists: table files, archives and databases to fetch, and tables that are folders."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path
from typing import BinaryIO, Self

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.problems import problem
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.files import DOCUMENT_EXTENSIONS, NoTableError, read_named, read_one
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.other_content import OtherContent, other_content
from twinbench.datasets.sources.audience import EVERYONE, Audience
from twinbench.datasets.sources.contract import Entry, Problem, Source, open_container
from twinbench.datasets.sources.file_system import FileSystem, FolderContents
from twinbench.datasets.sources.selection import Selection

_MAY_HOLD_NO_TABLE = (".txt", *DOCUMENT_EXTENSIONS)
_DEEPEST_ARCHIVE = 3


@dataclass(frozen=True, kw_only=True, slots=True)
class TreeEntry(Entry):
    """A file or a folder of a tree, with the stamp that it had when it was listed."""

    tree: FileSystem
    path: str
    listed_stamp: str

    def stamp(self) -> str | None:
        """The stamp that it had when it was listed."""
        return self.listed_stamp or None

    def is_visible(self) -> bool:
        """Another machine may have no such path, or something else there."""
        local = self.tree.local_path(self.path)
        return local is None or local.is_dir() or (local.is_file() and local.stat().st_size == self.size)


@dataclass(frozen=True, kw_only=True, slots=True)
class TableFile(TreeEntry):
    """A file in one of the readers' formats."""

    def read(self, cap: Cap, encoding: str | None = None, part: str = "") -> Table:
        """`part` is a table's number, sheet or id."""
        with self.tree.fetch(self.path) as local:
            return read_one(self._input(local, cap, encoding), part)

    def tables(self, cap: Cap, encoding: str | None, problems: list[Problem]) -> dict[str, Table]:
        """The file's tables, told apart after a # if there are several. Prose raises `NoTableError`."""
        with self.tree.fetch(self.path) as local:
            file = self._input(local, cap, encoding)
            try:
                return read_named(file, self.name)
            except NoTableError as error:
                if file.extension in _MAY_HOLD_NO_TABLE:
                    raise
                raise UserError(str(error)) from error  # an empty CSV file is an export that failed

    def other_content(self, encoding: str | None, part: str) -> OtherContent | None:
        """What a workbook or a document holds beside the table `part`."""
        with self.tree.fetch(self.path) as local:
            return other_content(self._input(local, Cap(), encoding), part)

    def _input(self, local: Path, cap: Cap, encoding: str | None) -> InputFile:
        if local == self.tree.local_path(self.path):
            return InputFile(local, encoding, cap)
        return InputFile(self.location, encoding, cap, partial(open_binary, local))


def open_binary(file: Path) -> BinaryIO:
    """Open a file's bytes, as the opener of an `InputFile` must."""
    return file.open("rb")


@dataclass(frozen=True, kw_only=True, slots=True)
class FetchedContainer(TreeEntry):
    """An archive or a database file that must be fetched to be listed. So it is one entry, with one stamp.

    Attributes:
        selection: Which of its tables are wanted.
    """

    selection: Selection

    def stamp(self) -> str | None:
        """The file's stamp. It also changes with the patterns, since those decide which tables it gives."""
        patterns = self.selection.include, self.selection.exclude
        if self.listed_stamp and any(patterns):
            return f"{self.listed_stamp} {digest(patterns)[:16]}"
        return self.listed_stamp or None

    def read(self, cap: Cap, encoding: str | None = None, part: str = "") -> Table:
        """`part` is a table's name within it."""
        with self.tree.fetch(self.path) as local:
            try:
                entry, rest = self._source(local).find(part)
                return entry.read(cap, encoding, rest)
            except UserError as error:
                raise self._renamed(error, local) from error

    def tables(self, cap: Cap, encoding: str | None, problems: list[Problem]) -> dict[str, Table]:
        """The tables of its wanted entries that can be read."""
        tables: dict[str, Table] = {}
        with self.tree.fetch(self.path) as local:
            try:
                entries = self._source(local).listing(self.selection).entries
            except UserError as error:
                raise self._renamed(error, local) from error
            for name, entry in sorted(entries.items()):
                try:
                    tables |= replace(entry, name=f"{self.name}#{name}").tables(cap, encoding, problems)
                except NoTableError:
                    continue
                except UserError as error:
                    problems.append(Problem.of(f"{self.location}#{name}", self._renamed(error, local)))
        return tables

    def other_content(self, encoding: str | None, part: str) -> OtherContent | None:
        """What the file within it that holds the table `part` holds besides."""
        with self.tree.fetch(self.path) as local:
            entry, rest = self._source(local).find(part)
            return entry.other_content(encoding, rest)

    def _source(self, local: Path) -> Source:
        if self.name.lower().count(".zip#") >= _DEEPEST_ARCHIVE:
            raise problem(local, None, f"Lies within {_DEEPEST_ARCHIVE} archives. Unpack the outer ones.")
        source = open_container(local, self.path)
        if source is None:  # many programs call their files .db
            raise NoTableError(f"{local}: Not a known kind of archive or database. Check its extension.")
        return source

    def _renamed(self, error: UserError, local: Path) -> UserError:
        return type(error)(str(error).replace(str(local), self.location))


@dataclass(frozen=True, kw_only=True, slots=True)
class FolderTable(TreeEntry):
    """A table that is stored as a folder of files. A new kind is a subclass in a file of `kinds/`."""

    files: Sequence[str]

    @classmethod
    def of(cls, tree: FileSystem, folder: str, files: Sequence[str], part: str = "") -> Self:
        """The entry that changes whenever one of `files` does. `part` tells several in one folder apart."""
        statuses = [tree.status(path) for path in files]
        stamps = [each.stamp for each in statuses]
        audiences = [each.audience for each in statuses]
        audiences += map(tree.folder_audience, {path.rpartition("/")[0] for path in files} - {""})
        suffix = f"#{part}" if part else ""
        return cls(
            name=(folder or tree.title) + suffix,
            location=tree.location_of(folder) + suffix,
            size=sum(each.size for each in statuses),
            audience=reduce(Audience.shared_with, audiences, EVERYONE),
            tree=tree,
            path=folder,
            listed_stamp=digest(files, stamps)[:32] if all(stamps) else "",
            files=files,
        )

    @classmethod
    @abstractmethod
    def found_in(
        cls, tree: FileSystem, folder: str, contents: FolderContents
    ) -> tuple[list[Entry], FolderContents]:
        """The tables of this kind that a folder is, and what else the folder holds."""
