"""The layers of sections III-A and III-B.

A batch holds each distinct item once. So a layer that reads sets or sequences takes the items' vectors, and
each set as rows of those.
"""

import torch
from torch import Tensor, nn

from twinbench.core.arrays import Ints
from twinbench.methods.tables.tabsim.network.sizes import MARGIN, WIDTH
from twinbench.methods.tables.tabsim.shortcuts.batch_norm import CountedBatchNorm
from twinbench.methods.tables.tabsim.shortcuts.embedding import Embedding
from twinbench.methods.tables.tabsim.shortcuts.kernels import KerasDense, take
from twinbench.methods.tables.tabsim.shortcuts.lstm import BiLstm


class TextRepresentation(nn.Module):
    """φ(c) of a caption, and φ(u) of a cell: an embedding layer and a Bi-LSTM (section III-A)."""

    def __init__(self, words: Tensor) -> None:
        super().__init__()
        self.embedding = Embedding(words)
        self.lstm = BiLstm(words.shape[1], WIDTH)

    def forward(self, texts: Ints, unseen: Tensor) -> Tensor:
        """(texts, tokens) of word ids -> (texts, 100). `unseen` has the words outside the vocabulary."""
        words, texts = self.embedding(texts, unseen)  # (words, 200)
        encoded: Tensor = self.lstm(words, texts)
        return encoded


class SelfAttention(nn.Module):
    """ψ, equation 1."""

    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_normal_(torch.empty(WIDTH, WIDTH)))  # Wa
        self.bias = nn.Parameter(torch.zeros(()))  # ba

    def forward(self, items: Tensor, sets: Ints) -> Tensor:
        """(items, 100) and (sets, size) -> (sets, size, 100)"""
        members = take(items, sets)  # φ: (sets, size, 100)
        queries = take(items @ self.weight, sets)  # φᵀ Wa
        affinity = torch.sigmoid(queries @ members.mT + self.bias).exp()  # exp(a): (sets, size, size)
        return affinity / affinity.sum(dim=2, keepdim=True) @ members


class Mlp(nn.Module):
    """Equation 2: a dense layer, batch normalisation and ReLU."""

    def __init__(self, inputs: int, scale: float = 1.0) -> None:
        super().__init__()
        self.dense = KerasDense(inputs, WIDTH)
        self.norm = CountedBatchNorm(WIDTH, scale)

    def forward(self, rows: Tensor, counts: Ints) -> Tensor:
        """(rows, inputs) and how often each stands in the batch -> (rows, 100)"""
        return torch.relu(self.norm(self.dense(rows), counts))


def table_mlp(inputs: int) -> Mlp:
    """The MLP that gives φ(t), scaled so that two tables start within about a margin of each other.

    At the usual scale of 1 they start six margins apart, and training is spent on shrinking φ(t).
    """
    return Mlp(inputs, scale=MARGIN / WIDTH**0.5)
