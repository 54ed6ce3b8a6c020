"""Options that make any registered method quick to fit."""

from twinbench.core import registry
from twinbench.running.grid import option_names

QUICK = {"vectors": "random", "epochs": 1}
PRETRAINED = (
    "minilm",
    "encoder",
    "hybrid",
    "sketch",
    "columns",
    "d3l",
    "starmie-mini",
    "encoder-nn",
    "masked-nn",
)


def quick_options(name, request):
    if name in PRETRAINED:
        request.getfixturevalue("minilm")
    return {key: value for key, value in QUICK.items() if key in option_names(registry.find_method(name))}
