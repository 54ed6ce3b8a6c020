"""Search has one fold: the lake is its unlabelled training data, and every query is tested."""

import numpy as np

from twinbench.core.task import Fold
from twinbench.tasks.search.types import SearchCorpus

SPLITS = ("lake",)


def whole_fold(corpus: SearchCorpus) -> Fold:
    """No query is trained on."""
    every = np.arange(len(corpus.queries))
    return Fold(0, every[:0], every[:0], every)
