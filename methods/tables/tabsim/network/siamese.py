"""The Siamese network and its loss (section III-C)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from twinbench.methods.tables.tabsim.network.layers import TextRepresentation
from twinbench.methods.tables.tabsim.network.sizes import MARGIN
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.shortcuts.kernels import take

_CELL_SLOTS_AT_ONCE = 12_000


class WordRows(NamedTuple):
    """Word vectors for the two embedding layers, each (words, dimensions)."""

    captions: Tensor
    cells: Tensor


class SiameseNetwork(nn.Module):
    """The half of figure 2 that both tables of a pair pass through."""

    def __init__(self, words: WordRows, tabular: nn.Module, caption: bool) -> None:
        super().__init__()
        self.caption = TextRepresentation(words.captions) if caption else None
        self.cell = TextRepresentation(words.cells)
        self.tabular = tabular

    def forward(self, batch: DistinctTables, unseen: WordRows) -> Tensor:
        """φ(c) ⊕ φ(t) of each occurrence: (occurrences, 200), or φ(t) alone without captions."""
        cells = self.cell(batch.cells, unseen.cells)  # φ(u): (cells, 100)
        tables = self.tabular(cells, batch)  # φ(t): (tables, 100)
        if self.caption is not None:
            captions = self.caption(batch.captions, unseen.captions)  # φ(c): (captions, 100)
            tables = torch.cat([take(captions, batch.table_captions), tables], dim=1)
        return take(tables, batch.occurrences)

    @torch.inference_mode()
    def embed(self, tables: DistinctTables, unseen: WordRows) -> Tensor:
        """forward() for scoring, in parts of bounded memory."""
        self.eval()
        step = max(1, _CELL_SLOTS_AT_ONCE // (tables.tables.shape[1] * tables.columns.shape[1]))
        positions = np.arange(len(tables.occurrences))
        if len(positions) <= step:
            return self.forward(tables, unseen)
        parts = np.array_split(positions, -(-len(positions) // step))
        return torch.cat([self.forward(tables.select(part), unseen) for part in parts])


def contrastive_loss(vectors: Tensor, similar: Tensor) -> Tensor:
    """Equations 3 and 4, averaged over pairs. `vectors` is (pairs, 2, dimensions)."""
    left, right = vectors.unbind(dim=1)
    # The root has no finite gradient at 0, where two identical tables stand.
    distance = (left - right).square().sum(dim=1).clamp(min=1e-7).sqrt()
    return torch.where(similar, distance, (MARGIN - distance).relu()).square().mean() / 2
