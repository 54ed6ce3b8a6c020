"""A Bi-LSTM that skips padding, and computes each distinct prefix of its sequences once."""

import torch
from torch import Tensor, nn

from twinbench.core.arrays import Ints
from twinbench.methods.tables.tabsim.shortcuts.kernels import KerasDense
from twinbench.methods.tables.tabsim.shortcuts.prefixes import DIRECTIONS, Prefixes
from twinbench.methods.tables.tabsim.shortcuts.recurrence import GATES, last_states


class BiLstm(nn.Module):
    """Keras's LSTM in both directions, with its initial weights."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.units = units = outputs // DIRECTIONS
        self.input = KerasDense(inputs, DIRECTIONS * GATES * units)
        self.recurrent = nn.Parameter(torch.empty(DIRECTIONS, units, GATES * units))
        with torch.no_grad():
            for weight, recurrent in zip(self.input.weight.chunk(DIRECTIONS), self.recurrent, strict=True):
                nn.init.xavier_uniform_(weight)
                nn.init.orthogonal_(recurrent)
            self.input.bias.view(DIRECTIONS, GATES, units)[:, 1] = 1

    def forward(self, items: Tensor, sequences: Ints) -> Tensor:
        """(items, inputs) and (sequences, steps) of their rows -> the last states, (sequences, outputs)."""
        projected = self.input.padded(items).view(-1, GATES * self.units)  # once an item, not once a use
        return last_states(projected, self.recurrent, Prefixes.of(sequences))
