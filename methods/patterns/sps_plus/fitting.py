"""Training the network. This and what it imports are all of sps-plus that needs torch."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Context
from twinbench.methods.patterns import training
from twinbench.methods.patterns.encoding import random_stream
from twinbench.methods.patterns.sps_plus.config import SpsPlusConfig
from twinbench.methods.patterns.sps_plus.muon import Muon
from twinbench.methods.patterns.sps_plus.network import PatternNetwork, TokenTensors
from twinbench.methods.patterns.sps_plus.reading import Questions
from twinbench.methods.patterns.sps_plus.training_rows import TrainingRows

# The network's scores start from this multiple of the log of each kind's size.
PRIOR_WEIGHT = 0.5
_WARM_UP = 0.05  # the share of training in which the step size rises; it then falls to zero
_WEIGHT_DECAY = 0.1


def train_network(
    config: SpsPlusConfig,
    context: Context,
    questions: Questions,
    examples: TrainingRows,
    vectors: Floats,
    rows: Ints,
) -> Mapping[str, Floats]:
    """The weights by name, after cross-entropy over the kinds.

    `vectors` and `rows` give each of the questions' words its pretrained vector and its learned one's row.
    """
    device = torch.device(context.device)
    network = PatternNetwork(config, vectors.shape[1], rows.max(initial=0), examples.membership.shape[1])
    network.initialise(training.torch_stream(random_stream(context.seed, "weights")))
    network.to(device)
    matrices = network.matrices()
    others = [
        weight for weight in network.parameters() if weight.numel() and all(weight is not m for m in matrices)
    ]
    optimisers = (
        Muon(matrices, config.learning_rate, _WEIGHT_DECAY),
        torch.optim.AdamW(others, config.learning_rate, (0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True),
    )
    table, learned_rows, labels, prior = (
        torch.tensor(each, device=device)
        for each in (vectors, rows, examples.labels, PRIOR_WEIGHT * examples.log_sizes)
    )
    sums = _rows_of(examples.membership, device), _rows_of(examples.membership.T.tocsr(), device)
    count = len(examples.without_schema)
    size = config.batch_size_for(count)

    def run_epoch(epoch: int, random: np.random.Generator) -> float:
        batches = list(questions.batches(examples.epoch(random), size))
        noise = training.torch_stream(random, context.device)
        total = table.new_zeros(())
        for step, chosen in enumerate(random.permutation(len(batches))):
            batch = TokenTensors.of(questions, batches[chosen], device)
            scores = network.heads(
                network.encode(table[batch.words], learned_rows[batch.words], batch, noise)
            )
            logits = _SumOfParts.apply(scores, *sums) + prior  # type: ignore[no-untyped-call]
            # A sum, so that a question of a rare length weighs no more in its small batch.
            loss = nn.functional.cross_entropy(logits, labels[batches[chosen]], reduction="sum")
            network.zero_grad()
            torch.autograd.backward(loss / size)
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            done = (epoch + (step + 0.5) / len(batches)) / config.epochs
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = config.learning_rate * min(done / _WARM_UP, 1 - done)
                optimiser.step()
            total += loss.detach()
        return float(total) / count

    content = hashlib.sha256()
    for array in (vectors, *vars(questions).values(), examples.labels, examples.membership.indices):
        content.update(array.tobytes() if isinstance(array, np.ndarray) else b"")
    inputs = (config.model_dump(), content.hexdigest())
    training.train_epochs(network, optimisers, run_epoch, config.epochs, context, inputs)
    return training.weights_of(network)


def _rows_of(matrix: csr_array, device: torch.device) -> tuple[Tensor, Tensor]:
    """A sparse matrix of ones, as the indices and offsets of an embedding bag."""
    indices, offsets = (
        torch.tensor(each, dtype=torch.int64, device=device) for each in (matrix.indices, matrix.indptr)
    )
    return indices, offsets[:-1]


class _SumOfParts(torch.autograd.Function):
    """From (questions, parts) to (questions, kinds). With the transpose at hand, going back needs no sort."""

    @staticmethod
    def forward(
        context: Any, scores: Tensor, kinds: tuple[Tensor, Tensor], parts: tuple[Tensor, Tensor]
    ) -> Tensor:
        context.parts = parts
        return _sums(scores, *kinds)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _sums(gradients[0], *context.parts), None, None


def _sums(values: Tensor, indices: Tensor, offsets: Tensor) -> Tensor:
    return nn.functional.embedding_bag(indices, values.T.contiguous(), offsets, mode="sum").T
