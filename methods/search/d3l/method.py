"""D3L's indexes, and how its five signals become one score."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.contracts import Config, State
from twinbench.core.sequences import Lazy, batches
from twinbench.core.table import Table
from twinbench.methods.encoders.contract import MINILM
from twinbench.methods.encoders.loading import encoder_inputs
from twinbench.methods.features.runs import find
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.documents import pack, unpack_in_batches
from twinbench.methods.indexes.inverted import InvertedIndex
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.indexes.vectors import NearestVectors, write_vectors
from twinbench.methods.search.column_matching import ColumnOwners
from twinbench.methods.search.d3l.profile import COLUMN, DIMENSIONS, SETS, D3LProfile
from twinbench.methods.word_vectors.distilled import distilled_vectors
from twinbench.tasks.search.contract import Hits, Previous, StoredRetriever

_SIGNALS = SETS + 2
_COPIED = ("sizes", "numeric", "quantiles")
_SUMMARY = np.dtype([*((name, COLUMN[name]) for name in _COPIED), ("checksum", "<u4")])
_NEGLIGIBLE = 2.0**-53  # times a checksum, it is less than any two similarities differ
_Weight = Annotated[float, Field(ge=0)]
_SPARE = 3  # times as many neighbours by vector are fetched, to find all that tie for the last rank


class D3LConfig(Config):
    """The options of `d3l`."""

    neighbours: int = Field(
        100, ge=1, description="Columns that each index returns for a column of the query"
    )
    weights: tuple[_Weight, _Weight, _Weight, _Weight, _Weight] = Field(
        (0.24, 0.13, 0.27, 0.18, 0.18),
        description="Of names, formats, values, word vectors and distributions",
    )
    exponent: float = Field(0.5, gt=0, le=1, description="The power to which each similarity is raised")


class D3L(StoredRetriever):
    """Five similarities of columns: names, formats, values, word vectors and distributions.

    Written anew from Bogatu et al. (2020), with exact Jaccard indexes in place of its LSH, word vectors
    distilled from MiniLM in place of fastText, and weights that were fitted on the development lakes. It
    reads no caption, and learns nothing from the lake.
    """

    config: D3LConfig
    expand_by_default = True
    search_revision = 1

    @classmethod
    def inputs(cls, config: Any) -> Mapping[str, str]:
        """The revision of the encoder that the word vectors come from."""
        return encoder_inputs(MINILM)

    def prepare(self) -> None:
        """Load the word vectors."""
        self.vectors = distilled_vectors(DIMENSIONS)
        self._weights, self._exponent = list(self.config.weights), self.config.exponent

    def state(self) -> State:
        """How the signals are weighed, so that an index answers alike when the defaults change."""
        return {"weights": self._weights, "exponent": self._exponent}

    def restore(self, state: State) -> None:
        """Restore the weights. An index of twinbench 0.2 has none, so its signals count equally."""
        self.prepare()
        self._weights, self._exponent = state.get("weights", [1.0] * _SIGNALS), state.get("exponent", 1.0)

    def read(self, tables: Sequence[Table]) -> list[bytes]:
        """Each table's profile."""
        return [D3LProfile.of(table, self.vectors).pack() for table in tables]

    def write_index(self, readings: Sequence[bytes], folder: Path, previous: Previous | None = None) -> None:
        """Store an inverted index of the columns' sets, their word vectors, and their summaries."""
        profiles = Lazy(lambda position: D3LProfile.unpack(readings[position]), range(len(readings)))
        widths = []
        for batch in batches(profiles, 256):
            widths += [len(profile.columns) for profile in batch]
            ArrayStore(folder).append(summaries=np.concatenate(list(map(_summaries, batch))))
        previous = ColumnOwners.write(folder, widths).previous_columns(previous)
        vectors = (np.vstack([each.columns["vector"] for each in batch]) for batch in batches(profiles, 256))
        write_vectors(folder, vectors, "dot", previous)
        InvertedIndex.write(folder, unpack_in_batches(_set_documents(profiles)))

    def open_index(self, folder: Path) -> None:
        """Map the indexes."""
        self._owners = ColumnOwners(folder)
        self._sets = InvertedIndex(folder)
        self._nearest = NearestVectors(folder)
        self._summaries = ArrayStore(folder)["summaries"]

    def search(self, queries: Sequence[Table], k: int) -> list[Hits]:
        """Score the tables that hold a near neighbour of one of the query's columns."""
        return [self._search(D3LProfile.of(query, self.vectors), k) for query in queries]

    def neighbours(self, readings: Sequence[bytes], positions: Ints, k: int) -> list[Hits]:
        """Search by the tables' stored profiles."""
        return [self._search(D3LProfile.unpack(readings[position]), k) for position in positions.tolist()]

    def _search(self, query: D3LProfile, k: int) -> Hits:
        has_words = query.columns["vector"].any(axis=1)
        # Of the lake's columns, only those that share a member are held: (columns, Jaccard index).
        overlaps = [
            [self._overlap(members, kind) for kind, members in enumerate(sets)] for sets in query.sets()
        ]
        similar = [overlap for sets in overlaps for overlap in sets]
        for vector in query.columns["vector"][has_words]:
            nearest = self._nearest.positions(vector, _SPARE * self.config.neighbours)
            similar.append((nearest, self._cosines(vector, nearest)))
        found = [self._most_similar(*each) for each in similar]
        tables = self._owners.tables(np.concatenate(found))
        if not len(tables):
            return Hits.best([], k)
        columns, starts = self._owners.columns(tables)
        summaries = self._summaries[columns]
        numeric = np.flatnonzero(summaries["numeric"])
        quantiles = summaries["quantiles"][numeric]
        cosines = self._cosines(query.columns["vector"], columns)

        matched = np.zeros((len(query.columns), _SIGNALS, len(tables)), np.float32)
        for row, column in enumerate(query.columns):
            signals = np.zeros((_SIGNALS, len(columns)), np.float32)
            for kind, (sharing, jaccard) in enumerate(overlaps[row]):
                signals[kind] = _at(columns, sharing, jaccard)
            signals[SETS] = np.maximum(cosines[row], 0)
            if column["numeric"]:
                signals[SETS + 1, numeric] = 1 - kolmogorov_smirnov(column["quantiles"], quantiles)
            matched[row] = signals[:, _first_maxima(signals.sum(axis=0), starts)]
        present = np.column_stack([query.columns["sizes"], has_words, query.columns["numeric"]]) > 0
        return Hits.best(combined(matched**self._exponent, present, np.array(self._weights)), k, tables)

    def _cosines(self, vectors: Floats, columns: Ints) -> Floats:
        """The cosines with stored columns, rounded so that equal columns tie wherever they stand."""
        return np.asarray((vectors.astype(np.float64) @ self._nearest.vectors[columns].T).round(6))

    def _most_similar(self, columns: Ints, similarities: Floats) -> Ints:
        """The `neighbours` most similar columns. Many tie, and their tables' content breaks the tie."""
        count = self.config.neighbours
        if len(columns) <= count:
            return columns
        keys = similarities.astype(np.float64) + self._summaries["checksum"][columns] * _NEGLIGIBLE
        return columns[top_k(keys, count)]

    def _overlap(self, members: Ints, kind: int) -> tuple[Ints, Floats]:
        shared = self._sets.products(members, np.ones(len(members), np.float32))
        columns = np.flatnonzero(shared > 0)
        shared = shared[columns]
        union = len(members) + self._summaries["sizes"][columns, kind] - shared
        return columns, (shared / union).astype(np.float32)


