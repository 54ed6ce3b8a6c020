"""A folder's tables, found by the names that people call them."""

import unicodedata
from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from pydantic import Field

from twinbench.core.files import COMPRESSED_EXTENSIONS
from twinbench.core.problems import problem, quoted
from twinbench.core.table import Table
from twinbench.datasets.folder.layout import find_one
from twinbench.datasets.folder.settings import FolderSettings
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.files import COLLECTION, read_named
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.sources.contract import Entry
from twinbench.datasets.sources.local import LocalFolder
from twinbench.datasets.sources.selection import Selection

TABLE_HOLDERS = ("tables", COLLECTION, f"{COLLECTION}.gz")


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def find_tables(folder: Path) -> Path | None:
    """The subfolder or the file that holds a labelled folder's tables."""
    return find_one(folder, TABLE_HOLDERS)


class TableSettings(FolderSettings, frozen=True):
    """dataset.toml beside tables."""

    max_rows: int = Field(default=10_000, ge=1)  # a longer table is sampled, since all are held at once


class TableFinder:
    """The tables beside a file of labels. A table file is read only once something names it."""

    def __init__(self, labels: Path, settings: TableSettings) -> None:
        self._labels = labels
        self._cap, self._encoding = Cap(settings.max_rows), settings.encoding
        holder = find_tables(labels.parent)
        if holder is None:
            raise problem(labels, None, f"No tables beside it. Put them in tables/ or in {COLLECTION}.")
        self._holder = holder
        self.tables: dict[str, Table] = {}  # those read so far, by full name
        self._found: dict[str, str] = {}
        self._parts: dict[str, dict[str, list[str]]] = {}  # by file: the names that fit what follows its #
        self._files: dict[str, Entry] = {}
        # From the strictest spelling to the loosest: each maps it to the files or ids that it fits.
        self._spellings: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(4)]
        if holder.name.lower() != "tables":
            self.tables = read_named(InputFile(holder, self._encoding, self._cap), holder.name)
            for name in self.tables:
                self._spellings[0][name].add(name)
                self._spellings[-1][name.casefold()].add(name)
        else:
            for entry in LocalFolder(holder).listing(Selection(include=("*",))).entries.values():
                self._add_file(entry)

    def find(self, name: str, line: int) -> str:
        """The full name of the table that a line of the labels calls `name`."""
        if name not in self._found:
            self._found[name] = self._look_up(name, line)
        return self._found[name]

    def _add_file(self, entry: Entry) -> None:
        file = _composed(entry.name)
        self._files[file] = entry
        parts = PurePosixPath(file)
        unpacked = parts.with_suffix("") if parts.suffix.lower() in COMPRESSED_EXTENSIONS else parts
        stem = unpacked.with_suffix("")
        spellings = ([file], [str(stem)], [parts.name, stem.name])
        for known, names in zip(self._spellings, spellings, strict=False):
            for name in names:
                known[name].add(file)
                self._spellings[-1][name.casefold()].add(file)

    def _fits(self, name: str) -> list[str]:
        as_path = name.replace("\\", "/").removeprefix("./")
        for spelling in (name, as_path, as_path.removeprefix("tables/")):
            keys = (spelling, spelling, spelling, spelling.casefold())
            for known, key in zip(self._spellings, keys, strict=True):
                if key in known:
                    return sorted(known[key])
        return []

    def _look_up(self, name: str, line: int) -> str:
        part = ""
        fits = self._fits(name)
        for position, sign in enumerate(name if self._files else ""):
            if sign == "#" and not fits:
                fits, part = self._fits(name[:position]), name[position + 1 :]
        if len(fits) == 1 and self._files:
            parts = self._read(fits[0])
            fits = parts.get(part) or parts.get(part.casefold(), [])
        if len(fits) > 1:
            cause = f"{quoted(name)} could be {quoted(fits[0])} or {quoted(fits[1])}. Write the full name."
            raise problem(self._labels, line, cause)
        if not fits:
            near = get_close_matches(name, {*self._spellings[1], *self.tables}, n=1)
            cure = (
                f"Did you mean {quoted(near[0])}?" if near else "Add it with some text, or correct the name."
            )
            raise problem(self._labels, line, f"No table {quoted(name)} in {self._holder.name}. {cure}")
        return fits[0]

    def _read(self, file: str) -> dict[str, list[str]]:
        if file not in self._parts:
            tables = self._files[file].tables(self._cap, self._encoding, [])
            tables = {_composed(name): table for name, table in tables.items()}
            self.tables |= tables
            parts = {table.sheet.casefold(): [name] for name, table in tables.items()}
            parts |= {name.removeprefix(file).removeprefix("#") or "1": [name] for name in tables}
            self._parts[file] = parts | {"": list(tables)}
        return self._parts[file]

    def originals(self) -> dict[str, str]:
        """For each table found, the first name in sorted order of those found with the same content."""
        first: dict[tuple[Table, int | None], str] = {}
        originals = {}
        for name in sorted(set(self._found.values())):
            table = self.tables[name]
            # Long tables that differ may have the same sample.
            originals[name] = first.setdefault((table, table.checksum), name)
        return originals
