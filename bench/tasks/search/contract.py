"""The contract of a retriever."""

from __future__ import annotations

import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from twinbench.core.arrays import Floats, Ints, near_top
from twinbench.core.contracts import Method, State
from twinbench.core.errors import UserError
from twinbench.core.sequences import Lazy, batches
from twinbench.core.table import Table
from twinbench.tasks.search.lake import RecordFile, unpacked


class Hits(NamedTuple):
    """The answer to one query: distinct positions in the lake, and their scores, the highest first."""

    positions: Ints
    scores: Floats

    @classmethod
    def best(
        cls, scores: Floats | Sequence[float], k: int, positions: Ints | Sequence[int] | None = None
    ) -> Hits:
        """The k highest scores with their positions. Equal scores come in the order of their positions.

        Args:
            scores: The tables' scores, in any order.
            k: How many to keep at most.
            positions: The position of each score's table. By default, `scores` covers the lake in order.
        """
        values = np.asarray(scores)
        if values.dtype.kind != "f":  # unsigned counts and booleans can't be negated
            values = values.astype(np.float64)
        # A NaN ranks last.
        chosen = near_top(np.where(np.isnan(values), -np.inf, values), k)
        found = chosen if positions is None else np.asarray(positions)[chosen]
        order = np.lexsort((found, -values[chosen]))[:k]
        return cls(found[order].astype(np.int64), values[chosen][order].astype(np.float64))


@dataclass(frozen=True)
class Previous:
    """The index that a new one replaces, made by the same fitted retriever. Reusing it is optional."""

    folder: Path  # read-only
    positions: Ints  # for each table of the new index, its position in the old one, or -1


class Retriever(Method):
    """Indexes a lake, then returns the best tables for each query.

    Define index() and search(), fit() if there is something to learn, and search_text() to answer keywords
    and questions too. The boards and `twinbench index` call fit(), read(), write_index() and open_index(),
    in that order; by default the last three keep the packed tables and call index() on them. To keep an
    index of your own on disk, see `StoredRetriever`.

    A lake is a lazy sequence: each access decodes a table, so go through it once, and don't keep it all.
    Its order comes from content alone. No file name and no judgment ever reaches a retriever.
    """

    task = "search"
    # Whether it re-ranks a list of candidates. A larger k then brings in new ones, so a board doesn't raise k
    # to find the end of a tie.
    reranks: ClassVar[bool] = False
    # The default of the option `expand`. A table method may also set this, and `search_revision`.
    expand_by_default: ClassVar[bool] = False
    # Raise it in place of `version` when only the search task's scores change. Saved models, indexes and the
    # records of other tasks then stay current. The search task's records have the sum of the two.
    search_revision: ClassVar[int] = 0
    # A board keeps the lake's readings here, so that timing the retriever doesn't read the lake again.
    _kept_readings: Sequence[bytes] = ()

    def fit(self, lake: Sequence[Table]) -> None:
        """Learn from unlabelled tables. An index that is updated later keeps what was learned here."""

    def require_readable(self, tables: Sequence[Table]) -> None:
        """Raise UserError if it can't read these tables, taken as a whole. By default it reads anything."""

    @abstractmethod
    def index(self, lake: Sequence[Table]) -> None:
        """Make `lake` the one that search() answers from."""

    @abstractmethod
    def search(self, queries: Sequence[Table], k: int) -> Sequence[tuple[Ints, Floats]]:
        """Find the best tables of the open index. The caller removes copies of the query.

        Args:
            queries: The tables to search by. The answer to one must not depend on the others.
            k: The most hits for a query. It may exceed the lake's size.

        Returns:
            For each query, positions in the lake and their finite scores, the highest first, as `Hits.best`
            gives them. Fewer than k hits say that all other tables tie for the last rank.
        """

    def search_text(self, texts: Sequence[str], k: int) -> Sequence[tuple[Ints, Floats]]:
        """Answer keywords or questions as search() answers tables. By default they are refused."""
        raise UserError("This method can't search by a text. Use one that can, such as sketch or bm25.")

    @classmethod
    def takes_text(cls) -> bool:
        """Whether it defines search_text()."""
        return cls.search_text is not Retriever.search_text

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """What the index needs of each table.

        A reading depends on its table and on the fitted retriever alone, so that it can be kept between
        updates, and made in another process.
        """
        return [table.pack() for table in tables]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Write the index of a lake into an empty folder, which may be moved afterwards.

        `readings` is lazy, never empty, in the order of positions, and may be gone through several times.
        Lake-wide statistics, such as idf, are made here and belong in the folder, not in state().
        """
        RecordFile.write(folder, readings)

    def open_index(self, folder: Path) -> None:
        """Make what write_index() wrote the index that search() answers from. The folder is read-only."""
        self.index(unpacked(RecordFile(folder)))

    def neighbours(self, readings: Sequence[bytes], positions: Ints, k: int) -> Sequence[tuple[Ints, Floats]]:
        """As search(), for tables of the open index. Expansion by neighbours asks this of every table.

        Define it to spare them a second reading. By default they are read again, and given to search().

        Args:
            readings: The readings of the whole lake.
            positions: The positions of the tables whose neighbours are wanted.
            k: The most hits for a table. They may come from a shortlist.
        """
        raise NotImplementedError

    @classmethod
    def finds_neighbours(cls) -> bool:
        """Whether it defines neighbours()."""
        return cls.neighbours is not Retriever.neighbours

    def state(self) -> State:
        """What fit() learned. By default, every attribute that prepare() didn't add."""
        return {name: value for name, value in super().state().items() if name != "_kept_readings"}


