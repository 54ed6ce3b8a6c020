"""The rows with the smallest keys (a bottom-k sample): two tables keep the same of those they share."""

from itertools import compress

import numpy as np
import pyarrow.compute as pc

from twinbench.core.arrays import Bools, Ints
from twinbench.core.row_hash import Hashes
from twinbench.datasets import limits
from twinbench.datasets.sampling.batches import RowBatch

_RANK = np.dtype([("key", np.uint64), ("row_hash", np.uint64), ("bytes", np.int64)])


class SmallestRows:
    """Holds the rows that it is given, in their order, until `shrink` picks the best of them.

    Rows are ranked by their sample key. Their row hash, which knows each cell's column, settles ties.
    """

    def __init__(self) -> None:
        self._batches: list[RowBatch] = []
        self._ranks = np.zeros(0, _RANK)
        self._ceiling = 2**64 - 1  # no row with a larger key can be in the sample any more

    def __len__(self) -> int:
        return len(self._ranks)

    @property
    def bytes(self) -> int:
        """The size of the text in the rows that are held."""
        return int(self._ranks["bytes"].sum())

    def contenders(self, keys: Hashes, most: int) -> Bools:
        """Which of these new keys can be among the `most` smallest."""
        known = np.sort(np.concatenate([self._ranks["key"], keys[keys <= self._ceiling]]))
        distinct = known[_starts_run(known)]
        if len(distinct) > most:
            self._ceiling = min(self._ceiling, int(distinct[most - 1]))
        return keys <= self._ceiling

    def add(self, batch: RowBatch, keys: Hashes, row_hashes: Hashes) -> None:
        """Hold all rows of the batch."""
        ranks = np.empty(len(keys), _RANK)
        ranks["key"] = keys
        ranks["row_hash"] = row_hashes
        ranks["bytes"] = batch.grid(np.from_dlpack(pc.binary_length(batch.texts))).sum(axis=1)
        self._ranks = np.concatenate([self._ranks, ranks])
        self._batches.append(batch)

    def shrink(self, most: int) -> None:
        """Let go of all but the best rows."""
        is_kept = np.zeros(len(self), bool)
        is_kept[self._best(most)] = True
        keys = self._ranks["key"]
        beyond = keys[keys > keys[is_kept].max()] if is_kept.any() else keys
        if len(beyond):
            self._ceiling = int(beyond.min()) - 1

        ends = np.cumsum([batch.positions.shape[1] for batch in self._batches])
        kept_rows = [np.flatnonzero(part) for part in np.split(is_kept, ends[:-1])]
        pairs = zip(self._batches, kept_rows, strict=True)
        self._batches = [batch.select(rows) for batch, rows in compress(pairs, map(len, kept_rows))]
        self._ranks = self._ranks[is_kept]

    def all_rows(self) -> list[tuple[str, ...]]:
        """Those that are held, in the order in which they came."""
        return [row for batch in self._batches for row in batch.tuples()]

    def best_rows(self, most: int) -> list[tuple[str, ...]]:
        """At most so many, the best first."""
        if len(self) > 1.2 * most:  # so that few rows are made in vain
            self.shrink(most)
        return list(map(self.all_rows().__getitem__, self._best(most).tolist()))

    def _best(self, most: int) -> Ints:
        """One row for each key, then other distinct rows, then copies: repeats mustn't fill the sample."""
        order = np.lexsort((self._ranks["row_hash"], self._ranks["key"]))
        is_new_key = _starts_run(self._ranks["key"][order])
        if not is_new_key.all():
            is_new_row = is_new_key | _starts_run(self._ranks["row_hash"][order])
            copy_number = _since_start(np.arange(len(order)), is_new_row)
            number_within_key = _since_start(np.cumsum(is_new_row), is_new_key)
            order = order[np.lexsort((number_within_key, copy_number))]
        order = order[:most]
        return order[np.cumsum(self._ranks["bytes"][order]) <= limits.MAX_CHARACTERS]


def _starts_run(values: Hashes) -> Bools:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _since_start(counter: Ints, starts: Bools) -> Ints:
    """How far a rising counter has gone since the start of each run."""
    return counter - np.maximum.accumulate(np.where(starts, counter, 0))
