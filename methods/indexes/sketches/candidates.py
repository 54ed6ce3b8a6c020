"""The tables that are worth scoring in full, found through a bounded part of the postings."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.methods.features.runs import highest
from twinbench.methods.indexes.sketches.postings import Postings
from twinbench.methods.indexes.sketches.sketches import Sketches
from twinbench.methods.indexes.sketches.store import Store

# The dense part also stands in for the common terms that the postings pass over.
_DENSE_BOOST = 2.5


class Effort(NamedTuple):
    """How hard to look."""

    slots: int  # of the query, whose lists are read
    depth: int  # tables of each list
    shortlist: int  # tables whose dense parts are compared
    kept: int  # tables that are scored in full


def candidates(queries: Sketches, store: Store, postings: Postings, effort: Effort) -> Iterator[Ints]:
    """For each query, the positions of tables that are likely to be nearest, in no order."""
    owners, holders, sums = postings.estimates(queries, effort.slots, effort.depth)
    bounds = np.searchsorted(owners, np.arange(len(queries) + 1)).tolist()
    for vector, (start, end) in zip(queries.vectors, pairwise(bounds), strict=True):
        listed = start + highest(sums[start:end], effort.shortlist)
        found = holders[listed]
        yield found[highest(sums[listed] + _DENSE_BOOST * store.dense_products(vector, found), effort.kept)]
