"""Sparse vectors as bytes: the documents of an inverted index."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.core.sequences import batches_by_size
from twinbench.methods.features.runs import offsets_of
from twinbench.methods.indexes.inverted import TERMS

_ENTRY = np.dtype([("term", "<i8"), ("value", "<f4")])
_BYTES_AT_ONCE = 2**22


def pack(terms: Ints | Sequence[int], values: Floats | Sequence[float]) -> bytes:
    """Pack one document's distinct terms and their values."""
    entries = np.empty(len(terms), _ENTRY)
    entries["term"], entries["value"] = terms, values
    return entries.tobytes()


def unpack(documents: Sequence[bytes]) -> scipy.sparse.csr_array:
    """The matrix (documents, TERMS) of packed documents."""
    entries = np.frombuffer(b"".join(documents), _ENTRY)
    offsets = offsets_of(np.array([len(each) // _ENTRY.itemsize for each in documents], np.int64))
    parts = entries["value"].copy(), entries["term"].copy(), offsets
    return scipy.sparse.csr_array(parts, (len(documents), TERMS))


def unpack_in_batches(documents: Iterable[bytes]) -> Iterator[scipy.sparse.csr_array]:
    """Unpack documents into matrices of bounded size."""
    return map(unpack, batches_by_size(documents, len, _BYTES_AT_ONCE))
