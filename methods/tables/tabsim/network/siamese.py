"""The Siamese network and its loss (section III-C)."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from twinbench.methods.tables.tabsim.config import MARGIN
from twinbench.methods.tables.tabsim.network.layers import TextEncoder
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.shortcuts.lstm import take

DROPOUT = 0.1
_CELL_SLOTS_AT_ONCE = 20_000


class WordRows(NamedTuple):
    """Word vectors for the two embedding layers, each (words, dimensions)."""

    captions: Tensor
    cells: Tensor


class SiameseNetwork(nn.Module):
    def __init__(self, words: WordRows, table_encoder: nn.Module, caption: bool) -> None:
        super().__init__()
        self.caption_encoder = TextEncoder(words.captions) if caption else None
        self.cell_encoder = TextEncoder(words.cells)
        self.table_encoder = table_encoder
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, batch: DistinctTables, unseen: WordRows) -> Tensor:
        """φ(c) ⊕ φ(t) of each occurrence: (occurrences, 200), or 100 without captions."""
        cells = self.cell_encoder(batch.cells, unseen.cells)  # (cells, 100)
        tables = self.table_encoder(cells, batch).relu()  # (tables, 100)
        # Repeats of a table part here, as each gets a dropout mask of its own.
        contents: Tensor = self.dropout(take(tables, batch.occurrences))
        if self.caption_encoder is None:
            return contents
        captions = self.caption_encoder(batch.captions, unseen.captions)  # (captions, 100)
        return torch.cat([take(captions, batch.table_captions[batch.occurrences]), contents], dim=1)

    @torch.no_grad()
    def embed(self, tables: DistinctTables, unseen: WordRows) -> Tensor:
        """forward() for scoring, in parts of bounded memory."""
        self.eval()
        step = max(1, _CELL_SLOTS_AT_ONCE // (tables.tables.shape[1] * tables.columns.shape[1]))
        places = np.arange(len(tables.occurrences))
        if len(places) <= step:
            return self.forward(tables, unseen)
        parts = np.array_split(places, -(-len(places) // step))
        return torch.cat([self.forward(tables.select(part), unseen) for part in parts])


def contrastive_loss(vectors: Tensor, similar: Tensor) -> Tensor:
    """Equations 3 and 4, averaged over pairs. `vectors` is (pairs, 2, dimensions)."""
    left, right = vectors.unbind(dim=1)
    # The root has no finite gradient at 0, where two identical tables stand.
    distance = (left - right).square().sum(dim=1).clamp(min=1e-7).sqrt()
    return torch.where(similar, distance, (MARGIN - distance).relu()).square().mean() / 2