class StoredRetriever(Retriever):
    """A retriever whose index is a folder of its own files, so that opening it costs next to nothing.

    Define write_index(), open_index() and search(), and usually read(). state() is taken after fit() and
    before open_index().
    """

    @abstractmethod
    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """See `Retriever.write_index`. Stream: a million readings don't fit in memory."""

    @abstractmethod
    def open_index(self, folder: Path) -> None:
        """See `Retriever.open_index`. Map the files rather than load them."""

    def index(self, lake: Sequence[Table]) -> None:
        """Build the index in a temporary folder, which lasts as long as this retriever."""
        self._scratch = scratch_folder()
        self.open_index(build_index(self, lake, Path(self._scratch.name)))


def checked_readings(retriever: Retriever, tables: Sequence[Table]) -> list[bytes]:
    """Call read(), and raise UserError if its answer breaks the contract."""
    readings = list(retriever.read(tables))
    if len(readings) != len(tables) or not all(isinstance(each, bytes) for each in readings):
        raise UserError(f"{type(retriever).__name__}.read() must return one bytes object for each table.")
    return readings


def read_lake(retriever: Retriever, lake: Sequence[Table], folder: Path) -> RecordFile:
    """Read each table once, into files of `folder`."""
    from twinbench.core.progress import progress_bar

    def readings() -> Iterator[bytes]:
        for tables in batches(lake):
            yield from checked_readings(retriever, tables)
            advance(len(tables))

    with progress_bar("Indexing", len(lake)) as advance:
        return RecordFile.write(folder, readings())


def build_index(retriever: Retriever, lake: Sequence[Table], scratch: Path) -> Path:
    """Read each table once and write the index, all under `scratch`. Returns the index's folder."""
    readings, folder = read_lake(retriever, lake, scratch / "readings"), scratch / "index"
    folder.mkdir()
    retriever.write_index(Lazy(readings.__getitem__, range(len(readings))), folder)
    return folder


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """A temporary folder that is deleted with its last reference, unless mapped files prevent that."""
    return tempfile.TemporaryDirectory(prefix="twinbench-index-", ignore_cleanup_errors=True)
