"""What a text can find in a table: the terms of its caption, its header and every one of its cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import scipy

from twinbench.core.arrays import Ints
from twinbench.core.sequences import batches_by_size
from twinbench.core.table import Table
from twinbench.methods.features.runs import firsts_of, offsets_of
from twinbench.methods.features.text_terms import CELL_BREAK, FIELD_TERMS, TermField, TextWords
from twinbench.methods.indexes.inverted import TERMS
from twinbench.methods.tables.sketch.cells import named_header

_COUNTED = np.dtype([("term", "<u4"), ("count", "u1")])
_TABLE_TERMS = 2**32  # each table of a batch has a range of keys to itself
_CELLS_A_TEXT, _CHARACTERS_AT_ONCE = 1024, 2**16  # so that the arrays stay in the processor's cache


class _Text(NamedTuple):
    """Some cells of one part of a table, joined by CELL_BREAK."""

    table: int
    field: TermField  # CAPTION, HEADER, or WORDS for the body
    text: str


def read_terms(tables: Sequence[Table]) -> list[bytes]:
    """For each table, its terms and in how many of its distinct cells each stands."""
    readings: list[bytes] = []
    texts_by_table = (list(_texts(table)) for table in tables)
    for batch in batches_by_size(texts_by_table, _characters_in, _CHARACTERS_AT_ONCE):
        readings += _read_batch([_Text(row, *each) for row, texts in enumerate(batch) for each in texts])
    return readings


def parse_terms(readings: Sequence[bytes]) -> scipy.sparse.csr_array:
    """(tables, TERMS) of counts, from what read_terms() gave."""
    entries = np.frombuffer(b"".join(readings), _COUNTED)
    offsets = offsets_of(np.array([len(reading) // _COUNTED.itemsize for reading in readings]))
    parts = entries["count"].copy(), entries["term"].astype(np.int64), offsets
    return scipy.sparse.csr_array(parts, (len(readings), TERMS))


def _texts(table: Table) -> Iterator[tuple[TermField, str]]:
    yield TermField.CAPTION, table.caption
    yield TermField.HEADER, CELL_BREAK.join(named_header(table))
    cells = list(set(chain.from_iterable(table.body)))
    for start in range(0, len(cells), _CELLS_A_TEXT):
        yield TermField.WORDS, CELL_BREAK.join(cells[start : start + _CELLS_A_TEXT])


def _characters_in(texts: list[tuple[TermField, str]]) -> int:
    return sum(len(text) for _, text in texts)


def _read_batch(texts: list[_Text]) -> list[bytes]:
    """A reading for each table that these texts are from. A large table is read in parts."""
    characters = np.cumsum([len(each.text) for each in texts])
    bounds = [*firsts_of(characters // _CHARACTERS_AT_ONCE).tolist(), len(texts)]
    found = [keys for start, end in pairwise(bounds) for keys in _keys(texts[start:end])]
    keys, counts = np.unique(np.concatenate(found), return_counts=True)
    entries = np.empty(len(keys), _COUNTED)
    entries["term"], entries["count"] = keys % _TABLE_TERMS, np.minimum(counts, 255)
    offsets = np.searchsorted(keys, np.arange(texts[-1].table + 2) * _TABLE_TERMS).tolist()
    return [entries[start:end].tobytes() for start, end in pairwise(offsets)]


def _keys(texts: list[_Text]) -> Iterator[Ints]:
    """The texts' terms, each in its table's range."""
    words = TextWords([each.text for each in texts])
    bases = np.array([each.table * _TABLE_TERMS for each in texts])[words.owners]
    fields = np.array([each.field.value for each in texts])[words.owners]
    stems = list(words.single(TermField.WORDS))
    for terms in (*stems, *words.prefixes(), words.pairs(), words.whole_cells()):
        yield bases[terms.firsts] + terms.keys
    for terms in stems:
        in_head = np.flatnonzero(fields[terms.firsts] != TermField.WORDS.value)
        firsts = terms.firsts[in_head]
        yield bases[firsts] + fields[firsts] * FIELD_TERMS + terms.hashes[in_head]
