"""Fitting a scorer on labelled pairs of tables."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from twinbench.core.arrays import Bools, Floats
from twinbench.core.table import Table
from twinbench.methods.columns.align.context import context_features, with_contrasts
from twinbench.methods.columns.align.network import Network, Scorer
from twinbench.methods.columns.align.reading import all_similarities
from twinbench.methods.features.columns.profiles import TRAITS, TableProfile
from twinbench.methods.features.columns.similarities import pair_traits
from twinbench.tasks.columns.types import ColumnCorpus


@dataclass(frozen=True)
class TrainingPair:
    """One pair of tables. The last two axes of each array are (left columns, right columns)."""

    similarities: Mapping[str, Floats]
    traits: Floats
    truth: Bools
    judged: Bools
    origins: Sequence[str]  # the ids of the tables that the two were made from


def examples_of(corpus: ColumnCorpus, read: Callable[[Table], TableProfile]) -> list[TrainingPair]:
    """The corpus's pairs, ready for fitting. Ids that end alike after a slash are versions of one table."""
    profile = cache(lambda name: read(corpus.tables[name]))
    examples = []
    for pair in corpus.pairs:
        left, right = profile(pair.left), profile(pair.right)
        rows = slice(0, left.width)
        origins = [name.rpartition("/")[2] for name in (pair.left, pair.right)]
        features = all_similarities(left, right, rows), pair_traits(left, right, rows)
        examples.append(TrainingPair(*features, *corpus.labels(pair), origins))
    return examples


@dataclass(frozen=True)
class FitSettings:
    """How both networks are fitted.

    Attributes:
        evidence_units: The hidden units of the network that weighs a pair alone.
        verdict_units: The hidden units of the network that weighs it among the others.
        evidence_decay: The first network's penalty on its squared weights.
        verdict_decay: The second network's penalty.
        caution: What the log-odds of a pair lose where a column has no name. Such pairs are seldom certain,
            so without it too few of those above the threshold would be right.
        sample: About how many pairs of columns a fit sees.
        iterations: The most iterations that L-BFGS takes.
        seed: The seed of the sample and of the first weights.
    """

    evidence_units: int = 16
    verdict_units: int = 4
    evidence_decay: float = 6e-3
    verdict_decay: float = 3e-3
    caution: float = 0.6
    sample: int = 40_000
    iterations: int = 200
    seed: int = 0


def fit_scorer(
    sources: Sequence[Sequence[TrainingPair]], similarities: Sequence[str], settings: FitSettings
) -> Scorer:
    """A scorer of the named similarities. Each source counts the same, and each pair of tables about so."""
    examples = [example for source in sources for example in source]
    labels = np.concatenate([example.truth[example.judged] for example in examples])
    weights = np.concatenate([_weights(source) for source in sources]) / len(sources)

    def fit(features: Sequence[Floats], units: int, decay: float) -> Network:
        judged = [
            np.concatenate([each.traits, planes])[:, each.judged].T
            for each, planes in zip(examples, features, strict=True)
        ]
        rows = _Rows(np.concatenate(judged), labels, weights)
        rising = np.arange(rows.inputs.shape[1]) >= len(examples[0].traits)
        return _fit_network(rows, rising, units, decay, settings)

    planes = (np.array([each.similarities[name] for name in similarities]) for each in examples)
    alone = [with_contrasts(each, each.sum(axis=1), each.shape[1]) for each in planes]
    evidence = fit(alone, settings.evidence_units, settings.evidence_decay)

    in_context = [
        context_features(evidence(each.traits, own)) for each, own in zip(examples, alone, strict=True)
    ]
    verdict = fit(in_context, settings.verdict_units, settings.verdict_decay)
    verdict.bias[0] -= settings.caution
    verdict.linear[TRAITS.index("named")] += settings.caution
    return Scorer(tuple(similarities), evidence, verdict)


