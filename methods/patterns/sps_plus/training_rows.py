"""What both models learn from."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats, Ints

# In each epoch this share of the questions is read without its schema, so that a model can do without one.
_WITHOUT_SCHEMA = 0.1


class TrainingRows(NamedTuple):
    """Labelled rows: one for each question, and then one more for each that has a schema, read without it."""

    labels: Ints  # (rows,) positions among the kinds
    without_schema: Ints  # (questions,) the row in which each is read without its schema
    membership: csr_array  # (kinds, parts)
    log_sizes: Floats  # (kinds,)

    def epoch(self, random: np.random.Generator) -> Ints:
        """A row for each question, shuffled."""
        count = len(self.without_schema)
        rows = np.where(random.random(count) < _WITHOUT_SCHEMA, self.without_schema, np.arange(count))
        return random.permutation(rows)
