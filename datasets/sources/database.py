"""What the kinds of database share: how tables are named and listed, and how rows become text."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file, problem, quoted
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.cells import value_text
from twinbench.datasets.readers.tidy import tidy_tables
from twinbench.datasets.sources.audience import EVERYONE, Audience
from twinbench.datasets.sources.contract import Entry, Listing, Problem, Source
from twinbench.datasets.sources.local import file_stamp
from twinbench.datasets.sources.selection import Selection

# A database doesn't say how much work a table is, so a few of them go to each worker.
_ASSUMED_BYTES = 2**19


class Relation(NamedTuple):
    """A table or a view, as its database knows it. `schema` is empty for the default one."""

    table: str
    schema: str = ""
    is_view: bool = False

    @property
    def name(self) -> str:
        """The name that users see, with its schema unless that is the default one."""
        return f"{self.schema}.{self.table}" if self.schema else self.table


class TableSchema(NamedTuple):
    """A table's or a view's name, its columns in order, and the table that each foreign key refers to."""

    name: str
    columns: tuple[str, ...]
    referenced_tables: tuple[str, ...] = ()


class Database(Source):
    """A kind of database opens it read-only for each call, and quotes every name that it puts in a query."""

    default_schema = ""  # its name may be left out

    @abstractmethod
    def relations(self) -> list[Relation]:
        """Its tables and views, without the system's own."""

    @abstractmethod
    def read(self, relation: Relation, cap: Cap) -> Table:
        """A table's rows, streamed."""

    @abstractmethod
    def describe(self, relations: Sequence[Relation]) -> list[TableSchema]:
        """The columns and foreign keys of each. No row is read."""

    def stamp(self, relation: Relation) -> str | None:
        """See `Entry.stamp`."""
        return None

    def audience(self) -> Audience:
        """Who may read it, as far as this machine can tell."""
        return EVERYONE

    def listing(self, selection: Selection) -> Listing:
        """A view repeats other tables' rows and may take any time to run, so it must be asked for."""
        listing = Listing()
        with in_file(self.location):
            relations, audience = self.relations(), self.audience()
        for relation in relations:
            name = relation.name
            if name in listing.entries:  # one of the two has a dot in its own name
                name = f'"{relation.schema or self.default_schema}"."{relation.table}"'
            location = self.reference(name)
            if selection.asks_for(name) if relation.is_view else selection.wants(name):
                listing.add(
                    DatabaseTable(
                        name=name,
                        location=location,
                        size=_ASSUMED_BYTES,
                        audience=audience,
                        database=self,
                        relation=relation,
                    )
                )
            elif selection.wants(name):
                listing.passed_over[name] = Problem(
                    location, "a view, which is read only if --include names it"
                )
        return listing

    def find(self, name: str) -> tuple[Entry, str]:
        """As `Source.find`, but the name may also spell out the default schema."""
        in_default = name.removeprefix(f"{self.default_schema}.")
        if in_default != name and name not in self.listing(Selection(only=[name])).entries:
            name = in_default
        return super().find(name)


class DatabaseFile(Database):
    """A database in one local file, with perhaps a write-ahead log beside it."""

    log_suffix: ClassVar[str]

    @property
    def log_file(self) -> Path:
        """Where the latest changes may be."""
        return Path(f"{Path(self.location).resolve()}{self.log_suffix}")

    def stamp(self, relation: Relation) -> str | None:
        """The stamp of the whole file, which doesn't tell which of its tables changed."""
        stamps = []
        with suppress(FileNotFoundError):
            stamps.append(file_stamp(Path(self.location).stat()))
            log = self.log_file.stat()  # SQLite's readers change its ctime
            stamps.append(f"{log.st_size} {log.st_mtime_ns}")
        return " ".join(stamps) or None

    def audience(self) -> Audience:
        """Those whom the file's permissions let read it."""
        return Audience.of(self.location)


@dataclass(frozen=True, kw_only=True, slots=True)
class DatabaseTable(Entry):
    """A table or a view. Like a file's name, its name is no part of its content."""

    database: Database
    relation: Relation

    def stamp(self) -> str | None:
        """The table's stamp. The database is asked only now, since it may have to scan the table."""
        return self.database.stamp(self.relation)

    def read(self, cap: Cap, encoding: str | None = None, part: str = "") -> Table:
        """The table. `encoding` is ignored, since the driver decodes the text."""
        if part:
            raise problem(self.location, None, f"Has no table {quoted(part)}. Name just one after #.")
        with in_file(self.location):
            return self.database.read(self.relation, cap)

    def is_visible(self) -> bool:
        """Another machine may not have a database's file."""
        return not isinstance(self.database, DatabaseFile) or Path(self.database.location).is_file()


def table_from_rows(names: Sequence[str], rows: Iterable[Sequence[object]], cap: Cap) -> Table:
    """The table of a cursor's rows, which hold Python values."""
    texts = (list(map(value_text, row)) for row in rows)
    if tables := tidy_tables(texts, "", cap, header=[names]):
        return tables[0]
    raise UserError("The table has no columns. Leave it out.")


def quoted_name(name: str) -> str:
    """The name in double quotes, as standard SQL writes an identifier."""
    return '"' + name.replace('"', '""') + '"'


def starts_with(file: Path, signature: bytes, offset: int = 0) -> bool:
    """Whether a file has these bytes. Many programs call their files .db."""
    with file.open("rb") as stream:
        return stream.read(offset + len(signature))[offset:] == signature