def combined(matched: Floats, present: Bools, signal_weights: Floats) -> Floats:
    """Each table's score, from the signals (query columns, signals, tables) of its best columns.

    `present` is (query columns, signals), False where the column gives no such signal. A similarity weighs as
    much as the share of the other tables' that it exceeds, where a tie counts half.
    """
    weights = np.zeros(matched.shape)
    for row, signal in np.argwhere(present):
        _, ranks, counts = np.unique(matched[row, signal], return_inverse=True, return_counts=True)
        weights[row, signal] = (counts.cumsum() - counts / 2)[ranks]
    signals = present.any(axis=0)
    by_signal = (weights * matched).sum(axis=0)[signals] / weights.sum(axis=0)[signals]
    shares = signal_weights[signals] / (signal_weights[signals].sum() or 1)
    return np.asarray((shares[:, None] * by_signal).sum(axis=0))


def kolmogorov_smirnov(sample: Floats, others: Floats) -> Floats:
    """The largest gap between the distribution of a sorted sample and each row of sorted ones of its size."""
    below = np.arange(len(sample))
    ahead = below + 1 - np.searchsorted(sample, others, "right")
    behind = np.searchsorted(sample, others, "left") - below
    return np.asarray(np.maximum(ahead, behind).max(axis=1) / len(sample))


def _summaries(profile: D3LProfile) -> np.ndarray:
    summaries = np.empty(len(profile.columns), _SUMMARY)
    for name in _COPIED:
        summaries[name] = profile.columns[name]
    summaries["checksum"] = zlib.crc32(profile.members.tobytes() + profile.columns["quantiles"].tobytes())
    return summaries


def _set_documents(profiles: Sequence[D3LProfile]) -> Iterator[bytes]:
    for profile in profiles:
        for features in map(np.concatenate, profile.sets()):
            yield pack(features, np.ones(len(features)))


def _at(wanted: Ints, columns: Ints, values: Floats) -> Floats:
    """The value of each wanted column, or 0 if the ascending `columns` lack it."""
    rows = find(columns, wanted)
    return np.append(values, 0)[rows]  # row -1 is the 0


def _first_maxima(values: Floats, starts: Ints) -> Ints:
    """Where the highest value of each run stands."""
    highest = np.flatnonzero(values == np.repeat(np.maximum.reduceat(values, starts[:-1]), np.diff(starts)))
    return highest[np.searchsorted(highest, starts[:-1])]
