"""What every source of tables does: list its entries with their stamps, and read each one's rows."""

from __future__ import annotations

import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from twinbench.core.errors import UserError, install_advice
from twinbench.core.problems import problem, quoted
from twinbench.core.table import Table
from twinbench.core.wording import first_few
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.other_content import OtherContent
from twinbench.datasets.sources.audience import EVERYONE, Audience
from twinbench.datasets.sources.selection import Selection

T = TypeVar("T")

_NOTES = re.compile(r"(^|/)(readme|licen[cs]e)[^/]*$", re.IGNORECASE)  # as downloads have beside a table
NO_TABLE = "holds no table"  # the reason for passing over prose and settings


class OutOfReach(UserError):
    """A server doesn't answer, or a driver is missing. That says nothing about the tables themselves."""


class Problem(NamedTuple):
    """Why a file, a folder or a database's table was left out. `path` is its full path or URL."""

    path: str
    reason: str

    @classmethod
    def of(cls, path: str, error: Exception) -> Problem:
        """The problem that an error stands for. If its message begins with the path, that is removed."""
        if isinstance(error, OSError):
            return cls(path, f"Can't be read ({error.strerror or error}).")
        start = str(problem(path, None, "")).removesuffix(": ")
        return cls(path, str(error).removeprefix(start).lstrip(",: "))

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@dataclass(frozen=True, kw_only=True, slots=True)
class Entry(ABC):
    """What changes and is read as a whole: a file, a partitioned table, or a table of a database.

    It is sent to worker processes, so it holds no open file or connection.

    Attributes:
        name: Its path within the source.
        location: Its full path or URL, without any password, as `compare` would take it.
        size: About how many bytes reading it takes. It only serves to share out the work.
        audience: Who may read it.
    """

    name: str
    location: str
    size: int = 0
    audience: Audience = EVERYONE

    @abstractmethod
    def stamp(self) -> str | None:
        """A text that changes whenever its tables do. None if only reading them would tell."""

    @abstractmethod
    def read(self, cap: Cap, encoding: str | None = None, part: str = "") -> Table:
        """Its only table, or the one called `part`. The rows are streamed into the readers' `tidy_tables`."""

    def tables(self, cap: Cap, encoding: str | None, problems: list[Problem]) -> dict[str, Table]:
        """All its tables, by their names within the source.

        A failure raises `UserError`. If it concerns only some of the tables, it is added to `problems`.
        """
        return {self.name: self.read(cap, encoding)}

    def other_content(self, encoding: str | None, part: str) -> OtherContent | None:
        """What it holds beside the table `part`, such as a workbook's formulas. Most entries hold nothing."""
        return None

    def is_visible(self) -> bool:
        """Whether this process, which may be a worker on another machine, sees what the command listed."""
        return True


@dataclass
class Listing:
    """What a source holds. Each part is keyed by the path within the source.

    Attributes:
        entries: What may hold tables.
        passed_over: What holds none, such as a picture.
        unreadable: What should hold tables, and can't be opened. Whether they are still there is unknown.
        unlisted: The folders that can't be listed.
    """

    entries: dict[str, Entry] = field(default_factory=dict)
    passed_over: dict[str, Problem] = field(default_factory=dict)
    unreadable: dict[str, Problem] = field(default_factory=dict)
    unlisted: dict[str, Problem] = field(default_factory=dict)

    def add(self, entry: Entry) -> None:
        """List an entry under its name."""
        self.entries[entry.name] = entry

    def hiding(self, name: str) -> Problem | None:
        """The folder or file, if any, that keeps the listing from telling whether an entry is there."""
        for path in (name, *holders_of(name)):
            if found := self.unlisted.get(path) or self.unreadable.get(path):
                return found
        return None


class Source(ABC):
    """A place where tables live. A new kind is a subclass in a file of `kinds/`, where it is found.

    A kind is opened with a URL if it sets `schemes`, and with a local file's path if it sets `extensions`.
    Such files are also opened where they lie in a folder, an archive or an object store.

    Attributes:
        location: Its path or URL, without any password. This alone is shown and stored.
    """

    schemes: ClassVar[tuple[str, ...]] = ()
    extensions: ClassVar[tuple[str, ...]] = ()

    def __init__(self, location: str) -> None:
        self.location = location

    @classmethod
    def claims_url(cls, scheme: str) -> bool:
        """Whether it opens URLs of this scheme."""
        return scheme in cls.schemes

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        """Whether it opens this file, which has one of its extensions."""
        return True

    @property
    def title(self) -> str:
        """A short name, such as a folder's or a database's own."""
        return self.location.partition("?")[0].rstrip("/").rpartition("/")[2]

    @abstractmethod
    def listing(self, selection: Selection) -> Listing:
        """The wanted entries, of which no row is read yet. If it can't be opened, `UserError` is raised."""

    def reference(self, name: str) -> str:
        """The path or URL of what is called `name` within it."""
        return f"{self.location}#{name}"

    def find(self, name: str) -> tuple[Entry, str]:
        """The entry that holds the table `name`, and the part of the name that picks it there.

        An empty name stands for the source's only entry.
        """
        candidates = [name, *(name[:end] for end in reversed(range(len(name))) if name[end] == "#")]
        entries = self.listing(Selection(only=candidates)).entries if name else {}
        for candidate in candidates:
            if candidate in entries:
                return entries[candidate], name[len(candidate) + 1 :]
        listing = self.listing(Selection())
        entries = listing.entries
        if name:  # databases ignore the case of names, so people do too
            alike = [each for each in entries.values() if each.name.casefold() == name.casefold()]
        else:
            alike = [each for each in entries.values() if len(entries) == 1 or not _NOTES.search(each.name)]
        if len(alike) == 1:
            return alike[0], ""
        if not entries and (failures := [*listing.unreadable.values(), *listing.unlisted.values()]):
            raise problem(failures[0].path, None, failures[0].reason)
        if not entries:
            raise problem(self.location, None, "No table found in it. Name a source that holds one.")
        names = sorted(entries)
        cause = f"Has no table {quoted(name)}" if name else f"Holds {len(names):,} tables"
        cure = f"Name one, as in {self.reference(names[0])}: it has {first_few(list(map(quoted, names)), 10)}"
        raise problem(self.location, None, f"{cause}. {cure}.")


def holders_of(name: str) -> Iterator[str]:
    """The folders and files within which a name lies, the outermost first."""
    return (name[:end] for end, sign in enumerate(name) if sign in "/#")


def kinds_of(base: Callable[..., T]) -> list[type[T]]:
    """The subclasses of `base` in `kinds/`, in the order of their files' names."""
    return [each for each in _classes_in_kinds() if base in each.__mro__]


@cache
def _classes_in_kinds() -> list[Any]:
    kinds = import_module(f"{__package__}.kinds")
    modules = [
        import_module(each.name) for each in pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}.")
    ]
    return [
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, type) and each.__module__ == module.__name__
    ]


@cache
def container_extensions() -> tuple[str, ...]:
    """The extensions of the files that are sources themselves, such as archives and databases."""
    return tuple(extension for kind in kinds_of(Source) for extension in kind.extensions)


def open_container(file: Path, name: str) -> Source | None:
    """The source that a local file is, if it is one. `name` gives its extension."""
    for kind in kinds_of(Source):
        if name.lower().endswith(kind.extensions) and kind.claims_file(file):
            return kind(str(file))
    return None


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import of a driver into advice to install the extra that brings it."""
    try:
        yield
    except ImportError as error:
        cure = install_advice(extra)
        raise OutOfReach(f"{purpose} needs {error.name or 'a driver'}. {cure}") from error
