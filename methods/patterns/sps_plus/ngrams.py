"""A linear model of low rank, from a question's n-grams, plain and masked, to the parts of queries."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.methods.patterns.encoding import binary_bags, numbered, softmax
from twinbench.methods.patterns.linking import Linked
from twinbench.methods.patterns.ngrams import features_of
from twinbench.methods.patterns.sps_plus.training_rows import TrainingRows

_RANK = 48
_EPOCHS, _STEP, _DROPOUT = 8, 0.1, 0.5
# From this many questions on, a feature must occur thrice and not twice, and half the epochs do.
_LARGE_POOL = 20_000


class NgramModel:
    """A vector for each feature. A question's is their sum, over the root of the number of its features."""

    def __init__(self, features: Sequence[str], vectors: Floats) -> None:
        self._columns, self._vectors = numbered(features), vectors

    @classmethod
    def fit(
        cls, rows: Sequence[Linked], examples: TrainingRows, random: np.random.Generator
    ) -> tuple[Self, Floats]:
        """The model, and the (parts, rank) weights that score parts from its vectors.

        AdaGrad on the cross-entropy over the kinds, whose scores start from `examples.log_sizes`.
        """
        count = len(examples.without_schema)
        large = count >= _LARGE_POOL
        found = [features_of(row) for row in rows]
        counts = Counter(chain.from_iterable(found[:count]))
        features = sorted(feature for feature, seen in counts.items() if seen >= 2 + large)
        bags = binary_bags(found, numbered(features))
        bags.data *= np.repeat([len(each) ** -0.5 for each in found], np.diff(bags.indptr))
        kinds, parts = examples.membership, examples.membership.T.tocsr()
        vectors = np.zeros((len(features), _RANK), np.float32)
        weights = random.standard_normal((parts.shape[0], _RANK), np.float32) * _RANK**-0.5
        # Starting these at 1 keeps a rare feature's first steps small.
        vector_squares, weight_squares = np.ones(len(vectors), np.float32), np.ones(len(weights), np.float32)
        epochs, size = _EPOCHS // (1 + large), min(128, max(8, count // 100))
        for epoch in range(epochs):
            order = examples.epoch(random)
            shuffled = bags[order]
            shuffled.data *= (random.random(shuffled.nnz, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
            shuffled.eliminate_zeros()
            for start in range(0, count, size):
                batch = shuffled[start : start + size]
                used, columns = np.unique(batch.indices, return_inverse=True)
                batch = csr_array((batch.data, columns, batch.indptr), (batch.shape[0], len(used)))
                hidden = batch @ vectors[used]  # (questions, rank)
                errors = softmax(kinds @ (weights @ hidden.T) + examples.log_sizes[:, None], axis=0)
                errors[examples.labels[order[start : start + size]], np.arange(len(hidden))] -= 1
                errors = parts @ errors  # (parts, questions)
                step = _STEP * (1 - (epoch + start / count) / epochs)
                for_vectors, for_weights = batch.T @ (errors.T @ weights), errors @ hidden
                vector_squares[used] += np.square(for_vectors).mean(axis=1)
                weight_squares += np.square(for_weights).mean(axis=1)
                vectors[used] -= for_vectors * (step / np.sqrt(vector_squares[used]))[:, None]
                weights -= for_weights * (step / np.sqrt(weight_squares))[:, None]
        return cls(features, vectors), weights

    def encode(self, questions: Sequence[Linked]) -> Floats:
        """(questions, rank)."""
        encoded = np.zeros((len(questions), self._vectors.shape[1]))
        if not self._columns:
            return encoded
        for vector, features in zip(encoded, map(features_of, questions), strict=True):
            rows = sorted(self._columns[feature] for feature in features if feature in self._columns)
            vector[:] = self._vectors[rows].sum(axis=0) * len(features) ** -0.5
        return encoded

    def state(self) -> State:
        """The arguments that make this model again."""
        return {"features": list(self._columns), "vectors": self._vectors}
