"""Fitting a scorer on labelled pairs of tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from twinbench.core.arrays import Bools, Floats
from twinbench.methods.columns.align.context import CONTEXT, context_features
from twinbench.methods.columns.align.network import Network, Scorer
from twinbench.methods.features.columns.similarities import PAIR_TRAITS


@dataclass(frozen=True)
class Example:
    """One pair of tables. The last two axes of each array are (left columns, right columns)."""

    features: Floats
    truth: Bools
    judged: Bools


@dataclass(frozen=True)
class Recipe:
    """How both networks are fitted."""

    evidence_units: int = 24
    verdict_units: int = 8
    steps: int = 1500
    batch: int = 1024
    rate: float = 0.02
    decay: float = 1e-4
    seed: int = 0


def fit_scorer(sources: Sequence[Sequence[Example]], features: Sequence[str], recipe: Recipe) -> Scorer:
    """Each source counts the same, and within it, each pair of tables about the same."""
    examples = [example for source in sources for example in source]
    labels = np.concatenate([example.truth[example.judged] for example in examples])
    weights = np.concatenate([_weights(source) for source in sources])

    inputs = np.concatenate([example.features[:, example.judged].T for example in examples])
    rising = np.array([name not in PAIR_TRAITS for name in features])
    evidence = _fit_network(inputs, labels, weights, rising, recipe.evidence_units, recipe)

    contexts = [context_features(evidence(each.features))[:, each.judged].T for each in examples]
    rising = np.ones(len(CONTEXT), bool)
    verdict = _fit_network(np.concatenate(contexts), labels, weights, rising, recipe.verdict_units, recipe)
    return Scorer(tuple(features), evidence, verdict)


def _weights(source: Sequence[Example]) -> Floats:
    """One for each judged pair of columns. The weights of the source's true matches add up to 1."""
    shares = [1 / (example.truth.sum() + 2) for example in source]
    matches = sum(share * example.truth.sum() for share, example in zip(shares, source, strict=True))
    return np.repeat(shares, [example.judged.sum() for example in source]) / matches


def _fit_network(
    inputs: Floats, labels: Bools, weights: Floats, rising: Bools, units: int, recipe: Recipe
) -> Network:
    """Logistic regression through a `Network`, whose weights on the `rising` inputs stay at 0 or above."""
    generator = np.random.default_rng(recipe.seed)
    mean = np.average(inputs, axis=0, weights=weights).astype(np.float32)
    scale = np.maximum(inputs.std(axis=0), 0.25)

    # Matches are rare, so they are drawn more often than their weight, and count for less each.
    boost = np.where(labels, 4, 1)
    chances = weights * boost / (weights * boost).sum()
    batches = generator.choice(len(labels), (recipe.steps, recipe.batch), p=chances)

    def parameter(*shape: int, spread: float = 0.1) -> torch.Tensor:
        return torch.tensor(generator.normal(0, spread, shape), dtype=torch.float32, requires_grad=True)

    linear, hidden, output = parameter(len(mean)), parameter(units, len(mean)), parameter(units)
    hidden_bias, bias = parameter(units, spread=1), parameter(1)
    floor = torch.tensor(np.where(rising, 0, -np.inf), dtype=torch.float32)
    optimiser = torch.optim.Adam([linear, hidden, output, hidden_bias, bias], recipe.rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, recipe.steps)
    for rows in batches:
        batch = torch.from_numpy((inputs[rows] - mean) / scale)  # (batch, features)
        log_odds = batch @ linear + torch.tanh(batch @ hidden.T + hidden_bias) @ output + bias
        wanted, counted = (
            torch.tensor(each, dtype=torch.float32) for each in (labels[rows], 1 / boost[rows])
        )
        loss = binary_cross_entropy_with_logits(log_odds, wanted, counted)
        penalty = linear.square().sum() + hidden.square().sum() + output.square().sum()
        optimiser.zero_grad()
        torch.autograd.backward(loss + recipe.decay * penalty)
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            linear.clamp_(min=floor)
            hidden.clamp_(min=floor)
            output.clamp_(min=0)

    # The standardisation moves into the weights, so that the network takes its inputs as they are.
    plain_linear, plain_hidden = linear.detach().numpy() / scale, hidden.detach().numpy() / scale
    return Network(
        plain_linear,
        plain_hidden,
        hidden_bias.detach().numpy() - plain_hidden @ mean,
        output.detach().numpy(),
        bias.detach().numpy() - plain_linear @ mean,
    )
