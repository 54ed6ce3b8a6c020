"""The two small networks that turn similarities into the chance of a match."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.columns.align.context import context_features, with_contrasts

_PAIRS_AT_ONCE = 30_000  # bounds the memory for wide tables


@dataclass(frozen=True)
class Network:
    """A linear model beside one hidden layer."""

    linear: Floats  # (features,)
    hidden: Floats  # (units, features)
    hidden_bias: Floats  # (units,)
    output: Floats  # (units,)
    bias: Floats  # (1,)

    def __call__(self, *parts: Floats) -> Floats:
        """Log-odds, from the features in one or more parts: (features, ...) -> (...)"""
        features = np.concatenate(parts)
        flat = features.reshape(len(features), -1)
        units = np.tanh(self.hidden @ flat + self.hidden_bias[:, None])
        return np.asarray(self.linear @ flat + self.output @ units + self.bias).reshape(features.shape[1:])


@dataclass(frozen=True)
class Scorer:
    """The two networks. Both also see the pair's traits, which decide how much each similarity counts.

    Attributes:
        similarities: The names of the similarities that it weighs.
        evidence: Weighs a pair's similarities. None has a negative weight.
        verdict: Weighs that evidence against the other pairs'.
    """

    similarities: Sequence[str]
    evidence: Network
    verdict: Network

    def chances(
        self,
        similarities_of: Callable[[slice], Mapping[str, Floats]],
        traits_of: Callable[[slice], Floats],
        shape: tuple[int, int],
    ) -> Floats:
        """The chance of each match. The two functions are asked for a block of left columns at a time."""
        step = max(_PAIRS_AT_ONCE // shape[1], 1)
        blocks = [slice(start, min(start + step, shape[0])) for start in range(0, shape[0], step)]
        context = context_features(self._pair_evidence(similarities_of, traits_of, blocks, shape))
        log_odds = np.concatenate([self.verdict(traits_of(rows), context[:, rows]) for rows in blocks])
        return np.asarray(1 / (1 + np.exp(-log_odds.astype(np.float64))))

    def _pair_evidence(
        self,
        similarities_of: Callable[[slice], Mapping[str, Floats]],
        traits_of: Callable[[slice], Floats],
        blocks: Sequence[slice],
        shape: tuple[int, int],
    ) -> Floats:
        """The log-odds of each pair, taken alone: (left columns, right columns)."""
        # Contrasts need sums over all blocks. Keeping them takes no more memory than the context does later.
        planes = np.empty((len(self.similarities), *shape), np.float32)
        for rows in blocks:
            found = similarities_of(rows)
            for plane, name in zip(planes, self.similarities, strict=True):
                plane[rows] = found[name]
        # Summing in another order would change the last bit of a wide table's scores, and could break ties.
        column_sums = np.sum([planes[:, rows].sum(axis=1) for rows in reversed(blocks)], axis=0)
        evidence = [
            self.evidence(traits_of(rows), with_contrasts(planes[:, rows], column_sums, shape[0]))
            for rows in blocks
        ]
        return np.concatenate(evidence)

    def write(self, path: Path) -> None:
        """Store the weights as a NumPy archive."""
        arrays = {f"evidence.{name}": array for name, array in vars(self.evidence).items()}
        arrays |= {f"verdict.{name}": array for name, array in vars(self.verdict).items()}
        np.savez(path, similarities=self.similarities, **arrays)

    @classmethod
    def read(cls, path: Path) -> Scorer:
        """The scorer that `write` stored."""
        with np.load(path) as arrays:
            evidence, verdict = (
                Network(*(arrays[f"{network}.{field.name}"] for field in fields(Network)))
                for network in ("evidence", "verdict")
            )
            return cls(tuple(arrays["similarities"].tolist()), evidence, verdict)
