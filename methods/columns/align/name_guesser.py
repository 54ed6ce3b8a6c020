"""From a column's values to what such a column is usually called."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Floats, unit_rows
from twinbench.methods.features.columns.profiles import TRAITS, TableProfile

_VIEWS = ("value_type", "outlines", "characters", "lengths", "variety", "repetition", "magnitudes", "kinds")
_RANK = 48
_RIDGE = 30


@dataclass(frozen=True)
class NameGuesser:
    """A ridge regression of low rank, from the views of a column's values to the vector of its name.

    Two columns of cities thus get similar guesses, near the name "town", though they share no city.
    """

    mean: Floats  # (inputs,)
    down: Floats  # (inputs, rank)
    up: Floats  # (rank, name dimensions)

    def guess(self, profile: TableProfile) -> Floats:
        """A unit vector for each column, or zeros where it has no values."""
        filled = profile.traits[TRAITS.index("filled")]
        guesses = (_inputs(profile) - self.mean) @ self.down @ self.up
        return unit_rows(guesses * filled[:, None])

    @classmethod
    def fit(cls, profiles: Iterable[TableProfile]) -> NameGuesser:
        """Fit the regression on any tables with headers and rows. It needs no labels."""
        pairs = [(_inputs(profile), profile.vectors["name_vector"]) for profile in profiles]
        inputs, names = (np.concatenate(side, dtype=np.float64) for side in zip(*pairs, strict=True))
        mean = inputs.mean(axis=0)
        inputs -= mean
        gram = inputs.T @ inputs
        weights = np.linalg.solve(gram + _RIDGE * np.eye(len(mean)), inputs.T @ (names - names.mean(axis=0)))
        # Keep the directions in which the guesses vary most.
        axes = np.linalg.eigh(weights.T @ gram @ weights).eigenvectors[:, -_RANK:]
        return cls(*(array.astype(np.float16).astype(np.float32) for array in (mean, weights @ axes, axes.T)))

    def write(self, path: Path) -> None:
        """Store the weights as a NumPy archive. `fit` has rounded them to half precision already."""
        np.savez(path, **{name: array.astype(np.float16) for name, array in vars(self).items()})

    @classmethod
    def read(cls, path: Path) -> NameGuesser:
        """The guesser that `write` stored."""
        with np.load(path) as arrays:
            return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})


def _inputs(profile: TableProfile) -> Floats:
    return np.hstack([profile.vectors[view] for view in _VIEWS])
