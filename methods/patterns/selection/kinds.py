"""The kinds of query in a pool."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.tasks.patterns.contract import Pool
from twinbench.tasks.patterns.types import Pattern


class Kind(NamedTuple):
    """A pattern together with a skeleton. Questions without an answer are the kind with an empty pattern."""

    pattern: Pattern
    skeleton: str = ""


def kinds_of(pool: Pool) -> list[Kind]:
    """The kind at each position of the pool."""
    return [
        Kind(pattern, skeleton or "") for pattern, skeleton in zip(pool.patterns, pool.skeletons, strict=True)
    ]


def label(kinds: list[Kind], wanted: Iterable[Kind]) -> Ints:
    """The position in `kinds` of each wanted kind. Those that the list lacks are appended to it."""
    numbers = {kind: number for number, kind in enumerate(kinds)}
    labels = np.array([numbers.setdefault(kind, len(numbers)) for kind in wanted], dtype=np.int64)
    kinds[:] = numbers
    return labels


def kinds_as_lists(kinds: Iterable[Kind]) -> list[list[object]]:
    """The kinds as a method's state holds them, since it can't hold tuples."""
    return [[list(kind.pattern), kind.skeleton] for kind in kinds]


def kinds_from_lists(lists: Iterable[tuple[Iterable[str], str]]) -> list[Kind]:
    """The reverse of `kinds_as_lists`."""
    return [Kind(tuple(pattern), skeleton) for pattern, skeleton in lists]
