"""Epochs of RMSprop, keeping the one with the lowest validation loss."""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from twinbench.core.arrays import Ints
from twinbench.core.contracts import Context
from twinbench.methods.tables.tabsim.config import SiameseConfig
from twinbench.methods.tables.tabsim.network.siamese import SiameseNetwork, WordRows, contrastive_loss
from twinbench.methods.tables.tabsim.network.sizes import WIDTH
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.shortcuts.kernels import take
from twinbench.methods.tables.tabsim.shortcuts.rmsprop import RmsProp

_WATCHED_TABLES = 64  # of the training tables, where there are no validation tables


@dataclass(frozen=True)
class PairInputs:
    """Labelled pairs, as the network takes them."""

    tables: DistinctTables
    unseen: WordRows
    sides: Ints  # (pairs, 2) positions among `tables`
    similar: Tensor  # (pairs,)


def train_network(
    network: SiameseNetwork,
    training: PairInputs,
    validation: PairInputs | None,
    config: SiameseConfig,
    context: Context,
) -> None:
    """Train in place, reporting each epoch. Without validation pairs, all are run and the last is kept."""
    optimiser = RmsProp(network.parameters())
    shuffler = np.random.default_rng(context.seed)
    lowest, best_epoch, best_weights = math.inf, 0, None
    for epoch in range(1, config.epochs + 1):
        order = shuffler.permutation(len(training.sides))
        values = {"loss": train_epoch(network, optimiser, training, order, config.batch_size)}
        if validation is None:
            watched = training.tables.select(training.tables.occurrences[:_WATCHED_TABLES])
            vectors = network.embed(watched, training.unseen)
        else:
            vectors = network.embed(validation.tables, validation.unseen)
            loss = contrastive_loss(take(vectors, validation.sides), validation.similar).item()
            values["validation_loss"] = loss
            if loss < lowest:
                lowest, best_epoch, best_weights = loss, epoch, copy.deepcopy(network.state_dict())
        context.on_epoch(epoch, config.epochs, values | _activity(vectors[:, -WIDTH:]))
        if validation is not None and epoch - best_epoch >= config.patience:
            break
    if best_weights is not None:
        network.load_state_dict(best_weights)


def train_epoch(
    network: SiameseNetwork, optimiser: RmsProp, examples: PairInputs, order: Ints, batch_size: int
) -> float:
    """One step for each batch of the pairs in `order`. Returns the mean loss."""
    network.train()
    total = torch.zeros((), device=examples.similar.device)
    for pairs in batches(order, batch_size):
        vectors = network(examples.tables.select(examples.sides[pairs].ravel()), examples.unseen)
        loss = contrastive_loss(vectors.unflatten(0, (-1, 2)), take(examples.similar, pairs))
        torch.autograd.backward(loss)
        optimiser.step()
        total += loss.detach() * len(pairs)
    return total.item() / len(order)


def batches(order: Ints, batch_size: int) -> list[Ints]:
    """As few as `batch_size` allows, of even size: a last one of a pair or two can't be normalised well."""
    return np.array_split(order, math.ceil(len(order) / batch_size))


def _activity(contents: Tensor) -> dict[str, float]:
    """How many units of φ(t) are above zero for any table, and the share of tables for which none is."""
    active = contents > 0
    return {
        "live_units": float(active.any(dim=0).sum()),
        "zero_tables": float((~active.any(dim=1)).float().mean()),
    }
