"""Sources that hold files in folders: on a disk, in an archive, or in an object store."""

from __future__ import annotations

import re
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path, PurePosixPath
from typing import BinaryIO, NamedTuple, Self

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.problems import in_file, problem
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.files import EXTENSIONS, NoTableError, read_named, read_one
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.sources.audience import EVERYONE, Audience
from twinbench.datasets.sources.contract import (
    Entry,
    Listing,
    Problem,
    Source,
    container_extensions,
    kinds_of,
    open_container,
)
from twinbench.datasets.sources.selection import Selection

HIDDEN, OUR_OWN, UNKNOWN_KIND = "hidden", "written by twinbench", "not a known kind of table file"

# Formats that often hold no table, so that it is no fault if one doesn't.
_DOCUMENT_EXTENSIONS = {
    ".txt",
    ".json",
    ".html",
    ".htm",
    ".xhtml",
    ".xml",
    ".nxml",
    ".md",
    ".markdown",
    ".tex",
}
# Settings that would pass for a table, or for a broken one, since they hold lists or comments.
_SETTINGS_FILE = re.compile(
    r"(^|/)(package|datapackage|composer|[jt]sconfig[^/]*|appsettings[^/]*|settings|config|[^/]+[._-]config"
    r"|[^/]+[.-]lock|[^/]+\.schema)\.json$",
    re.IGNORECASE,
)
_DEEPEST_ARCHIVE = 3
_SYSTEM_NAMES = {"__MACOSX", "lost+found", "$RECYCLE.BIN", "System Volume Information", "node_modules"}
_RESULT_FILES = {"result.json", "predictions.parquet"}
# The files that show that twinbench wrote a folder: an index, a model, or a result.
_OWN_FILES = ({"catalogue.sqlite"}, {"model.json", "state.json"}, _RESULT_FILES)


class Contents(NamedTuple):
    """The names in one folder. Links to folders aren't followed."""

    files: Sequence[str]
    folders: Sequence[str]
    links: Sequence[str] = ()


class Status(NamedTuple):
    """Of a file. Its stamp changes whenever its content does, and is empty where nothing tells."""

    size: int
    stamp: str
    audience: Audience = EVERYONE


class FileTree(Source):
    """A kind of tree lists one folder and fetches one file. What the files are is decided here.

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
        """Of a file that `contents` named."""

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
            return _Walk(self, selection).run()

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


def is_hidden(name: str) -> bool:
    """Whether a file or a folder belongs to the system or to a program, and holds no data of the user's."""
    return name.startswith((".", "~$")) or name in _SYSTEM_NAMES


def joined(folder: str, name: str) -> str:
    """The path of a name in a folder of a tree."""
    return f"{folder}/{name}" if folder else name


@dataclass(frozen=True, kw_only=True, slots=True)
class TreeEntry(Entry):
    """A file or a folder of a tree, with the stamp that it had when it was listed."""

    tree: FileTree
    path: str
    listed_stamp: str

    def stamp(self) -> str | None:
        """As it was listed."""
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
        """Several are told apart after a #. Prose and settings raise `NoTableError`."""
        with self.tree.fetch(self.path) as local:
            file = self._input(local, cap, encoding)
            try:
                return read_named(file, self.name)
            except NoTableError as error:
                if file.extension in _DOCUMENT_EXTENSIONS:
                    raise
                raise UserError(str(error)) from error  # an empty CSV file is an export that failed

    def _input(self, local: Path, cap: Cap, encoding: str | None) -> InputFile:
        if local == self.tree.local_path(self.path):
            return InputFile(local, encoding, cap)
        return InputFile(self.location, encoding, cap, partial(open_binary, local))


def open_binary(file: Path) -> BinaryIO:
    """For the opener of an `InputFile`."""
    return file.open("rb")


@dataclass(frozen=True, kw_only=True, slots=True)
class FetchedContainer(TreeEntry):
    """An archive or a database file that must be fetched to be listed. So it is one entry, with one stamp."""

    def read(self, cap: Cap, encoding: str | None = None, part: str = "") -> Table:
        """`part` is a table's name within it."""
        with self.tree.fetch(self.path) as local:
            try:
                entry, rest = self._source(local).find(part)
                return entry.read(cap, encoding, rest)
            except UserError as error:
                raise self._renamed(error, local) from error

    def tables(self, cap: Cap, encoding: str | None, problems: list[Problem]) -> dict[str, Table]:
        """Those of its entries that can be read."""
        tables: dict[str, Table] = {}
        with self.tree.fetch(self.path) as local:
            try:
                entries = self._source(local).listing(Selection()).entries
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

    def _source(self, local: Path) -> Source:
        if self.name.lower().count(".zip#") >= _DEEPEST_ARCHIVE:
            raise problem(local, None, f"Lies within {_DEEPEST_ARCHIVE} archives. Unpack the outer ones.")
        source = open_container(local, self.path)
        if source is None:
            raise problem(local, None, "Not a known kind of archive or database. Check its extension.")
        return source

    def _renamed(self, error: UserError, local: Path) -> UserError:
        return type(error)(str(error).replace(str(local), self.location))