def _weights(source: Sequence[TrainingPair]) -> Floats:
    """A weight for each judged pair of columns. Those of the source's true matches add up to 1."""
    shares = [1 / (example.truth.sum() + 2) for example in source]
    matches = sum(share * example.truth.sum() for share, example in zip(shares, source, strict=True))
    weights: Floats = np.repeat(shares, [example.judged.sum() for example in source]) / matches
    return weights


@dataclass(frozen=True)
class _Rows:
    inputs: Floats  # (rows, features)
    labels: Bools
    weights: Floats

    def sample(self, importance: Floats, size: int, generator: np.random.Generator) -> _Rows:
        """About `size` rows, the important ones more often, with weights that make up for that."""
        chances = np.minimum(size * self.weights * importance / (self.weights @ importance), 1)
        kept = generator.random(len(chances)) < chances
        return _Rows(self.inputs[kept], self.labels[kept], self.weights[kept] / chances[kept])


def _fit_network(rows: _Rows, rising: Bools, units: int, decay: float, settings: FitSettings) -> Network:
    """Fit a network mostly on the hard pairs, which a linear model finds. Most pairs are plainly no match."""
    generator = np.random.default_rng(settings.seed)
    first_sample = rows.sample(np.where(rows.labels, 10, 1), settings.sample // 2, generator)
    linear = _minimise_loss(first_sample, rising, 0, decay, settings.iterations, generator)
    errors = np.abs(expit(linear(rows.inputs.T)) - rows.labels)
    second_sample = rows.sample(errors + 0.02, settings.sample, generator)
    return _minimise_loss(second_sample, rising, units, decay, settings.iterations, generator)


def _minimise_loss(
    rows: _Rows, rising: Bools, units: int, decay: float, iterations: int, generator: np.random.Generator
) -> Network:
    """Logistic regression through a `Network`, whose weights on the `rising` inputs stay at 0 or above."""
    mean = np.average(rows.inputs, axis=0, weights=rows.weights)
    scale = np.maximum(rows.inputs.std(axis=0), 0.25)
    inputs = ((rows.inputs - mean) / scale).astype(np.float32)

    # The optimiser takes one vector: the network's five arrays, one after another.
    floor = np.where(rising, 0, -np.inf)
    floors = [floor, np.tile(floor, units), np.full(units, -np.inf), np.zeros(units), np.full(1, -np.inf)]
    sizes = [len(each) for each in floors]
    decays = np.repeat([decay, decay, 0, decay, 0], sizes)

    def network_of(parameters: Floats) -> Network:
        linear, hidden, *rest = np.split(parameters.astype(np.float32), np.cumsum(sizes)[:-1])
        return Network(linear, hidden.reshape(units, len(rising)), *rest)

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        network = network_of(parameters)
        active = np.tanh(inputs @ network.hidden.T + network.hidden_bias)  # (rows, units)
        log_odds = (inputs @ network.linear + active @ network.output + network.bias).astype(np.float64)
        loss = rows.weights @ (np.logaddexp(0, log_odds) - rows.labels * log_odds)

        error = (rows.weights * (expit(log_odds) - rows.labels)).astype(np.float32)
        unit_error = error[:, None] * network.output * (1 - active**2)
        gradients = [
            error @ inputs,
            unit_error.T @ inputs,
            unit_error.sum(axis=0),
            error @ active,
            error.sum(),
        ]
        gradient = np.concatenate(gradients, axis=None)
        return float(loss + decays @ parameters**2), gradient + 2 * decays * parameters

    start = generator.normal(0, np.repeat([0.1, 0.2, 1, 0.2, 0], sizes))
    bounds = Bounds(np.concatenate(floors), np.inf)
    options = {"maxiter": iterations}
    found = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options)

    # The standardisation moves into the weights, so that the network takes its inputs as they are.
    fitted = network_of(found.x)
    linear, hidden = fitted.linear / scale, fitted.hidden / scale
    arrays = linear, hidden, fitted.hidden_bias - hidden @ mean, fitted.output, fitted.bias - linear @ mean
    return Network(*(each.astype(np.float32) for each in arrays))
