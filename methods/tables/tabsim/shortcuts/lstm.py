"""A Bi-LSTM that skips padding, and computes each distinct prefix of its sequences once."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from twinbench.core.arrays import Ints

DIRECTIONS = 2


def take(rows: Tensor, places: Ints) -> Tensor:
    """rows[places], with a backward pass that is faster and, on a CPU, repeatable."""
    index = torch.as_tensor(places.ravel(), device=rows.device)
    return rows.index_select(0, index).view(*places.shape, *rows.shape[1:])


@dataclass(frozen=True)
class Prefixes:
    """The tree of the sequences' prefixes, and that of their suffixes, level by level.

    A level is (2, width): the nodes of both directions, the shorter side filled up with idle ones.
    All places count through such a level, or through all levels one after another, row by row.
    """

    widths: list[int]
    inputs: Ints  # for each node of each level: 2 × its last item + its direction
    parents: list[Ints]  # for each node of a level: its place in the level before
    ends: Ints  # (sequences, 2): 1 + the place of each sequence's last nodes; 0 if it is empty

    @classmethod
    def of(cls, sequences: Ints) -> "Prefixes":
        """From (sequences, steps). Item 0 is padding, wherever it stands."""
        count, side = len(sequences), np.arange(DIRECTIONS)[:, None]
        both = np.stack([sequences, sequences[:, ::-1]])  # (2, sequences, steps)
        both = np.take_along_axis(both, np.argsort(both == 0, axis=2, kind="stable"), axis=2)
        # Sorted, the sequences with one prefix are neighbours, and the first of them makes its node.
        order = np.lexsort(both.transpose(2, 0, 1)[::-1])
        both = both[side, order]
        is_first = np.logical_or.accumulate(np.diff(both, axis=1, prepend=-1) != 0, axis=2) & (both != 0)
        ranks = is_first.cumsum(axis=1) - 1
        widths = ranks[:, -1].max(axis=0) + 1
        starts = np.append(0, (DIRECTIONS * widths).cumsum())
        in_level = ranks + side[..., None] * widths
        nodes = in_level + starts[:-1]

        inputs, parents = np.zeros((2, starts[-1]), np.int64)
        inputs[nodes[is_first]] = (DIRECTIONS * both + side[..., None])[is_first]
        parents[nodes[is_first]] = np.roll(in_level, 1, axis=2)[is_first]
        lengths = np.count_nonzero(both, axis=2)
        ends = np.zeros((count, DIRECTIONS), np.int64)
        ends[order, side] = np.where(lengths > 0, 1 + nodes[side, np.arange(count), lengths - 1], 0)
        levels = np.count_nonzero(widths)
        return cls(widths[:levels].tolist(), inputs, np.split(parents, starts[1:levels]), ends)


class BiLstm(nn.Module):
    """Keras's LSTM, with its initial weights. The gates are input, forget, output and candidate."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.units = units = outputs // DIRECTIONS
        self.input = nn.Linear(inputs, DIRECTIONS * 4 * units)
        self.recurrent = nn.Parameter(torch.empty(DIRECTIONS, units, 4 * units))
        with torch.no_grad():
            for weight, recurrent in zip(self.input.weight.chunk(DIRECTIONS), self.recurrent, strict=True):
                nn.init.xavier_uniform_(weight)
                nn.init.orthogonal_(recurrent)
            self.input.bias.zero_().view(DIRECTIONS, 4, units)[:, 1] = 1

    def forward(self, items: Tensor, sequences: Ints) -> Tensor:
        """(items, inputs) and (sequences, steps) of their rows -> the last states, (sequences, outputs)."""
        tree = Prefixes.of(sequences)
        projected = self.input(items).view(-1, 4 * self.units)  # each item once, not once for each use
        levels = torch.split(take(projected, tree.inputs), [DIRECTIONS * width for width in tree.widths])
        hidden, memory = [items.new_zeros(1, self.units)], None
        for gates, parents in zip(levels, tree.parents, strict=False):
            if memory is not None:
                index = torch.as_tensor(parents, device=items.device)
                previous = hidden[-1].index_select(0, index).view(DIRECTIONS, -1, self.units)
                gates = (
                    gates.view(DIRECTIONS, -1, 4 * self.units).baddbmm(previous, self.recurrent).flatten(0, 1)
                )
                memory = memory.index_select(0, index)
            state, memory = self._step(gates, memory)
            hidden.append(state)
        return take(torch.cat(hidden), tree.ends).flatten(1)

    @staticmethod
    def _step(gates: Tensor, memory: Tensor | None) -> tuple[Tensor, Tensor]:
        admit, keep, emit, candidate = gates.chunk(4, dim=1)
        written = admit.sigmoid() * candidate.tanh()
        memory = written if memory is None else written + keep.sigmoid() * memory
        return emit.sigmoid() * memory.tanh(), memory
