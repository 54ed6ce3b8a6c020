"""Starmie's column encoder on MiniLM, and its contrastive training."""

import copy
import random
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context
from twinbench.methods.encoders.bert import Bert, PackedTexts
from twinbench.methods.encoders.network import batches
from twinbench.methods.search.starmie.sequences import Serialised

_TEMPERATURE = 0.07


class StarmieNetwork(nn.Module):
    """What is trained: a copy of the transformer's top layers, and a linear layer."""

    def __init__(self, transformer: Bert, layers: int) -> None:
        super().__init__()
        self.depth = len(transformer.layers) - layers
        self.top = nn.ModuleList(copy.deepcopy(layer) for layer in list(transformer.layers)[self.depth :])
        # From the identity rather than from noise: there are too few steps to learn a projection anew.
        self.projection = nn.Parameter(torch.eye(transformer.words.shape[1]))
        self.requires_grad_(True)

    def forward(self, transformer: Bert, sequences: Sequence[Serialised]) -> Tensor:
        """A unit vector for each column of the sequences, in order: (columns, width)."""
        texts, device = [sequence.ids for sequence in sequences], self.projection.device
        vectors: dict[int, Tensor] = {}
        for rows in batches(texts, device.type):
            batch = PackedTexts.of([texts[row] for row in rows], device)
            hidden = transformer(batch, self.depth)
            for layer in self.top:
                hidden = layer(hidden, batch, None)
            lengths = [len(column) for row in rows for column in sequences[row].columns]
            pooled = torch.stack([_pool(column) for column in torch.split(hidden[: sum(lengths)], lengths)])
            vectors |= zip(
                rows, torch.split(pooled, [len(sequences[row].columns) for row in rows]), strict=True
            )
        return functional.normalize(torch.cat([vectors[row] for row in range(len(texts))]) @ self.projection)

    @torch.no_grad()
    def embed(self, transformer: Bert, sequences: Sequence[Serialised]) -> Floats:
        """forward(), as an array."""
        vectors: Floats = self(transformer, sequences).cpu().numpy()
        return vectors

    def weights(self) -> dict[str, Floats]:
        """All that was trained, as arrays."""
        return {name: weight.cpu().numpy() for name, weight in self.state_dict().items()}

    def load_weights(self, weights: dict[str, Floats]) -> None:
        """Take on what `weights()` gave."""
        self.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})


def _pool(column: Tensor) -> Tensor:
    """(tokens, width) -> (width,): the mark's direction plus that of the mean of the words.

    Starmie takes the mark alone. MiniLM gives all the marks of a sequence one vector, and short training
    doesn't part them, so here the mark brings the table's context and the words bring the column.
    """
    words = column[1:] if len(column) > 1 else column
    return functional.normalize(torch.stack([column[0], words.mean(0)])).sum(0)


def info_nce(left: Tensor, right: Tensor) -> Tensor:
    """SimCLR's loss: each row must pick its twin on the other side from all other rows of both."""
    both = torch.cat([left, right])
    logits = (both @ both.T / _TEMPERATURE).fill_diagonal_(-torch.inf)
    return functional.cross_entropy(logits, torch.arange(len(both), device=both.device).roll(len(left)))


def train(
    model: StarmieNetwork,
    transformer: Bert,
    steps: Sequence[Sequence[Serialised]],
    rate: float,
    context: Context,
    advance: Callable[..., None],
) -> None:
    """Take a step on each batch. A sequence's second view lacks one column; the others are the positives."""
    chance = random.Random(context.seed)
    optimiser = torch.optim.AdamW(model.parameters(), rate, fused=True)
    for step, sequences in enumerate(steps):
        dropped = [chance.randrange(len(sequence.columns)) for sequence in sequences]
        views = [sequence.without(column) for sequence, column in zip(sequences, dropped, strict=True)]
        starts = np.cumsum([0, *(len(sequence.columns) for sequence in sequences)])
        kept = np.delete(np.arange(starts[-1]), starts[:-1] + dropped).tolist()
        loss = info_nce(model(transformer, sequences)[kept], model(transformer, views))
        optimiser.param_groups[0]["lr"] = rate * (1 - step / len(steps))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        advance(note=f"loss {loss.item():.3f}")
