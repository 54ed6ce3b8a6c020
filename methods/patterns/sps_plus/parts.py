"""The parts that kinds of query share, by which the models score them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from scipy.sparse import csr_array

from twinbench.core.arrays import Ints
from twinbench.methods.patterns.encoding import binary_bags, numbered
from twinbench.methods.patterns.selection.kinds import Kind
from twinbench.tasks.patterns.similarity import occurrences

_ATOM = re.compile(r"[a-z]+|[_?*]|[<>=]+")
# A rarer kind is scored by its shared parts alone. With a weight of its own, it would be learnt by heart.
_FEWEST_OF_ITS_OWN = 5


def own_part(kind: Kind) -> str:
    """The name of the part that a kind shares with no other."""
    return f"kind {kind.pattern} {kind.skeleton}"


def shared_parts(kind: Kind) -> list[str]:
    """Each constituent's value. With SQL, also the skeleton, and the tokens of it and of each clause."""
    parts = [constituent_name(*each) for each in enumerate(kind.pattern)]
    if kind.skeleton:
        parts.append(f"skeleton {kind.skeleton}")
        parts += [f"token {each}" for each in occurrences(kind.skeleton.split())]
        for position, clause in enumerate(kind.pattern):
            parts += [f"clause {position} {each}" for each in occurrences(_ATOM.findall(clause))]
    return parts


def constituent_name(position: int, value: str) -> str:
    """The name of the part that stands for one value of a constituent."""
    return f"constituent {position} {value}"


def parts_to_learn(kinds: Sequence[Kind], sizes: Ints, shared: bool) -> list[str]:
    """The parts that get a weight: those that several kinds share, and some kinds' own.

    A kind has its own if it is common, has no skeleton, or could otherwise not be told from another.
    """
    if not shared:
        return [own_part(kind) for kind in kinds]
    parts = [shared_parts(kind) for kind in kinds]
    counts = Counter(part for each in parts for part in each)
    kept = [tuple(part for part in each if counts[part] > 1) for each in parts]
    twins = Counter(kept)
    own = [
        own_part(kind)
        for kind, size, each in zip(kinds, sizes, kept, strict=True)
        if size >= _FEWEST_OF_ITS_OWN or twins[each] > 1 or not kind.skeleton
    ]
    return [part for part, count in counts.items() if count > 1] + own


def membership(kinds: Iterable[Kind], parts: Sequence[str]) -> csr_array:
    """(kinds, parts), with 1 where a kind has the part. A kind's score is the sum of its parts' scores."""
    return binary_bags(([own_part(kind), *shared_parts(kind)] for kind in kinds), numbered(parts))
