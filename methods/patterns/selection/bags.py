"""A set of terms for each known question, kept as numbers."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.patterns.encoding import binary_bags, numbered, scale_to_unit_rows


class Bags:
    """The terms of each question. `matrix` is (questions, terms), with 1 where a question has the term."""

    def __init__(self, terms: list[str], indices: Ints, offsets: Ints) -> None:
        self.terms = terms
        ones = np.ones(len(indices), np.float32)
        self.matrix = csr_array((ones, indices, offsets), shape=(len(offsets) - 1, len(terms)))

    @classmethod
    def empty(cls) -> Self:
        """Bags for no question at all."""
        return cls([], np.zeros(0, np.int32), np.zeros(1, np.int32))

    @cached_property
    def columns(self) -> dict[str, int]:
        """The column of each term in `matrix`."""
        return numbered(self.terms)

    def known(self, terms: Iterable[str]) -> list[int]:
        """The columns of these terms, ascending. Terms that no question has are left out."""
        return sorted({self.columns[term] for term in terms if term in self.columns})

    def extended(self, bags: Sequence[Iterable[str]]) -> Self:
        """New bags, which have these questions after the present ones."""
        columns = numbered([*self.terms, *sorted(set().union(*bags))])
        new = binary_bags(bags, columns)
        offsets = np.r_[self.matrix.indptr, self.matrix.nnz + new.indptr[1:]]
        return type(self)(list(columns), np.r_[self.matrix.indices, new.indices], offsets)

    def of_rows(self, rows: Ints) -> Self:
        """The bags of these questions, without the terms that none of them has."""
        matrix = self.matrix[rows]
        used, indices = np.unique(matrix.indices, return_inverse=True)
        return type(self)(
            [self.terms[each] for each in used.tolist()], indices.astype(np.int32), matrix.indptr
        )

    def counts(self) -> Ints:
        """How many questions have each term."""
        return np.bincount(self.matrix.indices, minlength=len(self.terms))

    def state(self) -> State:
        """The arguments that make these bags again."""
        return {"terms": self.terms, "indices": self.matrix.indices, "offsets": self.matrix.indptr}


class TfidfCosines:
    """The cosines of a new bag with each of some known ones. A term weighs the root of its idf.

    Attributes:
        vectors: (questions, terms), at unit length.
    """

    def __init__(self, bags: Bags) -> None:
        self._bags = bags
        self._weights = np.sqrt(np.log((bags.matrix.shape[0] + 1) / (bags.counts() + 0.5)))
        vectors = csr_array(bags.matrix, dtype=float, copy=True)
        vectors.data = self._weights[vectors.indices]
        scale_to_unit_rows(vectors)
        self.vectors, self._postings = vectors, vectors.T.tocsr()

    def idf(self, term: str) -> float:
        """The term's idf, which is highest if no known bag has it."""
        column = self._bags.columns.get(term)
        return (
            math.log(2 * self.vectors.shape[0] + 2) if column is None else float(self._weights[column]) ** 2
        )

    def vector(self, terms: Iterable[str]) -> tuple[list[int], Floats]:
        """The columns and the values of a new bag's unit vector. Terms that no known bag has don't count."""
        columns = self._bags.known(terms)
        weights = self._weights[columns]
        return columns, weights / (np.linalg.norm(weights) or 1)

    def of(self, terms: Iterable[str]) -> Floats:
        """The cosine of a new bag with each known one."""
        return weighted_sum_of_rows(self._postings, *self.vector(terms))


def weighted_sum_of_rows(matrix: csr_array, rows: Sequence[int], weights: Floats) -> Floats:
    """`weights @ matrix[rows]`, without SciPy's cost of slicing, which a single question would notice."""
    total = np.zeros(matrix.shape[1])
    for row, weight in zip(rows, weights.tolist(), strict=True):
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        total[matrix.indices[entries]] += weight * matrix.data[entries]
    return total
