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
        count, steps = sequences.shape
        side = np.arange(DIRECTIONS)[:, None]
        # (2, steps, sequences), with the padding moved to the end.
        both = np.zeros((DIRECTIONS, steps, count), sequences.dtype)
        lengths = np.count_nonzero(sequences, axis=1)
        sequence, step = np.nonzero(np.arange(steps) < lengths[:, None])
        both[0, step, sequence] = both[1, lengths[sequence] - 1 - step, sequence] = sequences[sequences != 0]

        inputs, parents, levels = [np.zeros(1, np.int64)], [np.zeros(1, np.int64)], [1]
        ends = np.zeros((DIRECTIONS, count), np.int64)
        span = DIRECTIONS * (int(sequences.max(initial=0)) + 1)
        for level in range(int(lengths.max(initial=0))):
            going = np.flatnonzero(lengths > level)
            # A node is its parent and its input. Forward nodes sort first, as their parents do.
            before = ends[:, going] if level else side
            keys, ranks = np.unique(
                before * span + DIRECTIONS * both[:, level, going] + side, return_inverse=True
            )
            forward = len(keys) - int((keys % DIRECTIONS).sum())
            width = max(forward, len(keys) - forward)
            slots = np.arange(len(keys)) + (width - forward) * (keys % DIRECTIONS)
            nodes = np.zeros((2, DIRECTIONS * width), np.int64)
            nodes[:, slots] = np.divmod(keys, span)
            parents.append(nodes[0] * (level > 0))
            inputs.append(nodes[1])
            ends[:, going] = levels[-1] + slots[ranks].reshape(DIRECTIONS, -1)
            levels.append(levels[-1] + DIRECTIONS * width)
        return cls(
            [slice(*each) for each in pairwise(levels)],
            np.concatenate(inputs),
            np.concatenate(parents),
            ends.T,
        )
