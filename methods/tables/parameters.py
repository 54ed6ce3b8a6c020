"""Fitted classifiers as plain arrays, which any version can load, and which are checked before use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from twinbench.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

_PAIRS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Hyperplane:
    """A logistic regression."""

    weights: Floats  # (features,)
    intercept: Floats  # (1,)

    @classmethod
    def of(cls, regression: LogisticRegression) -> Hyperplane:
        """From a regression that was fitted on two classes."""
        return cls(regression.coef_.ravel(), regression.intercept_)

    def check(self, width: int) -> None:
        """Raise ValueError unless these are finite weights for `width` features."""
        _require(self.weights, "f", width)
        _require(self.intercept, "f", 1)

    def predict(self, rows: csr_array) -> Floats:
        """The probability of "similar" for each row."""
        logits = rows @ self.weights.astype(np.float64) + self.intercept
        return np.asarray(np.exp(-np.logaddexp(0, -logits)))


@dataclass(frozen=True, eq=False)
class Trees:
    """A random forest: the nodes of all trees in one numbering. A leaf's children are both -1."""

    roots: Ints  # (trees,)
    children: Ints  # (nodes, 2): the first is taken where the feature is at most the threshold
    features: Ints  # (nodes,); 0 in a leaf
    thresholds: Floats  # (nodes,)
    probabilities: Floats  # (nodes,): of "similar"

    @classmethod
    def of(cls, forest: RandomForestClassifier) -> Trees:
        """From a forest that was fitted on two classes. Raises ValueError if it can't be read safely."""
        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = [tree.node_count for tree in trees]
        # A stored tree's arrays are views of this length, whatever memory lies behind them.
        if not all(0 < tree.node_count <= tree.capacity for tree in trees):
            raise ValueError("a tree has more nodes than it holds")
        roots = np.cumsum([0, *sizes[:-1]])
        children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        weights = np.vstack([tree.value[:, 0] for tree in trees])
        return cls(
            roots,
            np.where(children == -1, -1, children + np.repeat(roots, sizes)[:, None]),
            np.where(children[:, 0] == -1, 0, np.concatenate([tree.feature for tree in trees])),
            np.concatenate([tree.threshold for tree in trees]),
            weights[:, 1] / weights.sum(axis=1),
        )

    def check(self, width: int) -> None:
        """Raise ValueError unless every walk over `width` features stays in bounds and ends in a leaf."""
        nodes = len(self.features)
        _require(self.roots, "i", len(self.roots))
        _require(self.children, "i", nodes, 2)
        _require(self.features, "i", nodes)
        _require(self.thresholds, "f", nodes)
        _require(self.probabilities, "f", nodes)
        # A child comes after its parent, so no walk can loop.
        onwards = (self.children > np.arange(nodes)[:, None]) & (self.children < nodes)
        if not (onwards.all(axis=1) | (self.children == -1).all(axis=1)).all():
            raise ValueError("a node's child is out of order")
        if not len(self.roots) or self.roots.min() < 0 or self.roots.max() >= nodes:
            raise ValueError("a tree's root is missing")
        if self.features.min() < 0 or self.features.max() >= width:
            raise ValueError("a node reads a feature that doesn't exist")
        if self.probabilities.min() < 0 or self.probabilities.max() > 1:
            raise ValueError("a probability isn't between 0 and 1")

    def predict(self, rows: csr_array) -> Floats:
        """The trees' mean probability of "similar" for each row."""
        used, columns = np.unique(self.features, return_inverse=True)
        means = np.empty(rows.shape[0])
        for start in range(0, len(means), _PAIRS_AT_ONCE):
            values = rows[start : start + _PAIRS_AT_ONCE][:, used].toarray()
            nodes = np.tile(self.roots, len(values))  # a walk for each row and tree
            walking = np.flatnonzero(self.children[nodes, 0] >= 0)
            while len(walking):
                at = nodes[walking]
                above = values[walking // len(self.roots), columns[at]] > self.thresholds[at]
                nodes[walking] = self.children[at, above.astype(np.int64)]
                walking = walking[self.children[nodes[walking], 0] >= 0]
            means[start : start + len(values)] = (
                self.probabilities[nodes].reshape(len(values), -1).mean(axis=1)
            )
        return means


def _require(array: Floats | Ints, kind: str, *shape: int) -> None:
    if array.shape != shape or array.dtype.kind != kind or not np.isfinite(array).all():
        raise ValueError("an array has the wrong shape, type or values")
