"""Batch normalisation of a batch that is given as its distinct rows and their counts."""

import torch
from torch import Tensor, nn

from twinbench.core.arrays import Ints

EPSILON = 1e-3  # Keras's
MOMENTUM = 0.1


def momentum(batches: int) -> float:
    """The weight of the latest of so many batches in the running averages.

    The first ten count alike. The averages' arbitrary start would otherwise outlast a small corpus's epochs.
    """
    return max(MOMENTUM, 1 / batches)


class CountedBatchNorm(nn.Module):
    """Equal to `nn.BatchNorm1d` on the rows repeated. `scale` is the initial γ."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, width: int, scale: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full((width,), scale))
        self.bias = nn.Parameter(torch.zeros(width))
        self.register_buffer("running_mean", torch.zeros(width))
        self.register_buffer("running_var", torch.ones(width))
        self.batches = 0

    def forward(self, rows: Tensor, counts: Ints) -> Tensor:
        """(rows, width) and how often each stands in the batch -> (rows, width)"""
        if self.training:
            total = int(counts.sum())
            shares = torch.as_tensor(counts / total, dtype=rows.dtype, device=rows.device)
            mean = shares @ rows
            centred = rows - mean
            variance = shares @ centred.square()
            self.batches += 1
            self.running_mean.lerp_(mean.detach(), momentum(self.batches))
            self.running_var.lerp_(variance.detach() * (total / (total - 1)), momentum(self.batches))
        else:
            centred, variance = rows - self.running_mean, self.running_var
        return self.bias.addcmul(centred, self.weight * (variance + EPSILON).rsqrt())
