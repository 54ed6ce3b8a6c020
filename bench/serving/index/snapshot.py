"""What searches see of an index: the state in which the last finished update left it."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import AliasChoices, Field

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.core.plug_ins import is_built_in
from twinbench.core.problems import quoted
from twinbench.core.record import Record
from twinbench.core.registry import MethodReference
from twinbench.core.sequences import Lazy
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.sources.contract import Source
from twinbench.datasets.sources.references import local_path, open_source, read_table
from twinbench.serving.index.catalogue import Packed, as_bytes, as_text, published_keys, published_record
from twinbench.serving.index.folders import matches
from twinbench.serving.index.recipe import Recipe, still_reads
from twinbench.serving.stored_model import Model
from twinbench.tasks.search.contract import Retriever


class SnapshotRecord(Record):
    """A snapshot's settings, method and folders, which the catalogue stores as JSON."""

    source: str  # as a URI, without any password
    recipe: Recipe
    vectors: str = ""  # the folder in the index that the retriever wrote
    size: int = 0  # the number of distinct tables
    encoding: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    reader: str = ""
    # What `Recipe.provenance` gave. Format 2 stores it as "maker".
    provenance: dict[str, str] = Field(
        default_factory=dict, validation_alias=AliasChoices("provenance", "maker")
    )
    checksums: dict[str, str] = Field(default_factory=dict)
    names: str = ""  # the folder of the index of names, if the method takes texts
    name_checksums: dict[str, str] = Field(default_factory=dict)
    has_samples: bool = True  # whether it may hold only a sample of some table


class Origin(NamedTuple):
    """Where an indexed table came from: its entry's path in the source, and that entry's stamp then."""

    path: str
    stamp: str
    position: int


