"""What a text can find in a table: the terms of its caption, its header and every one of its cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
import scipy

from twinbench.core.arrays import Ints
from twinbench.core.table import Table
from twinbench.methods.features.runs import firsts_of, offsets_of
from twinbench.methods.features.text_terms import FIELD_TERMS, Field, Words
from twinbench.methods.indexes.inverted import TERMS
from twinbench.methods.tables.sketch.cells import named_header

_COUNTED = np.dtype([("term", "<u4"), ("count", "u1")])
_TABLE_TERMS = 2**32  # each table of a batch has a range of keys to itself
_CELLS_AT_ONCE, _CHARACTERS_AT_ONCE = 10_000, 2**17  # so that the arrays stay in the processor's cache


def read_terms(tables: Sequence[Table]) -> list[bytes]:
    """For each table, its terms and in how many of its distinct cells each stands."""
    readings: list[bytes] = []
    held: list[list[str]] = []
    header_sizes, cells = [], 0
    for number, table in enumerate(tables, 1):
        header = named_header(table)
        held.append([table.caption, *header, *set(chain.from_iterable(table.body))])
        header_sizes.append(len(header))
        cells += len(held[-1])
        if cells >= _CELLS_AT_ONCE or number == len(tables):
            readings += _read_batch(held, np.array(header_sizes))
            held, header_sizes, cells = [], [], 0
    return readings


def parse_terms(readings: Sequence[bytes]) -> scipy.sparse.csr_array:
    """(tables, TERMS) of counts, from what read_terms() gave."""
    entries = np.frombuffer(b"".join(readings), _COUNTED)
    offsets = offsets_of(np.array([len(reading) // _COUNTED.itemsize for reading in readings]))
    parts = entries["count"].copy(), entries["term"].astype(np.int64), offsets
    return scipy.sparse.csr_array(parts, (len(readings), TERMS))


def _read_batch(texts_by_table: list[list[str]], header_sizes: Ints) -> list[bytes]:
    """A table's texts are its caption, then its header's cells, then its body's."""
    texts = list(chain.from_iterable(texts_by_table))
    sizes = np.array(list(map(len, texts_by_table)))
    tables = np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(len(texts)) - offsets_of(sizes)[tables]
    head_fields = np.where(
        places == 0, Field.CAPTION, np.where(places <= header_sizes[tables], Field.HEADER, 0)
    )

    characters = np.fromiter(map(len, texts), np.int64, len(texts)).cumsum()
    bounds = [*firsts_of(characters // _CHARACTERS_AT_ONCE).tolist(), len(texts)]
    found = [
        keys
        for start, end in pairwise(bounds)
        for keys in _keys(texts[start:end], tables[start:end], head_fields[start:end])
    ]
    keys, counts = np.unique(np.concatenate(found), return_counts=True)
    entries = np.empty(len(keys), _COUNTED)
    entries["term"], entries["count"] = keys % _TABLE_TERMS, np.minimum(counts, 255)
    offsets = np.searchsorted(keys, np.arange(len(sizes) + 1) * _TABLE_TERMS).tolist()
    return [entries[start:end].tobytes() for start, end in pairwise(offsets)]


def _keys(texts: list[str], tables: Ints, head_fields: Ints) -> Iterator[Ints]:
    """The texts' terms, each in its table's range. A text's head field is 0 if it is a cell of the body."""
    words = Words(texts)
    bases, head_fields = tables[words.owners] * _TABLE_TERMS, head_fields[words.owners]
    stems = list(words.single(Field.WORDS))
    for terms in (*stems, *words.prefixes(), words.pairs(), words.whole_texts()):
        yield bases[terms.firsts] + terms.keys
    for terms in stems:
        in_head = np.flatnonzero(head_fields[terms.firsts])
        firsts = terms.firsts[in_head]
        yield bases[firsts] + head_fields[firsts] * FIELD_TERMS + terms.hashes[in_head]
