"""The weights of a version 1 model, as today's network takes them."""

import re

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.methods.tables.tabsim.network.sizes import WIDTH
from twinbench.methods.tables.tabsim.shortcuts.batch_norm import EPSILON

_RENAMED = {
    r"^table_encoder": "tabular",
    r"^(caption|cell)_encoder": r"\1",
    r"embedding$": "embedding.weight",
    r"column_norm": "column_mlp.norm",
    r"table_mlp\.(weight|bias)$": r"table_mlp.dense.\1",
}
# Version 1 didn't normalise φ(t). A normalisation with these values does nothing.
_IDENTITY = {"weight": 1, "bias": 0, "running_mean": 0, "running_var": 1 - EPSILON}


def upgraded_weights(stored: dict[str, Floats]) -> dict[str, Floats]:
    """Weights by today's names, which give the vectors that `stored` gave."""
    weights: dict[str, Floats] = {
        f"tabular.table_mlp.norm.{name}": np.full(WIDTH, value, np.float32)
        for name, value in _IDENTITY.items()
    }
    for name, array in stored.items():
        for old, new in _RENAMED.items():
            name = re.sub(old, new, name)
        if not name.endswith("num_batches_tracked"):
            weights[name] = array
    return weights
