"""Looking rows up and multiplying matrices, in the forms that are fastest on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from twinbench.core.arrays import Ints

# With AVX-512, oneDNN multiplies large matrices about twice as fast as the BLAS that torch calls by default.
_HAS_ONEDNN = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
_ONEDNN = _HAS_ONEDNN and torch.backends.cpu.get_cpu_capability() == "AVX512"
_LEAST_PRODUCTS = 10_000_000  # below this, handing a matrix to oneDNN costs more than it saves
_ROW_STEP = 64  # oneDNN compiles a kernel for each number of rows, so that number is rounded up


def take(rows: Tensor, positions: Ints) -> Tensor:
    """rows[positions], with a backward pass that is faster and, on a CPU, repeatable."""
    index = torch.as_tensor(positions.ravel(), device=rows.device)
    return rows.index_select(0, index).view(*positions.shape, *rows.shape[1:])


class KerasDense(nn.Linear):
    """A linear layer with Keras's initial weights."""

    def reset_parameters(self) -> None:
        """Glorot's uniform weights, and a bias of zero."""
        nn.init.xavier_uniform_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, input: Tensor) -> Tensor:
        """(rows, inputs) -> (rows, outputs)"""
        return self.padded(input)[: len(input)]

    def padded(self, input: Tensor) -> Tensor:
        """forward(), perhaps with further rows that belong to no input: cutting them off costs a copy."""
        large = len(input) * self.weight.numel() >= _LEAST_PRODUCTS
        if not (large and _ONEDNN and input.is_cpu and input.dtype == torch.float32):
            return functional.linear(input, self.weight, self.bias)
        padded = functional.pad(input, (0, 0, 0, -len(input) % _ROW_STEP))
        outputs: Tensor = _OneDnnLinear.apply(padded, self.weight, self.bias)  # type: ignore[no-untyped-call]
        return outputs


class _OneDnnLinear(torch.autograd.Function):
    """oneDNN's own backward pass is no faster than the BLAS, so this one is made of forward passes."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(rows, weight)
        return _linear(rows, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, weight = ctx.saved_tensors
        return _linear(gradient, weight.T), _linear(rows.T, gradient.T).T, gradient.sum(dim=0)


def _linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return functional.linear(rows.to_mkldnn(), weight, bias).to_dense()
