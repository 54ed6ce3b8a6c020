"""A folder of Parquet files that are one table, as Spark, Hive, DuckDB, Polars and pandas write them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import unquote

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file, problem, quoted
from twinbench.core.table import Table
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.files import EXTENSIONS, PARQUET_EXTENSIONS
from twinbench.datasets.readers.input_file import InputFile
from twinbench.datasets.readers.tidy import tidy_tables
from twinbench.datasets.sources.contract import Entry
from twinbench.datasets.sources.file_system import FileSystem, FolderContents, is_hidden, joined
from twinbench.datasets.sources.tree_entries import FolderTable, open_binary

_PARTITION = re.compile(r"(?P<column>[^=]+)=(?P<value>.*)")
_PART_NAME = re.compile(r"part[-.]\d+|[0-9a-f]{32}-\d+")
_MARKERS = {"_SUCCESS", "_metadata", "_common_metadata"}
_MISSING_VALUE = "__HIVE_DEFAULT_PARTITION__"

# A column's names in the header's rows, and how many columns before it have the same.
_Column = tuple[tuple[str, ...], int]


@dataclass(frozen=True, kw_only=True, slots=True)
class PartitionedParquet(FolderTable):
    """The rows of all its files, with a column for each `column=value` folder. Columns go by their names."""

    @classmethod
    def found_in(
        cls, tree: FileSystem, folder: str, contents: FolderContents
    ) -> tuple[list[Entry], FolderContents]:
        """The tables in its `column=value` folders, or else the one whose parts are its own files."""
        partitions = [name for name in contents.folders if _PARTITION.fullmatch(name)]
        files = _files_under(tree, folder, partitions)
        if files:
            others = [name for name in contents.folders if not _PARTITION.fullmatch(name)]
            tables: list[Entry] = [
                cls.of(tree, folder, paths, part) for part, paths in _by_table(files).items()
            ]
            return tables, contents._replace(files=_without_bookkeeping(contents.files), folders=others)
        own = sorted(name for name in _without_bookkeeping(contents.files) if _is_parquet(name))
        if not own:
            return [], contents
        is_marked = _is_parquet(folder or tree.title) or not _MARKERS.isdisjoint(contents.files)
        if not (is_marked or all(map(_PART_NAME.match, own))):
            return [], contents
        files = [joined(folder, name) for name in own]
        rest = FolderContents(
            [name for name in _without_bookkeeping(contents.files) if not _is_parquet(name)],
            _without_bookkeeping(contents.folders),
            contents.links,
        )
        return [cls.of(tree, folder, files)], rest

    def read(self, cap: Cap, encoding: str | None = None, part: str = "") -> Table:
        """The table, whose files are read one at a time."""
        if part:
            raise problem(self.location, None, f"Has no table {quoted(part)}. Leave out the #.")
        header: list[list[str]] = [[]]
        with in_file(self.location):
            if tables := tidy_tables(self._parts(header), "", cap, header=header):
                return tables[0]
            raise UserError("Its files have no columns. Write the table again.")

    def _parts(self, header: list[list[str]]) -> Iterator[Any]:
        """Arrow tables of text. `header` gains each column when a file first has it."""
        import pyarrow as pa

        from twinbench.datasets.readers.arrow_text import text_table
        from twinbench.datasets.readers.parquet import open_parquet

        known: dict[_Column, None] = {}
        for path in self.files:
            within = path[len(self.path) :].lstrip("/")
            with self.tree.fetch(path) as local, in_file(within):
                if not local.stat().st_size:
                    continue  # Spark leaves such files for tasks without rows
                with open_parquet(InputFile(within, opener=partial(open_binary, local))) as (names, parts):
                    own = _columns(names)
                    values = _partition_values(within, len(names))
                    for column in (*own, *values):
                        if column not in known:
                            known[column] = None
                            _add_column(header, column[0])
                    for rows in parts:
                        stored = dict(zip(own, rows.columns, strict=True))
                        yield text_table(
                            [
                                stored[each] if each in stored else pa.repeat(values.get(each, ""), len(rows))
                                for each in known
                            ]
                        )


def _is_parquet(name: str) -> bool:
    return name.lower().endswith(PARQUET_EXTENSIONS)


def _without_bookkeeping(names: Sequence[str]) -> list[str]:
    """Writers keep their markers, checksums and unfinished files under such names."""
    return [name for name in names if not (name.startswith("_") or is_hidden(name))]


def _files_under(tree: FileSystem, folder: str, partitions: Sequence[str]) -> list[str]:
    """The Parquet files in these subfolders. Nothing, if those hold other tables or other folders too."""
    files, pending = [], [joined(folder, name) for name in partitions]
    while pending:
        partition = pending.pop()
        contents = tree.contents(partition)
        inner = [name for name in contents.folders if _PARTITION.fullmatch(name)]
        if "_delta_log" in contents.folders or set(_without_bookkeeping(contents.folders)).difference(inner):
            return []
        pending += [joined(partition, name) for name in inner]
        for name in _without_bookkeeping(contents.files):
            if _is_parquet(name):
                files.append(joined(partition, name))
            elif name.lower().endswith(EXTENSIONS):
                return []
    return sorted(files)


def _by_table(files: list[str]) -> dict[str, list[str]]:
    """Writers number their files. Where a partition holds, say, orders and customers, each is a table."""
    names = [path.rpartition("/")[2] for path in files]
    partitions = {path.rpartition("/")[0] for path in files}
    if len(partitions) == len(files) or any(re.search(r"\d", name) for name in names):
        return {"": files}
    tables: dict[str, list[str]] = {}
    for name, path in zip(names, files, strict=True):
        tables.setdefault(name, []).append(path)
    return tables


def _columns(header: Sequence[Sequence[str]]) -> list[_Column]:
    seen: Counter[tuple[str, ...]] = Counter()
    columns = []
    for names in zip(*header, strict=True):
        columns.append((names, seen[names]))
        seen[names] += 1
    return columns


def _partition_values(path: str, header_rows: int) -> dict[_Column, str]:
    values = {}
    for found in filter(None, map(_PARTITION.fullmatch, path.split("/")[:-1])):
        names = (unquote(found["column"]), *[""] * (header_rows - 1))
        values[names, 0] = "" if found["value"] == _MISSING_VALUE else unquote(found["value"])
    return values


def _add_column(header: list[list[str]], names: tuple[str, ...]) -> None:
    while len(header) < len(names):
        header.append([""] * len(header[0]))
    for depth, row in enumerate(header):
        row.append(names[depth] if depth < len(names) else "")
