"""The rows with the smallest hashes (a bottom-k sample): two tables keep the same of those they share."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.sampling.batches import Hashes, batches, int_array
from twinbench.datasets.sampling.hashes import cell_hashes, mixed

LARGE_SAMPLE_ROWS = 10_000  # of a table that was wanted whole, but is too large


def sample_rows(parts: Iterable[Any], cap: Cap) -> tuple[list[tuple[str, ...]], int | None, int | None]:
    """The rows to keep of clean rows and Arrow tables. If that isn't all, also their count and checksum."""
    held = []  # Arrow lists of cells
    keys = np.zeros((2, 0), np.uint64)  # the hash and the bytes of each
    ceiling, total, checksum, widest, size, whole = 2**64 - 1, 0, 0, 1, 0, True
    for batch in batches(parts):
        hashes = batch.row_sums(cell_hashes(batch.texts))
        sizes = batch.row_sums(np.from_dlpack(pc.binary_length(batch.texts)).astype(np.uint64))
        total, size = total + int(np.count_nonzero(sizes)), size + int(sizes.sum())
        checksum, widest = (checksum + int(hashes.sum())) % 2**64, max(widest, len(batch.positions))
        fitting = max(limits.MAX_CELLS // widest, 1)
        whole = total <= min(cap.max_rows or total, fitting) and size <= limits.MAX_CHARACTERS
        most = min(cap.max_rows or LARGE_SAMPLE_ROWS, fitting)
        wanted = (sizes > 0) & (hashes <= ceiling) & (cap.only is None or np.isin(hashes, cap.only))
        if not whole:
            known = np.sort(np.concatenate([keys[0], hashes[wanted]]))
            distinct = known[1:][known[1:] != known[:-1]]
            wanted &= hashes <= (ceiling := int(distinct[most]) if len(distinct) > most else ceiling)
        rows = np.flatnonzero(wanted)
        held.append(batch.rows(rows))
        keys = np.hstack([keys, [hashes[rows], sizes[rows]]])
        if not whole and (keys.shape[1] > 2 * most or keys[1].sum() > 1.5 * limits.MAX_CHARACTERS):
            kept = _best(every := pa.concat_arrays(held), keys, most)
            lost = keys[0, keys[0] > keys[0, kept].max()] if len(kept) else keys[0]
            held, keys = [every.take(int_array(kept))], keys[:, kept]
            ceiling = int(lost.min()) - 1 if len(lost) else ceiling
    if not held or (whole and keys.shape[1] == total):
        return [row for rows in held for row in _tuples(rows)], None, None
    kept = _best(every := pa.concat_arrays(held), keys, total if whole else most)
    return _tuples(every.take(int_array(kept))), total, checksum


def _tuples(rows: Any) -> list[tuple[str, ...]]:
    """Equal cells share one string."""
    encoded = rows.values.dictionary_encode()
    texts = np.array(encoded.dictionary.to_pylist(), object)
    cells = tuple(texts[np.from_dlpack(encoded.indices).astype(np.intp)].tolist())
    return [cells[start:end] for start, end in pairwise(rows.offsets.to_pylist())]


def _best(rows: Any, keys: Hashes, most: int) -> NDArray[np.intp]:
    """One row for each hash, then other distinct rows, then copies: repeats mustn't fill the sample."""
    order = np.argsort(keys[0])
    hashes, exact = keys[0, order], np.zeros(len(order), np.uint64)
    if len(tied := np.flatnonzero((hashes == np.roll(hashes, 1)) | (hashes == np.roll(hashes, -1)))):
        edges = np.from_dlpack((alike := rows.take(int_array(order[tied]))).offsets).astype(np.intp)
        columns = (np.arange(edges[-1]) - np.repeat(edges[:-1], np.diff(edges))).astype(np.uint64)
        cells = mixed(cell_hashes(alike.values, exact=True) * (2 * columns + 1))
        exact[tied] = np.add.reduceat(cells, edges[:-1])
        order, exact = order[by_both := np.lexsort((exact, hashes))], exact[by_both]
    distinct = np.cumsum((hashes != np.roll(hashes, 1)) | (exact != np.roll(exact, 1)))
    copies = np.arange(len(order)) - np.searchsorted(distinct, distinct)
    order = order[np.lexsort((distinct - distinct[np.searchsorted(hashes, hashes)], copies))][:most]
    return order[np.cumsum(keys[1, order]) <= limits.MAX_CHARACTERS]
