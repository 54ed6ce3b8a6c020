"""Keras's RMSprop, touching only the embedding rows that a batch used.

A row without a gradient doesn't move: only its mean square decays. That decay is made up when the row
is next used, so the weights are those of the dense optimiser.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

LEARNING_RATE = 1e-3
DECAY = 0.9
EPSILON = 1e-7
# Far too small to count beside EPSILON. Below it lie the denormal numbers, on which CPUs are slow.
_SMALLEST_SQUARE = 1e-30
_LONGEST_DECAY = 600  # DECAY to this power is about that small


class RmsProp:
    """The optimiser of section IV-D, for dense and sparse gradients."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._parameters = list(parameters)
        self._squares = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._last_steps = [
            parameter.new_zeros(parameter.shape[:1], dtype=torch.int64) for parameter in self._parameters
        ]
        self._steps = 0

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, and clear them."""
        self._steps += 1
        for parameter, squares, last_steps in zip(
            self._parameters, self._squares, self._last_steps, strict=True
        ):
            gradient, parameter.grad = parameter.grad, None
            if gradient is None:
                gradient = torch.zeros_like(parameter)
            if not gradient.is_sparse:
                self._descend(parameter, squares.mul_(DECAY), gradient)
                last_steps.fill_(self._steps)
                continue
            gradient = gradient.coalesce()
            rows = gradient.indices()[0]
            idle = (self._steps - last_steps[rows]).clamp_(max=_LONGEST_DECAY).to(squares.dtype)
            row_squares = squares.index_select(0, rows).mul_(DECAY ** idle[:, None])
            weights = parameter.index_select(0, rows)
            self._descend(weights, row_squares, gradient.values())
            parameter.index_copy_(0, rows, weights)
            squares.index_copy_(0, rows, row_squares)
            last_steps[rows] = self._steps

    @staticmethod
    def _descend(weights: Tensor, decayed_squares: Tensor, gradient: Tensor) -> None:
        squares = decayed_squares.addcmul_(gradient, gradient, value=1 - DECAY).clamp_(min=_SMALLEST_SQUARE)
        weights.addcdiv_(gradient, squares.sqrt().add_(EPSILON), value=-LEARNING_RATE)
