"""The kinds of query in a pool."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.tasks.patterns.contract import Pool
from twinbench.tasks.patterns.types import Pattern


class Kind(NamedTuple):
    """What a model chooses among. Questions without an answer are the kind with an empty pattern."""

    pattern: Pattern
    skeleton: str = ""


def kinds_of(pool: Pool) -> list[Kind]:
    """At each position."""
    return [
        Kind(pattern, skeleton or "") for pattern, skeleton in zip(pool.patterns, pool.skeletons, strict=True)
    ]


def label(kinds: list[Kind], wanted: Iterable[Kind]) -> Ints:
    """The position of each in `kinds`, to which those that it lacks are appended."""
    numbers = {kind: number for number, kind in enumerate(kinds)}
    labels = np.array([numbers.setdefault(kind, len(numbers)) for kind in wanted], dtype=np.int64)
    kinds[:] = numbers
    return labels


def kinds_as_lists(kinds: Iterable[Kind]) -> list[list[object]]:
    """For a state, which holds no tuples."""
    return [[list(kind.pattern), kind.skeleton] for kind in kinds]


def kinds_from_lists(lists: Iterable[tuple[Iterable[str], str]]) -> list[Kind]:
    """The reverse of `kinds_as_lists`."""
    return [Kind(tuple(pattern), skeleton) for pattern, skeleton in lists]
