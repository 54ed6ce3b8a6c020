"""The hashes of a column of cells: as they are written, and regardless of how a format spells them."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from twinbench.core.row_hash import Hashes, bytes_hashes, row_hashes, text_hashes
from twinbench.datasets.sampling.batches import row_batches, take

_VALUES_AT_ONCE = 2048  # as Python objects, so that they stay in the processor's cache
_MISSING = text_hashes(["na", "n/a", "nan", "null", "none"])
_PADDED_DECIMAL = r"^[-+]?\d+\.\d*0$"
_DATE_AT_MIDNIGHT = r"^\d{4}-\d\d-\d\d[ t]00:00:00$"


def sample_keys(rows: Iterable[Sequence[str]]) -> Hashes:
    """What rows are sampled by. A sample holds a row for every key of the whole table up to its largest.

    A key ignores which column holds which value, so that renaming columns doesn't change the sample.
    """
    keys = [np.zeros(0, np.uint64)]
    for batch in row_batches(rows):
        values = value_hashes(batch.texts, exact_hashes(batch.texts))
        keys.append(keys_of(batch.grid(values)))
    return np.concatenate(keys)


def keys_of(values: Hashes) -> Hashes:
    """The `sample_keys` of a grid of `value_hashes`: the row hash, with all columns taken for one."""
    return row_hashes(values, np.zeros(values.shape[1], np.uint64))


def exact_hashes(texts: Any) -> Hashes:
    """The `text_hashes` of an Arrow array."""
    values = texts.view(pa.binary())
    parts = (values.slice(start, _VALUES_AT_ONCE) for start in range(0, len(values), _VALUES_AT_ONCE))
    return bytes_hashes(chain.from_iterable(part.to_pylist() for part in parts))


def value_hashes(texts: Any, exact: Hashes) -> Hashes:
    """Hashes that are equal for the ways in which formats spell one value. `exact` are the `exact_hashes`.

    They ignore the case of ASCII letters, the zeros that end a decimal, and midnight after a date. A missing
    value, such as NA or null, counts as an empty cell.
    """
    hashes = exact.copy()
    lower = pc.ascii_lower(texts)
    is_changed = pc.not_equal(lower, texts)
    hashes[_positions(is_changed)] = exact_hashes(lower.filter(is_changed))

    decimals = _positions(pc.ends_with(lower, "0"))
    decimals = decimals[_positions(pc.match_substring_regex(take(lower, decimals), _PADDED_DECIMAL))]
    if len(decimals):
        hashes[decimals] = exact_hashes(pc.ascii_rtrim(pc.ascii_rtrim(take(lower, decimals), "0"), "."))

    times = np.flatnonzero(np.from_dlpack(pc.binary_length(lower)) == len("2020-01-02 00:00:00"))
    times = times[_positions(pc.match_substring_regex(take(lower, times), _DATE_AT_MIDNIGHT))]
    if len(times):
        hashes[times] = exact_hashes(pc.utf8_slice_codeunits(take(lower, times), 0, len("2020-01-02")))

    for missing in _MISSING:
        hashes[hashes == missing] = 0
    return hashes


def _positions(mask: Any) -> Any:
    return np.from_dlpack(pc.indices_nonzero(mask)).astype(np.intp)
