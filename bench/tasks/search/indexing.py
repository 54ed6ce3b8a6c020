"""A lake indexed in a temporary folder, by the steps that `twinbench index` takes, and their cost."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.sequences import Lazy
from twinbench.core.table import Table
from twinbench.core.task import Clock
from twinbench.tasks.search.contract import Retriever, read_lake, scratch_folder
from twinbench.tasks.search.types import SearchCorpus

TIMED_TABLES = 64
_MOST_BYTES_SENT = 2**27


class LakeReadings(Lazy[bytes]):
    """A lake's readings, on disk for as long as this lasts.

    A fitted retriever takes them along to the process that times it, so that the lake is read only once.
    They arrive as a list, which is empty if they are too large to send.
    """

    def __init__(self, retriever: Retriever, lake: Sequence[Table]) -> None:
        self._scratch = scratch_folder()
        super().__init__(read_lake(retriever, lake, Path(self._scratch.name)).__getitem__, range(len(lake)))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self) if sum(map(len, self)) <= _MOST_BYTES_SENT else [],)


class IndexedRetriever:
    """A shallow copy of a retriever with an index open. The original's state() stays what fit() left."""

    def __init__(self, retriever: Retriever, readings: Sequence[bytes]) -> None:
        self._scratch = scratch_folder()
        self.folder, self.retriever = Path(self._scratch.name), copy.copy(retriever)
        self.retriever.write_index(readings, self.folder)
        self.retriever.open_index(self.folder)

    @property
    def megabytes(self) -> float:
        """The size of the index's files."""
        return sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file()) / 2**20


def kept_readings(retriever: Retriever, corpus: SearchCorpus) -> Sequence[bytes]:
    """The lake's readings. The first call makes them, and the retriever keeps them for later calls."""
    if not retriever._kept_readings:
        retriever._kept_readings = LakeReadings(retriever, corpus.lake)
    return retriever._kept_readings


def timed_index(retriever: Retriever, corpus: SearchCorpus, clock: Clock) -> tuple[IndexedRetriever, float]:
    """Build an index, and return it with its cost in milliseconds for each table.

    The cost covers the fit, reading the tables, and writing and opening the index. Reading is timed on a
    sample.
    """
    readings, sample = kept_readings(retriever, corpus), _typical_tables(corpus)
    retriever.read(sample[:1])  # the first call pays for lazy set-up
    reading = clock.seconds(lambda: retriever.read(sample)) / len(sample)
    made: list[IndexedRetriever] = []
    rest = clock.fit_seconds + clock.seconds(lambda: made.append(IndexedRetriever(retriever, readings)))
    return made[0], 1000 * (reading + rest / len(readings))


def _typical_tables(corpus: SearchCorpus) -> list[Table]:
    """A sample that is evenly spaced by size, since sizes in a lake differ a thousandfold."""
    by_size = np.argsort([len(corpus.packed[record]) for record in corpus.contents.records], kind="stable")
    count, lake = min(TIMED_TABLES, len(by_size)), corpus.lake
    return [lake[by_size[int((step + 0.5) * len(by_size) / count)]] for step in range(count)]
