"""Which tables and columns a question is likely to need."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.indexes.top_k import top_k
from twinbench.methods.patterns.encoding import binary_bags, numbered
from twinbench.methods.patterns.selection.bags import Bags, weighted_sum_of_rows

_PENALTY, _BIAS = 0.3, 0.1  # of the ridge regression
# A name whose every word the question has starts from this chance, which the regression then corrects.
_MENTIONED = 0.8
_MOST_MENTIONED = 12


class NameRegression(NamedTuple):
    """A kernel ridge regression on some examples, from a question's words to the names that they use."""

    examples: Ints
    names: Ints
    uses: Floats  # (examples, names), 1 where an example uses the name
    coefficients: Floats  # (examples, names)


class NeededNames:
    """Predicts a question's names from one database's examples, whose words have these tf-idf `vectors`."""

    def __init__(
        self, words: Bags, vectors: csr_array, names: Bags, name_words: Mapping[str, Sequence[str]]
    ) -> None:
        self._words, self._vectors, self._uses = words.matrix, vectors, names.matrix
        self._users = names.matrix.T.tocsr()  # (names, examples)
        spelled = [name_words[name] for name in names.terms]
        # The examples' words keep their columns. Those that only names have come after them.
        self._columns = numbered([*words.terms, *(word for each in spelled for word in each)])
        shares = binary_bags(spelled, self._columns)
        sizes = np.diff(shares.indptr)
        shares.data *= _MENTIONED / np.repeat(sizes, sizes)
        self._mentions = shares.T.tocsr()  # (words, names)
        self._mentions_by_known_words = self._mentions[: len(words.terms)]

    def regression(self, examples: Ints) -> NameRegression:
        """Fit a regression on the examples at these positions."""
        uses, vectors = self._uses[examples], self._vectors[examples]
        names = np.unique(uses.indices)
        used = uses.toarray()[:, names].astype(float)
        mentioned = (self._words[examples] @ self._mentions_by_known_words).toarray()[:, names]
        kernel = (vectors @ vectors.T).toarray() + _BIAS + _PENALTY * np.eye(len(examples))
        return NameRegression(examples, names, used, np.linalg.solve(kernel, used - mentioned))

    def chances(self, regression: NameRegression, words: set[str], cosines: Floats) -> Floats:
        """The chance of each of the regression's names, given a question's `cosines` to all examples."""
        mentioned = self._mentioned(words)[regression.names]
        chances: Floats = (cosines[regression.examples] + _BIAS) @ regression.coefficients + mentioned
        return chances.clip(0, 1)

    def examples_of_mentioned(self, words: set[str], cosines: Floats) -> list[int]:
        """For each name that the question mentions most, the nearest example that uses it."""
        mentioned, users = self._mentioned(words), self._users
        nearest = []
        for name in top_k(mentioned, _MOST_MENTIONED).tolist():
            if mentioned[name]:
                examples = users.indices[users.indptr[name] : users.indptr[name + 1]]
                nearest.append(int(examples[cosines[examples].argmax()]))
        return nearest

    def _mentioned(self, words: set[str]) -> Floats:
        rows = sorted(self._columns[word] for word in words if word in self._columns)
        return weighted_sum_of_rows(self._mentions, rows, np.ones(len(rows)))
