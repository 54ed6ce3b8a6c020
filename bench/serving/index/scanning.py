"""Reading a folder's new and changed files into the catalogue."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.progress import progress_bar
from twinbench.core.table import Table
from twinbench.datasets import readers
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import COLLECTION, named_tables
from twinbench.serving.index.catalogue import Catalogue, Packed
from twinbench.serving.index.pool import WorkerPool, in_commits
from twinbench.serving.index.snapshot import Snapshot
from twinbench.tasks.search.lake import sample

# A call to a worker reads this much, where opening a file counts for some bytes too.
CALL_BYTES, _BYTES_A_FILE = 4 * 2**20, 20_000
_COMPARED_TABLES = 21


@dataclass(frozen=True)
class Source:
    """A folder, and how its files are read."""

    folder: Path
    encoding: str | None
    max_rows: int | None

    def tables(self, path: str) -> dict[str, Table]:
        """Those of one file, by name. A sheet that holds just one of several is called by its own name."""
        tables = named_tables(self.folder / path, self.folder, encoding=self.encoding, max_rows=self.max_rows)
        sheets = Counter(table.sheet for table in tables.values())
        if len(tables) == 1 or list(sheets) == [""]:
            return tables
        # "#2" is the second table, whatever a sheet may be called.
        unclear = {"", *map(str, range(1, len(tables) + 1)), *(name for name in sheets if sheets[name] > 1)}
        return {
            name if each.sheet in unclear else f"{path}#{each.sheet}": each for name, each in tables.items()
        }

    def stamp(self, status: os.stat_result) -> str:
        """It changes whenever a file must be read again."""
        times = f"{status.st_mtime_ns} {status.st_ctime_ns}"
        return f"{status.st_size} {times} {readers.VERSION} {self.encoding} {self.max_rows}"


@dataclass
class Scan:
    """What reading some files gave."""

    tables: dict[str, dict[str, Packed]] = field(default_factory=dict)  # by path, then by name
    unreadable: dict[str, str] = field(default_factory=dict)  # the problem, by path
    guesses: dict[str, str] = field(default_factory=dict)


def scan(
    source: Source, files: Sequence[Path], catalogue: Catalogue, pool: WorkerPool
) -> tuple[set[str], Scan]:
    """Store the files that aren't stored as they are now.

    Returns:
        The paths of all readable files, and the problems and guesses. The tables are in the catalogue.
    """
    known, outcome = catalogue.stamps(), Scan()
    statuses: dict[str, os.stat_result] = {}
    for file in files:
        path = file.relative_to(source.folder).as_posix()
        try:
            statuses[path] = file.stat()
        except OSError as error:
            outcome.unreadable[path] = f"{file}: Can't be read ({error.strerror})."
    due = {path: each.st_size for path, each in statuses.items() if known.get(path) != source.stamp(each)}
    total = _cost(due)
    with progress_bar("reading files", total) as advance:
        for finished in in_commits(pool.results(_read_there, source, _calls(due), total)):
            # A worker on another machine may see no such files, or others.
            scans = [found or _read(source, sizes) for sizes, found in finished]
            catalogue.set_files(
                (path, source.stamp(statuses[path]), tables)
                for each in scans
                for path, tables in each.tables.items()
            )
            for each in scans:
                outcome.unreadable |= each.unreadable
                outcome.guesses |= each.guesses
            advance(sum(_cost(sizes) for sizes, _ in finished))
    return statuses.keys() - outcome.unreadable.keys(), outcome


def _cost(sizes: dict[str, int]) -> int:
    return sum(sizes.values()) + _BYTES_A_FILE * len(sizes)


def _calls(sizes: dict[str, int]) -> Iterator[tuple[dict[str, int], float]]:
    call: dict[str, int] = {}
    cost = 0
    for path, size in sizes.items():
        call[path] = size
        cost += size + _BYTES_A_FILE
        if cost >= CALL_BYTES:
            yield call, cost
            call, cost = {}, 0
    if call:
        yield call, cost


def _read_there(source: Source, sizes: dict[str, int]) -> Scan | None:
    with suppress(OSError):
        if all((source.folder / path).stat().st_size == size for path, size in sizes.items()):
            return _read(source, sizes)
    return None


def _read(source: Source, paths: dict[str, int]) -> Scan:
    # Once it has freed a block this large, glibc keeps the readers' buffers instead of mapping each anew.
    bytes(30 * 2**20)
    found = Scan()
    with guessed_encodings() as found.guesses:
        for path in paths:
            try:
                found.tables[path] = {name: Packed.of(table) for name, table in source.tables(path).items()}
            except (UserError, OSError) as error:
                found.unreadable[path] = str(error)
    return found


def holds_same_tables(source: Source, snapshot: Snapshot) -> bool:
    """Whether a folder is the indexed one, moved or copied: it has most of a sample of its tables."""
    positions = sample(range(snapshot.record.size), _COMPARED_TABLES)
    bodies: dict[str, set[int]] = {}
    same = 0
    for position in positions:
        name = snapshot.names(position)[0]
        for path in dict.fromkeys([name, name.rpartition("#")[0], name.partition("#")[0], COLLECTION]):
            with suppress(UserError, OSError), guessed_encodings():
                if (source.folder / path).is_file():
                    if path not in bodies:
                        bodies[path] = {hash(table.rows) for table in source.tables(path).values()}
                    same += hash(snapshot.table(position).rows) in bodies[path]
                    break
    return 2 * same > len(positions)
