"""MinHash signatures of sets (Broder, 1997), and the search for sets that overlap much."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from twinbench.core.arrays import Floats, Ints
from twinbench.core.row_hash import Hashes, mixed

MinHashes: TypeAlias = NDArray[np.uint16]  # (sets, SIZE). An empty set has zeros, and no other has any.

SIZE = 24
_PERMUTATIONS = mixed(np.arange(1, SIZE + 1, dtype=np.uint64)) | np.uint64(1)
_MEMBERS_AT_ONCE = 2**16


def min_hashes(members: Hashes, owners: Ints, count: int) -> MinHashes:
    """The signatures of `count` sets, from the hashes of their members and the set that each is in.

    `owners` must rise. A member whose hash is 0 counts as none.
    """
    filled = members != 0
    members, owners = mixed(members[filled]), owners[filled]
    signatures = np.zeros((count, SIZE), np.uint16)
    if not len(members):
        return signatures
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    step = max(_MEMBERS_AT_ONCE * SIZE // len(members), 1)  # permutations at once, which bounds the memory
    for first in range(0, SIZE, step):
        least = np.minimum.reduceat(_PERMUTATIONS[first : first + step, None] * members, starts, axis=1)
        signatures[owners[starts], first : first + step] = least.T % np.uint64(2**16 - 1) + np.uint64(1)
    return signatures


def jaccard(first: MinHashes, second: MinHashes) -> Floats:
    """An estimate of the Jaccard index of each pair of sets. It is 0 for empty ones."""
    return np.asarray(((first == second) & (first != 0)).sum(axis=-1) / SIZE)


def similar_pairs(signatures: MinHashes, bands: int, least_jaccard: float) -> Ints:
    """Pairs of sets that overlap much, as (pairs, 2), each once and with its lower position first.

    In each band the sets are sorted by three of their MinHashes, as in an LSH forest (Bawa et al., 2005),
    and each is compared with the next, or with the next few where there are few sets. So the work and the
    pairs grow in line with the sets.
    """
    count = len(signatures)
    reach = min(max(20_000 // max(count, 1), 1), 8)
    found = [np.zeros(0, np.int64)]
    for band in range(bands):
        chosen = signatures[:, (band + np.array([0, 7, 17])) % SIZE].astype(np.int64)
        order = np.argsort(chosen[:, 0] << 32 | chosen[:, 1] << 16 | chosen[:, 2], kind="stable")
        keys = chosen[order, 0]
        for step in range(1, reach + 1):
            near = np.flatnonzero((keys[step:] == keys[:-step]) & (keys[step:] != 0))
            low, high = np.sort([order[near], order[near + step]], axis=0)
            similar = jaccard(signatures[low], signatures[high]) >= least_jaccard
            found.append(low[similar] * count + high[similar])
    return np.stack(np.divmod(np.unique(np.concatenate(found)), max(count, 1)), axis=1)
