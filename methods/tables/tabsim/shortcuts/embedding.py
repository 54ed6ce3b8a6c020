"""An embedding layer that looks each distinct word up once, and has a sparse gradient."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twinbench.core.arrays import Ints
from twinbench.methods.tables.tabsim.shortcuts.distinct import renumbered
from twinbench.methods.tables.tabsim.shortcuts.kernels import take


class Embedding(nn.Module):
    """Trainable word vectors, numbered from 1. Id 0 is padding."""

    def __init__(self, words: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(functional.pad(words, (0, 0, 1, 0)))

    def forward(self, texts: Ints, unseen: Tensor) -> tuple[Tensor, Ints]:
        """The vectors of the distinct words in `texts`, padding first, and the texts as rows of those.

        Ids past the last trainable one are rows of `unseen`.
        """
        ids, texts = renumbered(texts)
        known, others = np.split(ids, [np.searchsorted(ids, len(self.weight))])
        words = functional.embedding(torch.as_tensor(known, device=unseen.device), self.weight, sparse=True)
        if len(others):
            words = torch.cat([words, take(unseen, others - len(self.weight))])
        return words, texts
