"""Looking rows up and multiplying matrices, in the forms that are fastest on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

from twinbench.core.arrays import Ints


def take(rows: Tensor, positions: Ints) -> Tensor:
    """rows[positions], with a backward pass that is faster and, on a CPU, repeatable."""
    index = torch.as_tensor(positions.ravel(), device=rows.device)
    return rows.index_select(0, index).view(*positions.shape, *rows.shape[1:])


def multiply(left: Tensor, right: Tensor) -> Tensor:
    """left @ right, outside autograd.

    NumPy's OpenBLAS is twice as fast as torch's MKL on AMD processors. It is used on one thread alone,
    since the two libraries' pools of threads would compete.
    """
    left, right = left.detach(), right.detach()
    if left.is_cpu and torch.get_num_threads() == 1:
        return torch.from_numpy(left.numpy() @ right.numpy())
    return left @ right


def product(left: Tensor, right: Tensor) -> Tensor:
    """`multiply` of two matrices, with gradients."""
    result: Tensor = _Product.apply(left, right)  # type: ignore[no-untyped-call]
    return result


class Dense(nn.Linear):
    """A linear layer on `product`, with Keras's initial weights."""

    def reset_parameters(self) -> None:
        """Glorot's uniform weights, and a bias of zero."""
        nn.init.xavier_uniform_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        """(rows, inputs) -> (rows, outputs)"""
        return product(input, self.weight.T).add_(self.bias)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        return multiply(left, right)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        left, right = ctx.saved_tensors
        # A transposed weight gets its gradient in its own layout, which saves a copy.
        of_right = multiply(left.T, gradient) if right.is_contiguous() else multiply(gradient.T, left).T
        return multiply(gradient, right.T), of_right
