"""What searches see of an index: the state in which the last finished update left it."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.core.record import Record
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.serving.index.catalogue import as_text, published_keys, stored_blobs
from twinbench.serving.index.folders import matches
from twinbench.serving.index.recipe import Recipe, is_built_in, path_of, still_reads
from twinbench.serving.stored_model import Model
from twinbench.tasks.search.contract import Retriever
from twinbench.tasks.search.lake import Lazy


class SnapshotRecord(Record):
    """As the catalogue holds it."""

    source: str  # the indexed folder, as a URI
    recipe: Recipe
    vectors: str  # the folder in the index that the retriever wrote
    size: int  # the number of distinct tables
    encoding: str | None = None
    reader: str = ""
    maker: dict[str, str] = Field(default_factory=dict)
    checksums: dict[str, str] = Field(default_factory=dict)


class Snapshot:
    """Each distinct table has a position, and a name for each file that holds it."""

    def __init__(self, index: Path, connection: sqlite3.Connection, record: SnapshotRecord) -> None:
        self.index, self.connection, self.record = index, connection, record
        self.folder = index / Path(record.vectors).name

    @property
    def title(self) -> str:
        """A short name for the indexed source."""
        return path_of(self.record.source).name

    def names(self, position: int) -> list[str]:
        """In sorted order."""
        rows = self.connection.execute("SELECT name FROM entries WHERE position = ?", (position,))
        return [as_text(name) for (name,) in rows]

    def all_names(self) -> Iterator[tuple[int, str]]:
        """Each with its position."""
        rows = self.connection.execute("SELECT position, name FROM entries")
        return ((position, as_text(name)) for position, name in rows)

    def table(self, position: int) -> Table:
        """As it was stored: a sample, if it is long."""
        query = "SELECT packed FROM tables JOIN entries USING (key) WHERE position = ?"
        return self.unpack(stored_blobs(self.connection, query, [position])[0])

    def stored(self) -> Lazy[bytes]:
        """All tables, for `unpack`. They stay the same if the index is updated meanwhile."""
        return stored_blobs(self.connection, "SELECT packed FROM tables WHERE key = ?", self.keys())

    def lake(self) -> Sequence[Table]:
        """All tables by position, each decoded when it is asked for."""
        stored = self.stored()
        return Lazy(lambda position: self.unpack(stored[position]), range(len(stored)))

    def keys(self) -> Ints:
        """The catalogue's key for each position."""
        return published_keys(self.connection)

    @staticmethod
    def unpack(stored: bytes) -> Table:
        """A table from the catalogue."""
        try:
            return Table.unpack(stored)
        except ValueError as error:
            raise UserError("A table in the index is damaged. `twinbench index` reads it again.") from error

    def probes(self) -> tuple[list[Table], list[bytes]]:
        """A few tables, and what the method read in them."""
        rows = self.connection.execute(
            "SELECT packed, reading FROM probes JOIN tables USING (key)"
        ).fetchall()
        return [self.unpack(packed) for packed, _ in rows], [reading for _, reading in rows]

    def is_intact(self) -> bool:
        """Whether the retriever's files are as they were written."""
        return matches(self.folder, self.record.checksums)

    def damaged(self) -> UserError:
        """The error for files that aren't."""
        return UserError(f"The vectors in {self.index} are damaged. `twinbench index` writes them again.")

    def retriever(self, model: Model[Any], method: MethodReference | None) -> Retriever:
        """Ready to search. It refuses damaged files, and a method that isn't the one that wrote them."""
        if not self.is_intact():
            raise self.damaged()
        retriever = self._retriever(model)
        then, now = self.record.maker, self.record.recipe.maker(model, retriever, method)
        changed = any(now[name] != then[name] for name in now.keys() & then.keys())
        if changed or not (is_built_in(type(model.method)) or still_reads(retriever, *self.probes())):
            raise UserError(
                f"{self.record.recipe.method} has changed since it made {self.index}. "
                "`twinbench index` brings that up to date."
            )
        self._open_files(retriever)
        return retriever

    def _retriever(self, model: Model[Any]) -> Retriever:
        return self.record.recipe.retriever(model)

    def _open_files(self, retriever: Retriever) -> None:
        retriever.open_index(self.folder)
