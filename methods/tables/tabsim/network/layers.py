"""The layers of sections III-A and III-B."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twinbench.core.arrays import Ints
from twinbench.methods.tables.tabsim.config import WIDTH
from twinbench.methods.tables.tabsim.shortcuts.lstm import BiLstm, take


def dense(inputs: int, outputs: int) -> nn.Linear:
    """With Keras's initial weights."""
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class TextEncoder(nn.Module):
    """φ(c) and φ(u): an embedding layer and a Bi-LSTM."""

    def __init__(self, words: Tensor) -> None:
        super().__init__()
        self.embedding = nn.Parameter(functional.pad(words, (0, 0, 1, 0)))  # row 0 is padding
        self.lstm = BiLstm(words.shape[1], WIDTH)

    def forward(self, texts: Ints, unseen: Tensor) -> Tensor:
        """(texts, tokens) -> (texts, 100). Ids past the embedding's end are rows of `unseen`."""
        ids, places = np.unique(np.append(0, texts), return_inverse=True)
        known, others = np.split(ids, [np.searchsorted(ids, len(self.embedding))])
        words = functional.embedding(
            torch.as_tensor(known, device=unseen.device), self.embedding, sparse=True
        )
        if len(others):
            words = torch.cat([words, take(unseen, others - len(self.embedding))])
        encoded: Tensor = self.lstm(words, places[1:].reshape(texts.shape))
        return encoded


class SelfAttention(nn.Module):
    """ψ, equation 1."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_normal_(torch.empty(WIDTH, WIDTH)))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, items: Tensor, sets: Ints) -> Tensor:
        """(items, 100) and (sets, size) of their rows -> (sets, size, 100)"""
        members, queries = take(items, sets), take(items @ self.weight, sets)
        affinity = torch.sigmoid(queries @ members.mT + self.bias)  # (sets, size, size)
        weights = affinity.exp()  # a softmax, written out: torch's is slow on short rows
        return weights / weights.sum(dim=2, keepdim=True) @ members


class Pooling(nn.Module):
    """The linear part of equation 2, over a set's members side by side or over their mean."""

    def __init__(self, size: int, mean: bool) -> None:
        super().__init__()
        self.mean = mean
        self.dense = dense(WIDTH if mean else size * WIDTH, WIDTH)

    def forward(self, members: Tensor) -> Tensor:
        """(sets, size, 100) -> (sets, 100)"""
        pooled: Tensor = self.dense(members.mean(dim=1) if self.mean else members.flatten(1))
        return pooled


class CountedBatchNorm(nn.BatchNorm1d):
    """Batch normalisation of a batch that is given as its distinct rows and their counts."""

    MOMENTUM = 0.1
    running_mean: Tensor
    running_var: Tensor

    def __init__(self) -> None:
        super().__init__(WIDTH, eps=1e-3, momentum=self.MOMENTUM)

    def normalise(self, rows: Tensor, counts: Ints) -> Tensor:
        if not self.training:
            return self.forward(rows)
        total = int(counts.sum())
        shares = torch.as_tensor(counts / total, dtype=rows.dtype, device=rows.device)
        mean = shares @ rows
        centred = rows - mean
        variance = shares @ centred.square()
        with torch.no_grad():
            self.running_mean.lerp_(mean, self.MOMENTUM)
            self.running_var.lerp_(variance * (total / (total - 1)), self.MOMENTUM)
        return self.bias.addcmul(centred, self.weight * (variance + self.eps).rsqrt())
