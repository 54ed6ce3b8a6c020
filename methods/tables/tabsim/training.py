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
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.shortcuts.lstm import take
from twinbench.methods.tables.tabsim.shortcuts.rmsprop import RmsProp


@dataclass(frozen=True)
class Examples:
    tables: DistinctTables
    unseen: WordRows
    sides: Ints  # (pairs, 2) places among `tables`
    similar: Tensor  # (pairs,)


def train_network(
    network: SiameseNetwork,
    training: Examples,
    validation: Examples | None,
    config: SiameseConfig,
    context: Context,
) -> None:
    """Without validation pairs, all epochs are run and the last is kept."""
    optimiser = RmsProp(network.parameters())
    shuffler = np.random.default_rng(context.seed)
    lowest, best_epoch, best_weights = math.inf, 0, None
    for epoch in range(1, config.epochs + 1):
        order = shuffler.permutation(len(training.sides))
        values = {"loss": train_epoch(network, optimiser, training, order, config.batch_size)}
        if validation is not None:
            vectors = take(network.embed(validation.tables, validation.unseen), validation.sides)
            values["validation_loss"] = loss = contrastive_loss(vectors, validation.similar).item()
            if loss < lowest:
                lowest, best_epoch, best_weights = loss, epoch, copy.deepcopy(network.state_dict())
        context.on_epoch(epoch, config.epochs, values)
        if validation is not None and epoch - best_epoch >= config.patience:
            break
    if best_weights is not None:
        network.load_state_dict(best_weights)


def train_epoch(
    network: SiameseNetwork, optimiser: RmsProp, examples: Examples, order: Ints, batch_size: int
) -> float:
    """Returns the mean loss."""
    network.train()
    total = torch.zeros((), device=examples.similar.device)
    for start in range(0, len(order), batch_size):
        pairs = order[start : start + batch_size]
        vectors = network(examples.tables.select(examples.sides[pairs].ravel()), examples.unseen)
        loss = contrastive_loss(vectors.unflatten(0, (-1, 2)), take(examples.similar, pairs))
        torch.autograd.backward(loss)
        optimiser.step()
        total += loss.detach() * len(pairs)
    return total.item() / len(order)
