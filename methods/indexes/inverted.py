"""The inverted index: for each term, the documents that hold it. It is built and updated in bounded memory.

A document is a sparse vector over terms, which are whole numbers below TERMS.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.core.sequences import batches_by_size
from twinbench.methods.features.runs import find, firsts_of, offsets_of, ranges
from twinbench.methods.indexes.arrays import ArrayStore
from twinbench.methods.indexes.updates import new_positions, spliced
from twinbench.tasks.search.contract import Previous

TERMS = 2**40
_POSTINGS_AT_ONCE = 2**22
_MARKS_A_BLOCK = 64  # how finely the segments are sampled, to cut them into blocks of that size


class InvertedIndex:
    """The documents that hold each term, mapped from a folder.

    Attributes:
        terms: The terms that some document holds, ascending.
        postings: The matrix (terms + 1, documents). Its last row is empty, and serves every unknown term.
    """

    def __init__(self, folder: Path) -> None:
        arrays = ArrayStore(folder)
        self.terms: Ints = arrays["terms"]
        self.postings = arrays.matrix("postings")
        self.documents: int = self.postings.shape[1]

    @classmethod
    def write(
        cls, folder: Path, batches: Iterable[scipy.sparse.csr_array], previous: Previous | None = None
    ) -> InvertedIndex:
        """Index the documents that are the rows of `batches`, with no term twice in a row.

        With `previous`, the batches hold only the documents that it lacks. The others' postings are copied
        from its folder, and nothing is left of a document that has gone.
        """
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
            _write_merged(ArrayStore(folder), _segments(batches, previous, Path(scratch)))
        return cls(folder)

    def rows(self, terms: Ints) -> Ints:
        """Each term's row in `postings`."""
        return find(self.terms, terms) % (len(self.terms) + 1)

    def lengths(self, rows: Ints) -> Ints:
        """How many documents each of these rows lists."""
        return np.asarray(self.postings.indptr[rows + 1] - self.postings.indptr[rows], np.int64)

    def frequencies(self, terms: Ints) -> Ints:
        """How many documents hold each term."""
        return self.lengths(self.rows(terms))

    def products(self, terms: Ints, weights: Floats) -> Floats:
        """The inner product of a sparse vector with each document."""
        products = np.zeros(self.documents)
        for part, postings in self.in_parts(self.rows(terms)):
            products += postings.T @ weights[part].astype(np.float64)
        return products

    def in_parts(self, rows: Ints) -> Iterator[tuple[slice, scipy.sparse.csr_array]]:
        """These rows of `postings`, in matrices of bounded size, each with the part of `rows` that it has."""
        starts = firsts_of(self.lengths(rows).cumsum() // _POSTINGS_AT_ONCE)
        for start, end in pairwise([*starts.tolist(), len(rows)]):
            yield slice(start, end), self.postings[rows[start:end]]

    def excerpts(self, rows: Ints, most: int, documents: Ints) -> scipy.sparse.csr_array:
        """These rows of `postings`, each cut to `most` entries around the place of one of `documents`."""
        lengths = self.lengths(rows)
        kept = np.minimum(lengths, most)
        entries = ranges(self.postings.indptr[rows] + (lengths - kept) * documents // self.documents, kept)
        parts = self.postings.data[entries], self.postings.indices[entries], offsets_of(kept).astype(np.int32)
        return scipy.sparse.csr_array(parts, (len(rows), self.documents))


def write_with_lengths(
    folder: Path,
    batches: Iterable[scipy.sparse.csr_array],
    lengths_of: Callable[[scipy.sparse.csr_array], Floats],
    previous: Previous | None = None,
) -> None:
    """Index documents as `InvertedIndex.write` does, and store the array "lengths" with a row for each.

    `lengths_of` gives those rows for a batch. The previous index's documents keep the rows that they had.
    """
    # An update may add no document, so an empty batch gives the array its type and width.
    parts = [lengths_of(scipy.sparse.csr_array((0, TERMS), dtype=np.float32))]

    def measured() -> Iterator[scipy.sparse.csr_array]:
        for batch in batches:
            parts.append(lengths_of(batch))
            yield batch

    InvertedIndex.write(folder, measured(), previous)
    lengths = np.vstack(parts)
    if previous:
        lengths = spliced(ArrayStore(previous.folder)["lengths"], lengths, previous)
    ArrayStore(folder).append(lengths=lengths)


class _Segment(NamedTuple):
    """The postings of some of the documents, before they are merged with the others'."""

    terms: Ints
    postings: scipy.sparse.csr_array
    positions: Ints  # in the index, of each of its documents; -1 for one that has gone

    def between(self, first: int, last: int, documents: int) -> tuple[Ints, scipy.sparse.csr_array]:
        """Its terms from `first` up to `last`, and their postings with the index's positions."""
        start, end = np.searchsorted(self.terms, [first, last])
        part = self.postings[np.arange(start, end)]
        positions = self.positions.take(part.indices)
        gone = np.flatnonzero(positions < 0)
        offsets = part.indptr - np.searchsorted(gone, part.indptr).astype(part.indptr.dtype)
        data = part.data
        if len(gone):
            data, positions = np.delete(data, gone), np.delete(positions, gone)
        postings = scipy.sparse.csr_array((data, positions, offsets), (end - start, documents))
        return self.terms[start:end], postings


def _segments(
    batches: Iterable[scipy.sparse.csr_array], previous: Previous | None, scratch: Path
) -> list[_Segment]:
    added = np.flatnonzero(previous.positions < 0) if previous else None
    segments, count = [], 0
    for number, documents in enumerate(_regrouped(batches)):
        terms, postings = _inverted(documents)
        if number:  # only the first stays in memory
            arrays = ArrayStore(scratch / str(number))
            arrays.append(terms=terms)
            arrays.write_matrix("postings", [postings])
            terms, postings = arrays["terms"], arrays.matrix("postings")
        positions = np.arange(count, count + documents.shape[0])
        count += len(positions)
        if added is not None:
            positions = added[positions]
        segments.append(_Segment(terms, postings, positions.astype(np.int32)))
    if previous:
        old = InvertedIndex(previous.folder)
        segments.insert(0, _Segment(old.terms, old.postings, new_positions(previous, old.documents)))
    return segments


def _inverted(documents: scipy.sparse.csr_array) -> tuple[Ints, scipy.sparse.csr_array]:
    """The terms that occur, and their postings. A plain transpose would need a row for each of TERMS."""
    order = _stable_order(documents.indices)
    terms = documents.indices[order].astype(np.int64, copy=False)
    firsts = firsts_of(terms)
    owners = np.arange(documents.shape[0], dtype=np.int32).repeat(np.diff(documents.indptr))
    parts = documents.data[order], owners[order], np.append(firsts, len(terms)).astype(np.int32)
    return terms[firsts], scipy.sparse.csr_array(parts, (len(firsts), documents.shape[0]))


def _stable_order(terms: Ints) -> Ints:
    """A stable argsort. Sorting each term together with its position is several times faster."""
    count = len(terms)
    if not 0 < count * TERMS < 2**63:
        return np.argsort(terms, kind="stable")
    return np.asarray(np.sort(terms.astype(np.int64) * count + np.arange(count)) % count)


def _regrouped(batches: Iterable[scipy.sparse.csr_array]) -> Iterator[scipy.sparse.csr_array]:
    """The same rows, in matrices that are about as large as memory allows."""
    for matrices in batches_by_size(batches, lambda matrix: matrix.nnz, _POSTINGS_AT_ONCE):
        yield scipy.sparse.vstack(matrices, "csr")


def _write_merged(arrays: ArrayStore, segments: Sequence[_Segment]) -> None:
    documents = sum(int(np.count_nonzero(segment.positions >= 0)) for segment in segments)

    def blocks() -> Iterator[scipy.sparse.csr_array]:
        for first, last in pairwise(_block_bounds(segments)):
            terms, postings = _merged([segment.between(first, last, documents) for segment in segments])
            arrays.append(terms=terms)
            yield postings

    empty_row = scipy.sparse.csr_array((1, documents), dtype=segments[0].postings.dtype)
    arrays.write_matrix("postings", chain(blocks(), [empty_row]))


def _block_bounds(segments: Sequence[_Segment]) -> list[int]:
    """Terms between which all segments together have about _POSTINGS_AT_ONCE postings."""
    step = max(_POSTINGS_AT_ONCE // _MARKS_A_BLOCK, 1)
    marks = [
        terms[np.searchsorted(postings.indptr, np.arange(0, postings.nnz, step), "right") - 1]
        for terms, postings, _ in segments
    ]
    return sorted({0, *np.sort(np.concatenate(marks))[_MARKS_A_BLOCK::_MARKS_A_BLOCK].tolist(), TERMS})


def _merged(parts: Sequence[tuple[Ints, scipy.sparse.csr_array]]) -> tuple[Ints, scipy.sparse.csr_array]:
    """One row for each term that still has a document."""
    terms = np.concatenate([terms for terms, _ in parts])
    stacked = scipy.sparse.vstack([postings for _, postings in parts], "csr")
    filled = np.flatnonzero(np.diff(stacked.indptr))
    order = filled[np.argsort(terms[filled], kind="stable")]
    terms, stacked = terms[order], stacked[order]
    firsts = firsts_of(terms)
    offsets = stacked.indptr[np.append(firsts, len(terms))]
    shape = len(firsts), stacked.shape[1]
    return terms[firsts], scipy.sparse.csr_array((stacked.data, stacked.indices, offsets), shape)
