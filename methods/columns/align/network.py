"""The two small networks that turn similarities into the chance of a match, and their file."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.columns.align.context import context_features

_FORMAT = 1
_PAIRS_AT_ONCE = 100_000  # bounds the memory for wide tables


@dataclass(frozen=True)
class Network:
    """A linear model beside one hidden layer. No rise in a similarity ever lowers its output."""

    linear: Floats  # (features,)
    hidden: Floats  # (units, features)
    hidden_bias: Floats  # (units,)
    output: Floats  # (units,)
    bias: Floats  # (1,)

    def __call__(self, features: Floats) -> Floats:
        """Log-odds: (features, ...) -> (...)"""
        flat = features.reshape(len(features), -1)
        units = np.tanh(self.hidden @ flat + self.hidden_bias[:, None])
        return np.asarray(self.linear @ flat + self.output @ units + self.bias).reshape(features.shape[1:])


@dataclass(frozen=True)
class Scorer:
    """`evidence` weighs a pair of columns alone, and `verdict` weighs it among the others."""

    features: Sequence[str]
    evidence: Network
    verdict: Network

    def chances(self, features_of: Callable[[int, int], Floats], shape: tuple[int, int]) -> Floats:
        """The chance of each match. `features_of(start, stop)` gives the features of those left columns."""
        step = max(_PAIRS_AT_ONCE // shape[1], 1)
        blocks = [(start, min(start + step, shape[0])) for start in range(0, shape[0], step)]
        evidence = np.concatenate([self.evidence(features_of(start, stop)) for start, stop in blocks])
        context = context_features(evidence)
        log_odds = np.concatenate([self.verdict(context[:, start:stop]) for start, stop in blocks])
        return np.asarray(1 / (1 + np.exp(-log_odds.astype(np.float64))))

    def write(self, path: Path) -> None:
        """As JSON, with five decimals."""
        content: dict[str, object] = {"format": _FORMAT, "features": list(self.features)}
        for name, network in (("evidence", self.evidence), ("verdict", self.verdict)):
            content[name] = {key: each.astype(float).round(5).tolist() for key, each in vars(network).items()}
        path.write_text(json.dumps(content) + "\n", encoding="ascii")

    @classmethod
    def read(cls, path: Path) -> Scorer:
        """The scorer that `write` stored."""
        content = json.loads(path.read_bytes())
        evidence, verdict = (
            Network(**{key: np.array(values, np.float32) for key, values in content[name].items()})
            for name in ("evidence", "verdict")
        )
        return cls(tuple(content["features"]), evidence, verdict)