@dataclass(frozen=True, kw_only=True, slots=True)
class FolderTable(TreeEntry):
    """A table that is stored as a folder of files. A new kind is a subclass in a file of `kinds/`."""

    files: Sequence[str]

    @classmethod
    def of(cls, tree: FileTree, folder: str, files: Sequence[str], part: str = "") -> Self:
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
    def found_in(cls, tree: FileTree, folder: str, contents: Contents) -> tuple[list[Entry], Contents]:
        """The tables of this kind that a folder is, and what else the folder holds."""


@contextmanager
def temporary_file(path: str) -> Iterator[Path]:
    """Where a tree may put its copy of a file, in a folder that only this user can open."""
    with tempfile.TemporaryDirectory(prefix="twinbench-") as folder:
        yield Path(folder, f"fetched{PurePosixPath(path).suffix[:16]}")


class _Walk:
    """One listing of a tree."""

    def __init__(self, tree: FileTree, selection: Selection) -> None:
        self._tree, self._selection = tree, selection
        self._listing = Listing()
        self._seen_ahead: dict[str, Contents] = {}

    def run(self) -> Listing:
        tree = self._tree
        if tree.only_file:
            self._add_file(tree.only_file, EVERYONE)
            return self._listing
        pending = self._add_folder("", EVERYONE)
        while pending:
            folder, audience = pending.pop()
            try:
                pending += self._add_folder(folder, audience)
            except FileNotFoundError:
                continue  # deleted since its parent was listed
            except OSError as error:
                reason = f"can't be listed ({error.strerror or error})"
                self._listing.unlisted[folder] = Problem(tree.location_of(folder), reason)
        return self._listing

    def _add_folder(self, folder: str, audience: Audience) -> list[tuple[str, Audience]]:
        """Returns the subfolders that remain to be listed."""
        contents = self._seen_ahead.pop(folder, None) or self._tree.contents(folder)
        if folder and self._is_our_own(folder, contents):
            self._pass_over(folder, OUR_OWN)
            return []
        if folder:
            audience = audience.shared_with(self._tree.folder_audience(folder))
        for kind in kinds_of(FolderTable):
            tables, contents = kind.found_in(self._tree, folder, contents)
            for table in tables:
                if self._selection.wants(table.name):
                    self._listing.add(replace(table, audience=table.audience.shared_with(audience)))
        for name in contents.links:
            self._pass_over(joined(folder, name), HIDDEN if is_hidden(name) else "a link to a folder")
        for name in contents.files:
            if is_hidden(name):
                self._pass_over(joined(folder, name), HIDDEN)
            else:
                self._add_file(joined(folder, name), audience)
        subfolders = []
        for name in contents.folders:
            path = joined(folder, name)
            if is_hidden(name):
                self._pass_over(path, HIDDEN)
            elif not self._selection.excludes(path):
                subfolders.append((path, audience))
        return subfolders

    def _is_our_own(self, folder: str, contents: Contents) -> bool:
        """A folder of results is known by the results one level down."""
        files = set(contents.files)
        if any(names <= files for names in _OWN_FILES):
            return True
        if "model.json" in files and any(name.startswith("state-") for name in contents.folders):
            return True
        for name in contents.folders:
            path = joined(folder, name)
            try:
                self._seen_ahead[path] = self._tree.contents(path)
            except OSError:
                continue  # reported when its own turn comes
            if _RESULT_FILES.issubset(self._seen_ahead[path].files):
                return True
        return False

    def _add_file(self, path: str, audience: Audience) -> None:
        is_table_file = path.lower().endswith(EXTENSIONS)
        if not is_table_file and not path.lower().endswith(container_extensions()):
            self._pass_over(path, UNKNOWN_KIND)
            return
        if path.endswith(".json") and _SETTINGS_FILE.search(path) and not self._is_asked_for(path):
            self._pass_over(path, "settings, which are read only if --include names them")
            return
        local = None if is_table_file else self._tree.local_path(path)
        if self._selection.excludes(path) or not (local or self._selection.wants(path)):
            return
        location = self._tree.location_of(path)
        try:
            size, stamp, readers = self._tree.status(path)
            audience = audience.shared_with(readers)
            if local:
                self._add_container(local, path, audience)
                return
        except (UserError, OSError) as error:
            self._listing.unreadable[path] = Problem.of(location, error)
            return
        kind = TableFile if is_table_file else FetchedContainer
        self._listing.add(
            kind(
                name=path,
                location=location,
                size=size,
                audience=audience,
                tree=self._tree,
                path=path,
                listed_stamp=stamp,
            )
        )

    def _add_container(self, file: Path, path: str, audience: Audience) -> None:
        source = open_container(file, path)
        if source is None:
            self._pass_over(path, UNKNOWN_KIND)
            return
        inner, outer = source.listing(self._selection.inside(path)), self._listing
        for name, entry in inner.entries.items():
            outer.add(replace(entry, name=f"{path}#{name}", audience=audience))
        outer.passed_over |= {f"{path}#{name}": each for name, each in inner.passed_over.items()}
        outer.unreadable |= {f"{path}#{name}": each for name, each in inner.unreadable.items()}

    def _is_asked_for(self, path: str) -> bool:
        return bool(self._tree.only_file) or self._selection.asks_for(path)

    def _pass_over(self, path: str, reason: str) -> None:
        if self._selection.wants(path):
            self._listing.passed_over[path] = Problem(self._tree.location_of(path), reason)
