"""A model of format 1, which was the network alone, as today's state. It gives the answers that it gave."""

import numpy as np

from twinbench.core.contracts import State
from twinbench.methods.patterns.selection.kinds import Kind
from twinbench.methods.patterns.sps_plus.parts import constituent_name, own_part
from twinbench.methods.patterns.sps_plus.reading import JOINS, LINKS


def from_format_1(state: State, constituents: bool) -> State:
    """What the network has gained since gets weights of zero, and its temperature goes into the heads."""
    weights, kinds = dict(state["network"]), [Kind(tuple(pattern)) for pattern in state["patterns"]]
    if constituents:
        values = sorted({each for kind in kinds for each in enumerate(kind.pattern)})
        parts = [constituent_name(*each) for each in values]
    else:
        parts = [own_part(kinds[number]) for number in sorted(range(len(kinds)), key=str)]
    heads = np.column_stack([weights.pop("heads.weight"), weights.pop("heads.bias")]).astype(float)
    size = weights["shape.weight"].shape[1]
    weights.pop("attention.bias", None)  # the softmax over a question's tokens cancels it
    weights["attention"] = weights.pop("attention.weight", np.zeros((0, 2 * size)))
    weights["summary.weight"] = np.pad(weights["summary.weight"], ((0, 0), (0, 2 * size)))
    weights |= {
        "kept": np.ones(LINKS),
        "link.weight": np.zeros((LINKS, size)),
        "joins.weight": np.zeros((JOINS, 2 * size)),
    }
    scorer = {
        "network": {"words": state["words"], "weights": weights},
        "ngrams": {"features": [], "vectors": np.zeros((0, 0))},
        "kinds": kinds,
        "parts": parts,
        "heads": heads / state["temperature"],
        "priors": np.zeros(0),
    }
    return state | {"scorer": scorer, "recall": {"wordings": [], "learnt": len(state["index"]["groups"])}}
