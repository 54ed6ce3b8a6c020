"""Sequences as a tree, so that a prefix that several share is computed once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from twinbench.core.arrays import Ints

DIRECTIONS = 2


@dataclass(frozen=True)
class Prefixes:
    """The tree of the sequences' prefixes, and that of their suffixes.

    Node 0 is the root, the empty sequence. The others are numbered level by level. A level holds its forward
    nodes, then as many backward ones: the shorter side is filled up with idle children of the root.
    """

    levels: list[slice]  # of the nodes
    inputs: Ints  # (nodes,): 2 × the node's last item + its direction
    parents: Ints  # (nodes,)
    ends: Ints  # (sequences, 2): the node that is the whole sequence, in each direction

    @classmethod
    def of(cls, sequences: Ints) -> "Prefixes":
        """From (sequences, steps). Item 0 is padding, wherever it stands."""
        (count, steps), side = sequences.shape, np.arange(DIRECTIONS)[:, None, None]
        lengths = np.count_nonzero(sequences, axis=1)
        sequence, step = np.nonzero(np.arange(steps) < lengths[:, None])
        # (2, steps, sequences), with the padding moved to the end. NumPy sorts narrow integers fastest.
        both = np.zeros((DIRECTIONS, steps, count), np.min_scalar_type(sequences.max()))
        both[0, step, sequence] = both[1, lengths[sequence] - 1 - step, sequence] = sequences[sequences != 0]
        # Sorted, the sequences with one prefix are neighbours, and the first of them makes its node.
        order = np.lexsort(both.swapaxes(0, 1)[::-1])  # (2, sequences)
        items = np.stack([each[:, columns] for each, columns in zip(both, order, strict=True)]).astype(
            np.int64
        )
        is_first = np.logical_or.accumulate(np.diff(items, prepend=-1) != 0, axis=1) & (items != 0)
        ranks = is_first.cumsum(axis=2)
        widths = ranks[..., -1].max(axis=0)
        starts = np.append(0, (DIRECTIONS * widths).cumsum())
        paths = np.zeros((DIRECTIONS, 1 + steps, count), np.int64)  # each sequence's nodes, from the root
        paths[:, 1:] = ranks + (side * widths[:, None] + starts[:-1, None])

        inputs, parents = np.zeros((2, 1 + starts[-1]), np.int64)
        nodes = paths[:, 1:][is_first]
        inputs[nodes], parents[nodes] = (DIRECTIONS * items + side)[is_first], paths[:, :-1][is_first]
        ends = np.zeros((count, DIRECTIONS), np.int64)
        ends[order, side[..., 0]] = paths[side[..., 0], lengths[order], np.arange(count)]
        levels = [slice(1 + start, 1 + stop) for start, stop in pairwise(starts.tolist()) if stop > start]
        return cls(levels, inputs, parents, ends)
