"""The base of retrievers that embed each column, and match the columns of two tables one to one."""

import heapq
from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.sequences import batches
from twinbench.core.table import Table
from twinbench.methods.features.assignment import assignment_weight
from twinbench.methods.features.runs import offsets_of, ranges
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.indexes.vectors import MOST_FOR_EXACT, NearestVectors, write_vectors
from twinbench.tasks.search.contract import Hits, Previous, StoredRetriever

_SHORTLIST = 3  # times as many tables are matched as neighbours are wanted


class ColumnOwners:
    """Which of an index's columns belong to which table. A table's columns stand together."""

    def __init__(self, folder: Path) -> None:
        self.starts: Ints = ArrayStore(folder)["starts"]

    @classmethod
    def write(cls, folder: Path, widths: Sequence[int]) -> "ColumnOwners":
        """Store the owners, from each table's number of columns."""
        ArrayStore(folder).append(starts=offsets_of(np.array(widths)))
        return cls(folder)

    def tables(self, columns: Ints) -> Ints:
        """The distinct positions of the tables that hold these columns, ascending."""
        return np.unique(np.searchsorted(self.starts, columns, "right") - 1)

    def columns(self, tables: Ints) -> tuple[Ints, Ints]:
        """The positions of the tables' columns, and the offsets at which each table's start among them."""
        widths = self.starts[tables + 1] - self.starts[tables]
        return ranges(self.starts[tables], widths), offsets_of(widths)

    def previous_columns(self, previous: Previous | None) -> Previous | None:
        """`previous`, with a position for each column in place of each table."""
        if previous is None:
            return None
        widths, old = np.diff(self.starts), ColumnOwners(previous.folder).starts
        columns = ranges(old[previous.positions], widths)
        return Previous(previous.folder, np.where(np.repeat(previous.positions, widths) < 0, -1, columns))


class ColumnRetriever(StoredRetriever):
    """A table's score is the greatest total cosine of a one-to-one matching of its columns to the query's."""

    @property
    def threshold(self) -> float:
        """Two columns whose cosine is no higher stay apart. By default, 0."""
        return 0.0

    @property
    @abstractmethod
    def dimensions(self) -> int:
        """The length of a column's vector."""

    @abstractmethod
    def embed_columns(self, tables: Sequence[Table]) -> list[Floats]:
        """For each table, unit vectors (columns, dimensions), with at least one column."""

    def divisors(self, query_width: int, widths: Ints) -> Floats:
        """What each table's total is divided by. By default, 1."""
        return np.ones(len(widths))

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """Each table's column vectors, as float32."""
        return [vectors.astype("<f4").tobytes() for vectors in self.embed_columns(tables)]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Store the vectors of all columns, their graph if they are many, and each one's table."""
        size = self.dimensions
        owners = ColumnOwners.write(folder, [len(reading) // (4 * size) for reading in readings])
        chunks = (np.frombuffer(b"".join(batch), "<f4").reshape(-1, size) for batch in batches(readings, 256))
        write_vectors(folder, chunks, "dot", owners.previous_columns(previous))

    def open_index(self, folder: Path) -> None:
        """Map the vectors."""
        self._owners, self._nearest = ColumnOwners(folder), NearestVectors(folder)
        self._means: Floats | None = None

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Match every table, or beyond MOST_FOR_EXACT columns those that hold a query column's nearest."""
        return [self._search(query, self._candidates(query, k), k) for query in self.embed_columns(queries)]

    def neighbours(self, readings: Sequence[bytes], positions: Ints, k: int) -> list[Hits]:
        """Match each table with only those whose mean column vectors are nearest to its own."""
        vectors, starts = self._nearest.vectors, self._owners.starts
        if self._means is None:
            self._means = unit_rows(np.add.reduceat(vectors, starts[:-1]))
        hits = []
        for position, cosines in zip(positions.tolist(), self._means[positions] @ self._means.T, strict=True):
            shortlist = np.sort(top_k(cosines, _SHORTLIST * k))
            hits.append(self._search(vectors[starts[position] : starts[position + 1]], shortlist, k))
        return hits

    def _candidates(self, query: Floats, k: int) -> Ints:
        if len(self._nearest.vectors) <= MOST_FOR_EXACT:
            return np.arange(len(self._owners.starts) - 1)
        nearest = [self._nearest.positions(column, max(2 * k, 100)) for column in query]
        return self._owners.tables(np.concatenate(nearest))

    def _search(self, query: Floats, tables: Ints, k: int) -> Hits:
        vectors, starts = self._nearest.vectors, self._owners.starts
        if len(tables) < len(starts) - 1:
            columns, starts = self._owners.columns(tables)
            vectors = vectors[columns]
        weights = query @ vectors.T
        weights[weights <= self.threshold] = 0
        divisors = self.divisors(len(query), np.diff(starts))
        # No matching beats the one in which every column of a side gets its favourite.
        by_query = np.maximum.reduceat(weights, starts[:-1], axis=1).sum(axis=0, dtype=np.float64)
        by_table = np.add.reduceat(weights.max(axis=0), starts[:-1], dtype=np.float64)
        rows, scores = _best(
            np.minimum(by_query, by_table) / divisors,
            lambda row: assignment_weight(weights[:, starts[row] : starts[row + 1]]) / divisors[row],
            k,
        )
        return Hits.best(scores, k, tables[rows])


def _best(bounds: Floats, score: Callable[[int], float], k: int) -> tuple[Ints, list[float]]:
    """Rows that include the k of highest positive score, and their scores. None exceeds its bound."""
    order = np.argsort(-bounds, kind="stable")
    scores: list[float] = []
    best: list[float] = []
    for row in order:
        if bounds[row] <= (best[0] if len(best) == k else 0):
            break
        scores.append(score(row))
        heapq.heappush(best, scores[-1])
        if len(best) > k:
            heapq.heappop(best)
    return order[: len(scores)], scores
