"""The tables of a large lake that are worth scoring in full, found through a bounded part of the postings."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.features.runs import offsets_of, owners_of
from twinbench.methods.indexes.sketches.sketches import Sketches
from twinbench.methods.indexes.sketches.store import WEIGHT_STEPS, SketchStore
from twinbench.methods.indexes.top_k import top_k

# The dense part also stands in for the common terms, whose postings aren't read.
_DENSE_BOOST = 2.5
_ROUNDING = 1e-5


class Effort(NamedTuple):
    """The limits on the work of one search."""

    postings: int  # the most postings that are read
    shortlist: int  # the most tables whose dense parts are compared
    kept: int  # the most tables that are scored in full

    def times(self, factor: int) -> Effort:
        """Every limit, multiplied by `factor`."""
        return Effort(*(factor * each for each in self))


class Candidates(NamedTuple):
    """The positions of the tables that a query should score in full."""

    tables: Ints
    favourites: Ints  # those that were in the best third at each step of narrowing them down


def query_candidates(query: Sketches, store: SketchStore, effort: Effort) -> Candidates:
    """Tables that are likely to be nearest to one sketch. Unless there are none, its copies are among them.

    Posting lists are read whole. A copy is in each of them with the query's own weight, so its sum over
    them is known beforehand.
    """
    rows, weights = store.inverted.rows(query.sparse.indices), query.sparse.data
    lengths = store.inverted.lengths(rows)
    chosen = _cheapest(weights, lengths, np.where(lengths > 0, lengths, np.inf), effort.postings)
    sums = store.inverted.postings[rows[chosen]].T @ (weights[chosen] / WEIGHT_STEPS)
    tables = np.flatnonzero(sums > 0)
    sums = sums[tables]
    is_copy = np.isclose(sums, weights[chosen] @ weights[chosen], rtol=_ROUNDING, atol=0)
    shortlist, kept = _narrowed(tables, sums, query.dense[0], store, effort)
    favourites = np.intersect1d(shortlist[: effort.shortlist // 3], kept[: effort.kept // 3])
    return Candidates(np.union1d(kept, tables[is_copy]), favourites)


def neighbour_candidates(
    positions: Ints, sketches: Sketches, store: SketchStore, effort: Effort, depth: int
) -> Iterator[Ints]:
    """For the stored sketches at `positions`, the tables that are likely to be nearest to each.

    At most `depth` tables of a posting list are read, so a table that shares only common terms finds some.
    """
    rows, weights = store.inverted.rows(sketches.sparse.indices), sketches.sparse.data
    lengths = store.inverted.lengths(rows)
    # A list of one table holds only the table itself.
    costs = np.where(lengths > 1, np.minimum(lengths, depth), np.inf)
    chosen = [
        start + _cheapest(weights[start:end], lengths[start:end], costs[start:end], effort.postings)
        for start, end in pairwise(sketches.sparse.indptr.tolist())
    ]
    offsets, entries = offsets_of(np.array(list(map(len, chosen)))), np.concatenate(chosen)
    parts = weights[entries] / WEIGHT_STEPS, np.arange(len(entries), dtype=np.int32), offsets.astype(np.int32)
    by_list = scipy.sparse.csr_array(parts, (len(sketches), len(entries)))
    sums = by_list @ store.inverted.excerpts(rows[entries], depth, positions[owners_of(offsets)])
    for dense, (start, end) in zip(sketches.dense, pairwise(sums.indptr.tolist()), strict=True):
        yield _narrowed(sums.indices[start:end], sums.data[start:end], dense, store, effort)[1]


def _cheapest(weights: Floats, lengths: Ints, costs: Floats, budget: int) -> Ints:
    """The posting lists that give the most weight for their length, as far as the budget pays their costs."""
    affordable = np.flatnonzero(costs <= budget)
    order = affordable[
        np.argsort(lengths[affordable] / (np.square(weights[affordable]) + 1e-9), kind="stable")
    ]
    return order[costs[order].cumsum() <= budget]


def _narrowed(
    tables: Ints, sums: Floats, dense: Floats, store: SketchStore, effort: Effort
) -> tuple[Ints, Ints]:
    """The best of `tables` by their sums, and the best of those once their dense parts count too."""
    best = top_k(sums, effort.shortlist)
    shortlist = tables[best]
    estimates = sums[best] + _DENSE_BOOST * store.dense.products(dense, shortlist)
    return shortlist, shortlist[top_k(estimates, effort.kept)]
