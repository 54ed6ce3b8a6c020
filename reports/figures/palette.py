"""Each method's colour, marker and line style. The last two tell methods apart in grey."""

from dataclasses import dataclass

from twinbench.core.hashing import digest

MARKERS = "osD^vP<X>ph*"
Dashes = tuple[float, ...]
_SOLID: Dashes = ()
_DASHED, _DOTTED, _DASH_DOT, _LONG, _DOUBLE_DOT = (
    (4, 2),
    (1, 1.5),
    (5, 1.5, 1, 1.5),
    (8, 2),
    (4, 1, 1, 1, 1, 1),
)


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    dashes: Dashes


# Colours from Okabe and Ito's and Paul Tol's sets for colour-blind readers.
_BUILT_IN = {
    "hybrid": Look("#D55E00", "*", _SOLID),
    "tabsim": Look("#0072B2", "o", _SOLID),
    "tabsim-l": Look("#56B4E9", "<", _DASHED),
    "tabsim-c": Look("#332288", ">", _DASH_DOT),
    "jaccard": Look("#E69F00", "s", _DASHED),
    "cosine": Look("#009E73", "^", _DASH_DOT),
    "google-fusion": Look("#999933", "v", _DOTTED),
    "lr": Look("#CC79A7", "D", _LONG),
    "rf": Look("#882255", "P", _DOUBLE_DOT),
    "tfidf": Look("#117733", "X", _LONG),
    "minilm": Look("#AA4499", "p", _DOTTED),
    "constant": Look("#999999", "h", _DOTTED),
    "memory": Look("#444444", "d", _DOUBLE_DOT),
    "sps-plus": Look("#D55E00", "*", _SOLID),
    "sps": Look("#0072B2", "o", _SOLID),
    "accept-all": Look("#56B4E9", "s", _DASHED),
    "embeddings": Look("#009E73", "^", _DASH_DOT),
    "tfidf-nn": Look("#E69F00", "X", _LONG),
    "majority": Look("#777777", "h", _DOTTED),
}
_OTHER_COLOURS = ("#000000", "#CC3311", "#EE3377", "#44AA99", "#663333", "#004488", "#997700", "#6699CC")
_OTHER_DASHES = (_SOLID, _DASHED, _DOTTED, _DASH_DOT, _LONG)


def look(method: str) -> Look:
    """An outside method's depends on its name alone, so it is the same in every figure."""
    if method in _BUILT_IN:
        return _BUILT_IN[method]
    code = bytes.fromhex(digest(method))
    return Look(
        _OTHER_COLOURS[code[0] % len(_OTHER_COLOURS)],
        MARKERS[code[1] % len(MARKERS)],
        _OTHER_DASHES[code[2] % len(_OTHER_DASHES)],
    )
