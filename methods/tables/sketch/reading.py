"""What is taken from each table, before any other table has a say: hashed terms by view, and a vector."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from twinbench.core.arrays import Floats, Ints, unit_rows
from twinbench.core.table import Table
from twinbench.methods.features.characters import HASH_BITS, Characters
from twinbench.methods.features.runs import firsts_of, offsets_of, totals
from twinbench.methods.tables.sketch.cells import COLUMN, HEADER, SampledCells, most_cells
from twinbench.methods.tables.sketch.vocabulary import DIMENSIONS, Vocabulary

TERM = np.dtype([("key", "<u4"), ("value", "<f2")])  # a key is a view, then a hash
_BATCH_CELLS = 5000  # so that a batch's arrays stay in the processor's cache
_SHAPE_SYMBOLS, _END_CHARACTERS = 12, 3
_FOREIGN_STEM = 3, 5  # letters


class TermView(IntEnum):
    """A kind of term. The head is the caption and the header."""

    HEAD_WORDS = 0
    BODY_WORDS = 1
    NAMES = 2  # the head's words such as COCO or p53
    TRIGRAMS = 3  # of the head's characters
    HEADERS = 4  # whole cells of the header
    CELLS = 5  # whole cells of the body
    ENDS = 6  # their first and their last characters
    SHAPES = 7


# Terms' views, the cell that holds each, and their hashes.
_Terms: TypeAlias = tuple[TermView | Ints, Ints, Ints]


@dataclass(frozen=True)
class SketchReadings:
    """Table `i` has the terms from `offsets[i]` to `offsets[i + 1]`, at least one, by rising key."""

    offsets: Ints
    terms: np.ndarray  # of TERM
    vectors: Floats  # (tables, dimensions)

    @classmethod
    def parse(cls, readings: Sequence[bytes], dimensions: int) -> SketchReadings:
        """From what read() gave, which starts with `dimensions` half-precision numbers."""
        cut = 2 * dimensions
        lengths = (np.fromiter(map(len, readings), np.int64, len(readings)) - cut) // TERM.itemsize
        terms = np.frombuffer(b"".join([reading[cut:] for reading in readings]), TERM)
        vectors = np.frombuffer(b"".join([reading[:cut] for reading in readings]), "<f2")
        return cls(offsets_of(lengths), terms, vectors.astype(np.float32).reshape(-1, dimensions))


def read(tables: Sequence[Table], vocabulary: Vocabulary, more: Floats | None = None) -> list[bytes]:
    """A reading for each table, which depends on it alone: its vector, its row of `more`, then its terms."""
    readings = []
    starts = firsts_of(np.cumsum(list(map(most_cells, tables)), dtype=np.int64) // _BATCH_CELLS)
    for start, end in pairwise([*starts.tolist(), len(tables)]):
        vectors, terms = _read_batch(tables[start:end], vocabulary)
        if more is not None:
            vectors = np.hstack([vectors, more[start:end]])
        readings += [b"".join(parts) for parts in zip(vectors.astype("<f2"), terms, strict=True)]
    return readings


def _read_batch(tables: Sequence[Table], vocabulary: Vocabulary) -> tuple[Floats, list[bytes]]:
    cells = SampledCells.of(tables)
    text = Characters(cells.texts)
    in_body = cells.kinds == COLUMN
    # Every column weighs the same, however many values it has.
    shares = np.where(in_body, 1 / cells.field_sizes, 1).astype(np.float32)

    starts, ends = text.words(split_case=True)
    owners, hashes = text.owners(starts), text.hashes(starts, ends)
    rows = vocabulary.rows(hashes)
    word_keys = cells.tables[owners] << 32 | _word_views(cells, owners) << HASH_BITS | hashes
    found = [(word_keys, shares[owners] * vocabulary.rarities[rows])]
    found += [
        (cells.tables[holders] << 32 | view << HASH_BITS | others, shares[holders])
        for view, holders, others in (
            _foreign_stems(cells, text, starts, ends),
            *_head_terms(cells, text),
            *_body_terms(cells, text),
        )
    ]
    keys, sums = totals(*map(np.concatenate, zip(*found, strict=True)))
    terms = np.empty(len(keys), TERM)
    terms["key"], terms["value"] = keys, np.sqrt(sums)

    unknown = np.flatnonzero(rows < 0)
    rows[unknown] = vocabulary.stem_rows(text, starts[unknown], ends[unknown])
    parts = _mean_vectors(
        2 * cells.tables[owners] + in_body[owners], rows, shares[owners], 2 * len(tables), vocabulary
    )
    vectors = unit_rows(parts[::2] + parts[1::2])

    bounds = np.searchsorted(keys, np.arange(len(tables) + 1) << 32).tolist()
    return vectors, [terms[start:end].tobytes() for start, end in pairwise(bounds)]


def _word_views(cells: SampledCells, holders: Ints) -> Ints:
    return np.where(cells.kinds[holders] == COLUMN, TermView.BODY_WORDS, TermView.HEAD_WORDS)


def _foreign_stems(cells: SampledCells, text: Characters, starts: Ints, ends: Ints) -> _Terms:
    """Words in other scripts less their endings, since no word vector joins their inflected forms."""
    shortest, longest = _FOREIGN_STEM
    chosen = np.flatnonzero(~text.are_latin(starts) & (ends - starts > shortest))
    starts, holders = starts[chosen], text.owners(starts[chosen])
    lengths = (ends[chosen] - starts - 2).clip(shortest, longest)
    return _word_views(cells, holders), holders, text.hashes(starts, starts + lengths)


def _head_terms(cells: SampledCells, text: Characters) -> Iterator[_Terms]:
    starts, ends = text.words(split_case=False)
    in_head = cells.kinds[text.owners(starts)] != COLUMN
    starts, ends = starts[in_head], ends[in_head]
    names, tables = text.are_names(starts, ends), cells.tables[text.owners(starts)]
    # In a head that is all capitals, capitals say nothing.
    names &= np.bincount(tables, ~names)[tables] > 0
    yield TermView.NAMES, text.owners(starts[names]), text.hashes(starts[names], ends[names])
    middles, trigrams = text.trigrams(starts, ends)
    yield TermView.TRIGRAMS, text.owners(middles), trigrams
    header = np.flatnonzero(cells.kinds == HEADER)
    yield TermView.HEADERS, header, text.hashes(text.starts[header], text.ends[header])


def _body_terms(cells: SampledCells, text: Characters) -> Iterator[_Terms]:
    body = np.flatnonzero(cells.kinds == COLUMN)
    starts, ends = text.starts[body], text.ends[body]
    yield TermView.CELLS, body, text.hashes(starts, ends)
    # With the space beside the cell, which tells a start from an end.
    yield TermView.ENDS, body, text.hashes(starts - 1, np.minimum(starts + _END_CHARACTERS, ends))
    yield TermView.ENDS, body, text.hashes(np.maximum(ends - _END_CHARACTERS, starts), ends + 1)
    yield TermView.SHAPES, body, text.shapes(_SHAPE_SYMBOLS)[body]


def _mean_vectors(parts: Ints, rows: Ints, shares: Floats, count: int, vocabulary: Vocabulary) -> Floats:
    """The unit vector of each of `count` parts, from its words' rows in the vocabulary."""
    known = rows >= 0
    keys, sums = totals(parts[known] << 32 | rows[known], shares[known])
    rows = keys & 0xFFFFFFFF
    weights = np.sqrt(sums) * vocabulary.rarities[rows]
    vectors = np.zeros((count, DIMENSIONS), np.float32)
    for part, (start, end) in enumerate(pairwise(np.searchsorted(keys, np.arange(count + 1) << 32).tolist())):
        vectors[part] = weights[start:end] @ vocabulary.vectors[rows[start:end]].astype(np.float32)
    return unit_rows(vectors)
