"""Options that make any registered method quick to fit."""

from twinbench.core import registry
from twinbench.methods.encoders.contract import MINILM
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
    "align",
    "align-plus",
    "column-encoder",
    "magneto",
)


def quick_options(name, request):
    if name in PRETRAINED:
        request.getfixturevalue("minilm")
    if name in ("magneto", "align-plus"):
        return {"encoder": MINILM}  # its own is a download of 400 MB
    return {key: value for key, value in QUICK.items() if key in option_names(registry.find_method(name))}
