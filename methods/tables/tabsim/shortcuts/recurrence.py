"""An LSTM's steps over a tree of prefixes, with the backward pass written out.

Autograd would record some forty small operations a level, and keep a copy of most results. Here a level's
gates, memory and state are slices of three arrays, filled in place.
"""

from typing import Any

import torch
from torch import Tensor

from twinbench.methods.tables.tabsim.shortcuts.kernels import take
from twinbench.methods.tables.tabsim.shortcuts.prefixes import DIRECTIONS, Prefixes

GATES = 4  # input, forget, output and candidate, in this order


def last_states(projected: Tensor, recurrent: Tensor, tree: Prefixes) -> Tensor:
    """Each sequence's last state in both directions: (sequences, 2 × units).

    `projected` is each item times the input weights of each direction, (items × 2, 4 × units), and
    `recurrent` the recurrent weights, (2, units, 4 × units).
    """
    states: Tensor = _Recurrence.apply(projected, recurrent, tree)  # type: ignore[no-untyped-call]
    return states


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, projected: Tensor, recurrent: Tensor, tree: Prefixes) -> Tensor:
        gates = take(projected, tree.inputs)  # (nodes, 4 × units)
        admit, keep, emit, candidate = gates.chunk(GATES, dim=1)
        memory, squashed, hidden = gates.new_empty(3, *admit.shape)  # each (nodes, units)
        memory[0] = squashed[0] = hidden[0] = 0
        parents = torch.as_tensor(tree.parents, device=gates.device)
        for depth, level in enumerate(tree.levels):
            if depth:
                previous = _by_direction(hidden.index_select(0, parents[level]))
                _by_direction(gates[level]).baddbmm_(previous, recurrent)
            # tanh(x) is 2σ(2x) - 1, and torch's sigmoid is up to ten times as fast.
            offered = candidate[level].mul_(2)
            gates[level].sigmoid_()
            written = torch.mul(admit[level], offered.mul_(2).sub_(1), out=memory[level])
            if depth:
                written.addcmul_(keep[level], memory.index_select(0, parents[level]))
            shown = torch.mul(written, 2, out=squashed[level]).sigmoid_().mul_(2).sub_(1)
            torch.mul(emit[level], shown, out=hidden[level])
        ctx.tree, ctx.items = tree, len(projected)
        ctx.save_for_backward(gates, memory, squashed, hidden, recurrent, parents)
        return take(hidden, tree.ends).flatten(1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        gates, memory, squashed, hidden, recurrent, parents = ctx.saved_tensors
        tree: Prefixes = ctx.tree
        admit, keep, emit, candidate = gates.chunk(GATES, dim=1)
        # How each gate's input moves its node's memory or, for the output gate, its state.
        of_gates = torch.addcmul(gates, gates, gates, value=-1)
        of_admit, of_keep, of_emit, of_candidate = of_gates.chunk(GATES, dim=1)
        of_admit.mul_(candidate)
        of_keep.mul_(memory.index_select(0, parents))
        of_emit.mul_(squashed)
        torch.addcmul(admit, admit, candidate.square(), value=-1, out=of_candidate)
        through = torch.addcmul(emit, hidden, squashed, value=-1)  # from memory to state

        of_hidden, of_memory, of_recurrent = map(torch.zeros_like, (hidden, memory, recurrent))
        ends = torch.as_tensor(tree.ends.ravel(), device=gates.device)
        of_hidden.index_add_(0, ends, gradient.reshape(len(ends), -1))
        for depth, level in reversed(list(enumerate(tree.levels))):
            of_state = of_hidden[level]
            of_cell = torch.addcmul(of_memory[level], of_state, through[level])
            of_level = of_gates[level].mul_(torch.cat([of_cell, of_cell, of_state, of_cell], dim=1))
            if depth:
                above, of_level = parents[level], _by_direction(of_level)
                of_recurrent.baddbmm_(_by_direction(hidden.index_select(0, above)).mT, of_level)
                of_hidden.index_add_(0, above, (of_level @ recurrent.mT).flatten(0, 1))
                of_memory.index_add_(0, above, of_cell.mul_(keep[level]))
        inputs = torch.as_tensor(tree.inputs[1:], device=gates.device)
        return (
            gates.new_zeros(ctx.items, gates.shape[1]).index_add_(0, inputs, of_gates[1:]),
            of_recurrent,
            None,
        )


def _by_direction(level: Tensor) -> Tensor:
    return level.view(DIRECTIONS, -1, level.shape[1])
