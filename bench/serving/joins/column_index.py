"""An inverted index from values to the columns of a lake that hold them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from twinbench.core.arrays import Bools, Floats, Ints
from twinbench.core.row_hash import Hashes
from twinbench.methods.features.runs import firsts_of, offsets_of
from twinbench.methods.indexes.inverted import TERMS, InvertedIndex
from twinbench.serving.joins.value_sets import ValueSet
from twinbench.tasks.search.contract import Previous

_COLUMN = np.dtype(
    [
        ("key", "<i8"),  # its table's key in the catalogue
        ("digest", "<u8"),  # the start of its table's digest, since another catalogue may have the same keys
        ("position", "<i4"),
        ("name", "<i4"),  # its position in `names`
        ("distinct", "<i8"),
        ("filled", "<i8"),
        ("is_partial", "?"),  # only the sample of its table could be read
    ]
)
_COLUMNS_FILE, _NAMES_FILE, _POSTINGS = "columns.npy", "names.json", "postings"


class LakeColumn(NamedTuple):
    """A column to add to the index."""

    key: int
    digest: int
    position: int
    name: str
    values: ValueSet
    is_partial: bool


class ColumnIndex:
    """A lake's columns, mapped from a folder. Damaged files raise `OSError`, `EOFError` or `ValueError`.

    Attributes:
        columns: A record for each, with its table's `key`, its `position`, and counts of its values.
        names: The distinct headers.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.columns: NDArray[Any] = np.load(folder / _COLUMNS_FILE, mmap_mode="r")
        self.names: list[str] = json.loads((folder / _NAMES_FILE).read_text("ascii"))
        self._inverted = InvertedIndex(folder / _POSTINGS)
        if self.columns.dtype != _COLUMN or self._inverted.documents != len(self.columns):
            raise ValueError("its files don't belong together")

    def containment(self, values: ValueSet) -> Floats:
        """For each column, the share of these distinct values that it holds, in the better spelling."""
        shares = [
            self._inverted.products(terms, np.ones(len(terms))) / len(terms)
            for terms in map(_terms, values.spellings)
        ]
        return reduce(np.maximum, shares)


class Kept(NamedTuple):
    """What a new index takes over from an earlier one, and how many columns it adds."""

    earlier: ColumnIndex
    is_kept: Bools
    added: int


def write_column_index(folder: Path, batches: Iterable[Sequence[LakeColumn]], kept: Kept | None) -> None:
    """Write the kept columns and these new ones into an empty folder. Nothing is left of any other."""
    names: dict[str, int] = {}
    records = []
    previous = None
    if kept:
        old = kept.earlier.columns[kept.is_kept]
        used, old["name"] = np.unique(old["name"], return_inverse=True)
        names = {kept.earlier.names[each]: number for number, each in enumerate(used.tolist())}
        records.append(old)
        positions = np.concatenate([np.flatnonzero(kept.is_kept), np.full(kept.added, -1)])
        previous = Previous(kept.earlier.folder / _POSTINGS, positions)

    def documents() -> Iterator[scipy.sparse.csr_array]:
        if not kept:
            yield _documents([])  # so that an empty lake has an index too
        for columns in batches:
            records.append(np.array([_record(column, names) for column in columns], _COLUMN))
            yield _documents([_terms(reduce(np.union1d, column.values.spellings)) for column in columns])

    InvertedIndex.write(folder / _POSTINGS, documents(), previous)
    np.save(folder / _COLUMNS_FILE, np.concatenate([np.zeros(0, _COLUMN), *records]))
    (folder / _NAMES_FILE).write_text(json.dumps(list(names)), "ascii")


def _record(column: LakeColumn, names: dict[str, int]) -> tuple[int, ...]:
    name = names.setdefault(column.name, len(names))
    distinct, filled = column.values.distinct, column.values.filled
    return column.key, column.digest, column.position, name, distinct, filled, column.is_partial


def _terms(hashes: Hashes) -> Ints:
    """The leading bits of ascending hashes, each once."""
    terms = (hashes // np.uint64(2**64 // TERMS)).astype(np.int64)
    return terms[firsts_of(terms)]


def _documents(terms: Sequence[Ints]) -> scipy.sparse.csr_array:
    offsets = offsets_of(np.array([len(each) for each in terms], np.int64))
    indices = np.concatenate([np.zeros(0, np.int64), *terms])
    return scipy.sparse.csr_array((np.ones(len(indices), np.uint8), indices, offsets), (len(terms), TERMS))
