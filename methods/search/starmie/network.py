"""Starmie's column encoder on MiniLM, and its contrastive training."""

import copy
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import accumulate, chain

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from twinbench.core.arrays import Floats
from twinbench.methods.encoders.bert import Bert, PackedTexts
from twinbench.methods.encoders.network import batches_by_length
from twinbench.methods.search.starmie.sequences import TokenisedColumns
from twinbench.methods.search.starmie.views import Views


class StarmieNetwork(nn.Module):
    """What is trained: a copy of the transformer's top layers, and a linear layer."""

    def __init__(self, transformer: Bert, layers: int) -> None:
        super().__init__()
        self.depth = len(transformer.layers) - layers
        self.top = nn.ModuleList(copy.deepcopy(layer) for layer in list(transformer.layers)[self.depth :])
        # From the identity rather than from noise: there are too few steps to learn a projection anew.
        self.projection = nn.Parameter(torch.eye(transformer.words.shape[1]))
        self.requires_grad_(True)

    def forward(self, transformer: Bert, sequences: Sequence[TokenisedColumns]) -> Tensor:
        """A unit vector for each column of the sequences, in order: (columns, width)."""
        texts = [list(chain.from_iterable(columns)) for columns in sequences]
        device = self.projection.device
        vectors: dict[int, Tensor] = {}
        for rows in batches_by_length(texts, device.type):
            batch = PackedTexts.of([texts[row] for row in rows], device)
            hidden = transformer(batch, self.depth)
            for layer in self.top:
                hidden = layer(hidden, batch, None)
            lengths = [len(column) for row in rows for column in sequences[row]]
            pooled = torch.stack([_pool(column) for column in torch.split(hidden[: sum(lengths)], lengths)])
            vectors |= zip(rows, torch.split(pooled, [len(sequences[row]) for row in rows]), strict=True)
        return functional.normalize(torch.cat([vectors[row] for row in range(len(texts))]) @ self.projection)

    @torch.no_grad()
    def embed(self, transformer: Bert, sequences: Sequence[TokenisedColumns]) -> Floats:
        """The columns' vectors as `forward` gives them, in an array and without gradients."""
        vectors: Floats = self(transformer, sequences).cpu().numpy()
        return vectors

    def weights(self) -> dict[str, Floats]:
        """All that was trained, as arrays."""
        return {name: weight.cpu().numpy() for name, weight in self.state_dict().items()}

    def load_weights(self, weights: dict[str, Floats]) -> None:
        """Load the weights that `weights()` gave."""
        self.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})


def _pool(column: Tensor) -> Tensor:
    """(tokens, width) -> (width,): the mark's direction plus that of the mean of the words.

    Starmie takes the mark alone. MiniLM gives all the marks of a sequence one vector, and short training
    hardly parts them, so here the mark brings the table's context and the words bring the column.
    """
    words = column[1:] if len(column) > 1 else column
    return functional.normalize(torch.stack([column[0], words.mean(0)])).sum(0)


def info_nce(left: Tensor, right: Tensor, temperature: float) -> Tensor:
    """SimCLR's loss: each row must pick its twin on the other side from all other rows of both."""
    both = torch.cat([left, right])
    logits = (both @ both.T / temperature).fill_diagonal_(-torch.inf)
    return functional.cross_entropy(logits, torch.arange(len(both), device=both.device).roll(len(left)))


def train(
    model: StarmieNetwork,
    transformer: Bert,
    steps: Sequence[Sequence[Views]],
    rate: float,
    temperature: float,
    advance: Callable[..., None],
) -> None:
    """Take a step on each batch. The positives are a column's vectors in the two views."""
    optimiser = torch.optim.AdamW(model.parameters(), rate, fused=True)
    for step, batch in enumerate(steps):
        starts = accumulate((len(views.first) for views in batch), initial=0)
        kept = [start + column for start, views in zip(starts, batch, strict=False) for column in views.kept]
        # The backward pass of a GPU's fused attention isn't deterministic.
        with nullcontext() if model.projection.is_cpu else sdpa_kernel(SDPBackend.MATH):
            first = model(transformer, [views.first for views in batch])
            second = model(transformer, [views.second for views in batch])
        loss = info_nce(first[kept], second, temperature)
        optimiser.param_groups[0]["lr"] = rate * (1 - step / len(steps))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        advance(note=f"loss {loss.item():.3f}")
