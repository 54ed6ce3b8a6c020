"""The kinds of query in a pool, each a pattern with a skeleton, and the parts that they share."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Ints
from twinbench.methods.patterns.encoding import binary_bags, numbered
from twinbench.tasks.patterns.similarity import occurrences
from twinbench.tasks.patterns.types import Pattern

_ATOM = re.compile(r"[a-z]+|[_?*]|[<>=]+")
# A rarer kind is scored by its shared parts alone. With a weight of its own, it would be learnt by heart.
_FEWEST_OF_ITS_OWN = 5


class Kind(NamedTuple):
    """What the models choose among. Questions without an answer are the kind with an empty pattern."""

    pattern: Pattern
    skeleton: str = ""

    @property
    def name(self) -> str:
        """Of the part that it shares with no other kind."""
        return f"kind {self.pattern} {self.skeleton}"

    def shared_parts(self) -> list[str]:
        """Each constituent's value. With SQL, also the skeleton, and the tokens of it and of each clause."""
        parts = [constituent_name(*each) for each in enumerate(self.pattern)]
        if self.skeleton:
            parts.append(f"skeleton {self.skeleton}")
            parts += [f"token {each}" for each in occurrences(self.skeleton.split())]
            for position, clause in enumerate(self.pattern):
                parts += [f"clause {position} {each}" for each in occurrences(_ATOM.findall(clause))]
        return parts


def constituent_name(position: int, value: str) -> str:
    """The part that a constituent's value is."""
    return f"constituent {position} {value}"


def parts_to_learn(kinds: Sequence[Kind], sizes: Ints, shared: bool) -> list[str]:
    """Those that several kinds have, and a kind's own where it is common or would else equal another."""
    if not shared:
        return [kind.name for kind in kinds]
    parts = [kind.shared_parts() for kind in kinds]
    counts = Counter(part for each in parts for part in each)
    kept = [tuple(part for part in each if counts[part] > 1) for each in parts]
    twins = Counter(kept)
    own = [
        kind.name
        for kind, size, each in zip(kinds, sizes, kept, strict=True)
        if size >= _FEWEST_OF_ITS_OWN or twins[each] > 1 or not kind.skeleton
    ]
    return [part for part, count in counts.items() if count > 1] + own


def membership(kinds: Iterable[Kind], parts: Sequence[str]) -> csr_array:
    """(kinds, parts), with 1 where a kind has the part. A kind's score is the sum of its parts' scores."""
    return binary_bags(([kind.name, *kind.shared_parts()] for kind in kinds), numbered(parts))


def label(kinds: list[Kind], wanted: Iterable[Kind]) -> Ints:
    """The position of each in `kinds`, to which those that it lacks are appended."""
    numbers = {kind: number for number, kind in enumerate(kinds)}
    labels = np.array([numbers.setdefault(kind, len(numbers)) for kind in wanted], dtype=np.int64)
    kinds[:] = numbers
    return labels