class Snapshot:
    """Each distinct table has a position, and a name for each place that holds it."""

    def __init__(self, index: Path, connection: sqlite3.Connection) -> None:
        """Read the current snapshot. The caller must have begun a transaction."""
        text = published_record(connection)
        if text is None:
            raise UserError(f"The index in {index} was never finished. Run `twinbench index` again.")
        try:
            self.record = SnapshotRecord.model_validate_json(text)
            self.keys = published_keys(connection)  # the catalogue's key for each position
        except ValueError as error:
            raise UserError(f"The catalogue in {index} is damaged. Index into a new folder.") from error
        self.index, self.connection, self._text = index, connection, text
        self.folder = index / Path(self.record.vectors).name

    def is_current(self) -> bool:
        """Whether no update has changed the tables or the retriever's files since."""
        return published_record(self.connection) == self._text

    @property
    def title(self) -> str:
        """A short name for the indexed source."""
        return Path(local_path(self.record.source) or self.record.source.partition("?")[0]).name

    def names(self, position: int) -> list[str]:
        """The names of the table at this position, in sorted order."""
        query = "SELECT DISTINCT name FROM published WHERE key = ? ORDER BY name"
        return [as_text(name) for (name,) in self.connection.execute(query, (int(self.keys[position]),))]

    def all_names(self) -> Iterator[tuple[int, str]]:
        """Every name with its table's position, sorted by position and then by name."""
        rows = self.connection.execute("SELECT DISTINCT key, name FROM published ORDER BY name").fetchall()
        self._require_current()
        positions = self._positions_of(np.array([key for key, _ in rows], np.int64))
        order = np.argsort(positions, kind="stable").tolist()
        return ((int(positions[row]), as_text(rows[row][1])) for row in order)

    def origin(self, name: str) -> Origin:
        """Where the table with this name came from."""
        query = "SELECT path, stamp, key FROM published WHERE name = ?"
        row = self.connection.execute(query, (as_bytes(name),)).fetchone()
        if row is None:
            self._require_current()
            raise UserError(f"{self.index} holds no table {quoted(name)}. Name one that `search` lists.")
        return Origin(as_text(row[0]), row[1], int(self._positions_of(row[2])))

    def position_of(self, table: Table) -> int | None:
        """Where the index holds this very table, if it does."""
        query = "SELECT key FROM tables JOIN published USING (key) WHERE digest = ?"
        row = self.connection.execute(query, (Packed.of(table).digest,)).fetchone()
        return int(self._positions_of(row[0])) if row else None

    def table(self, position: int) -> Table:
        """The table at this position as it was stored, which is a sample if it is long."""
        return self.unpack(self._packed(position))

    def stored(self) -> Lazy[bytes]:
        """All tables by position, for `unpack`."""
        return Lazy(self._packed, range(len(self.keys)))

    @staticmethod
    def unpack(stored: bytes) -> Table:
        """A table from the catalogue."""
        try:
            return Table.unpack(stored)
        except ValueError as error:
            raise UserError("A table in the index is damaged. `twinbench index` reads it again.") from error

    @cached_property
    def source(self) -> Source:
        """The indexed source. If it is gone, `UserError` is raised."""
        return open_source(self.record.source)

    def reference(self, name: str) -> str:
        """The path or URL of an indexed table, as `compare` and `stack` take it. It has no password."""
        path = self.origin(name).path
        part = name[len(path) :] if name == path or name.startswith(f"{path}#") else f"#{name}"
        try:
            return self.source.reference(path) + part
        except (UserError, OSError):  # the source is gone
            return f"{local_path(self.record.source) or self.record.source}/{path}{part}"

    def read_source(self, name: str, cap: Cap) -> Table:
        """An indexed table as it is now, read again from where it lives."""
        with guessed_encodings():  # the update has named them
            return read_table(self.reference(name), cap, self.record.encoding)

    def _probes(self) -> tuple[list[Table], list[bytes]]:
        """A few tables, and what the method read in them."""
        rows = self.connection.execute(
            "SELECT packed, reading FROM probes JOIN tables USING (key)"
        ).fetchall()
        return [self.unpack(packed) for packed, _ in rows], [reading for _, reading in rows]

    def is_intact(self) -> bool:
        """Whether the retriever's files are as they were written."""
        return matches(self.folder, self.record.checksums)

    def names_folder(self) -> Path | None:
        """The folder of the index of names, or None if it is missing or damaged."""
        folder = self.index / Path(self.record.names).name
        return folder if self.record.names and matches(folder, self.record.name_checksums) else None

    def retriever(self, model: Model[Any], method: MethodReference | None) -> Retriever:
        """Open the retriever. Damaged files are refused, and so is a method that has changed since."""
        if not self.is_intact():
            raise UserError(f"The vectors in {self.index} are damaged. `twinbench index` writes them again.")
        retriever = self.record.recipe.retriever(model)
        then, now = self.record.provenance, self.record.recipe.provenance(model, retriever, method)
        changed = any(now[name] != then[name] for name in now.keys() & then.keys())
        if changed or not (is_built_in(type(model.method)) or still_reads(retriever, *self._probes())):
            raise UserError(
                f"{self.record.recipe.method} has changed since it made {self.index}. "
                "`twinbench index` brings that up to date."
            )
        retriever.open_index(self.folder)
        return retriever

    def _packed(self, position: int) -> bytes:
        query = "SELECT packed FROM tables WHERE key = ?"
        row = self.connection.execute(query, (int(self.keys[position]),)).fetchone()
        if row is None:
            self._require_current()
        return bytes(row[0]) if row else b""

    def _positions_of(self, keys: Ints | int) -> Ints:
        order, in_order = self._sorted_keys
        return np.asarray(order[np.searchsorted(in_order, keys).clip(max=len(order) - 1)])

    @cached_property
    def _sorted_keys(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.keys)
        return order, self.keys[order]

    def _require_current(self) -> None:
        """Fail if an update has replaced the snapshot. A long job holds no lock, so that can happen."""
        if not self.is_current():
            raise UserError(f"{self.index} was updated meanwhile. Run this again.")
