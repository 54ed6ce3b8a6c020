"""Each method's colour, marker and line style. The last two tell methods apart in grey."""

from collections.abc import Collection
from dataclasses import dataclass

from twinbench.core.hashing import digest

MARKERS = "osD^vP<X>ph*"
Dashes = tuple[float, ...]
_SOLID: Dashes = ()
_DASHED, _DOTTED, _DASH_DOT, _LONG = (4, 2), (1, 1.5), (5, 1.5, 1, 1.5), (8, 2)
_DOUBLE_DOT = (4, 1, 1, 1, 1, 1)


@dataclass(frozen=True)
class Look:
    """How a method is drawn, in every figure."""

    colour: str
    marker: str
    dashes: Dashes


# Colours mostly from Okabe and Ito's and Paul Tol's sets for colour-blind readers. Methods that can stand on
# one board share neither colour nor marker.
BUILT_IN = {
    "hybrid": Look("#D55E00", "*", _SOLID),
    "sketch": Look("#44AA99", "H", _SOLID),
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
    "encoder": Look("#7A5CFA", "8", _DASHED),
    "constant": Look("#999999", "h", _DOTTED),
    "memory": Look("#555555", "d", _DOUBLE_DOT),
    "bm25": Look("#8C510A", "x", _SOLID),
    "d3l": Look("#CC6677", "1", _DASH_DOT),
    "columns": Look("#225555", "+", _LONG),
    "starmie-mini": Look("#BB0011", "2", _DASHED),
    "headers": Look("#8899BB", "3", _DOTTED),
    "align-plus": Look("#D55E00", "*", _SOLID),
    "align": Look("#44AA99", "H", _SOLID),
    "magneto": Look("#0072B2", "o", _DASHED),
    "coma": Look("#E69F00", "s", _DASH_DOT),
    "similarity-flooding": Look("#999933", "v", _LONG),
    "column-encoder": Look("#AA4499", "p", _DOTTED),
    "column-names": Look("#8899BB", "^", _DOUBLE_DOT),
    "column-values": Look("#882255", "D", _DASHED),
    "column-constant": Look("#999999", "h", _DOTTED),
    "sps-plus": Look("#D55E00", "*", _SOLID),
    "sps": Look("#0072B2", "o", _SOLID),
    "accept-all": Look("#56B4E9", "s", _DASHED),
    "svm": Look("#332288", "P", _LONG),
    "vote-nn": Look("#999933", "<", _DOUBLE_DOT),
    "masked-nn": Look("#882255", "D", _DASH_DOT),
    "encoder-nn": Look("#AA4499", "p", _DOTTED),
    "bm25-nn": Look("#8C510A", "v", _DASHED),
    "embeddings": Look("#009E73", "^", _DASH_DOT),
    "tfidf-nn": Look("#E69F00", "X", _LONG),
    "majority": Look("#555555", "h", _DOTTED),
    "random": Look("#999999", "d", _DOUBLE_DOT),
}
# No built-in method has one of these.
_OTHER_COLOURS = ("#000000", "#EE3377", "#004488", "#00A5CF", "#5C8001", "#6A0DAD", "#997700", "#663333")
_OTHER_DASHES = (_SOLID, _DASHED, _DASH_DOT, _LONG)
_VARIANT_DASHES = (_DASH_DOT, _DOTTED, _DOUBLE_DOT, _DASHED, _SOLID)


def look(method: str) -> Look:
    """How a method is drawn. An outside method's look follows from its name, so it is always the same."""
    return BUILT_IN.get(method) or spare_look(method)


def spare_look(name: str, taken_colours: Collection[str] = ()) -> Look:
    """A look that no built-in method has. It follows from the name, and avoids taken colours if it can."""
    code = bytes.fromhex(digest(name))
    looks = [
        Look(
            _OTHER_COLOURS[(code[0] + step) % len(_OTHER_COLOURS)],
            MARKERS[(code[1] + step) % len(MARKERS)],
            _OTHER_DASHES[code[2] % len(_OTHER_DASHES)],
        )
        for step in range(len(_OTHER_COLOURS))
    ]
    return next((each for each in looks if each.colour not in taken_colours), looks[0])


def variant_look(of_method: Look, number: int) -> Look:
    """The look of a method's further row, numbered from 0. It keeps only the method's colour."""
    dashes = [each for each in _VARIANT_DASHES if each != of_method.dashes]
    return Look(of_method.colour, MARKERS[number % len(MARKERS)], dashes[number % len(dashes)])
