"""Asking a method for k known questions: its answer is checked, and filled up where it is short."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np

from twinbench.core.errors import UserError
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod
from twinbench.tasks.patterns.types import Asked, Pattern, pattern_distance


class Ranker:
    """A fitted method, with the pattern at each position of its pool."""

    def __init__(self, method: PatternMethod, patterns: Sequence[Pattern]) -> None:
        self.method, self.filler = method, Filler(patterns)

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """Arrays of (questions, k). A row ends in NO_MATCH only if it starts so, or the pool is under k."""
        if not questions:
            return Matches.none(0, k)
        return self.filler.filled(self._checked(self.method.rank(questions, k), len(questions), k), k)

    def _checked(self, given: Matches, count: int, k: int) -> Matches:
        name = "match" if type(self.method).rank is PatternMethod.rank else "rank"
        promise = f"{type(self.method).__name__}.{name}() must return, for each question,"
        nearest, distance = np.asarray(given.nearest, dtype=np.int64), np.asarray(given.distance, dtype=float)
        if not (
            nearest.ndim == 2
            and nearest.shape == distance.shape
            and len(nearest) == count
            and ((nearest >= NO_MATCH) & (nearest < len(self.filler.patterns))).all()
            and np.isfinite(distance[nearest != NO_MATCH]).all()
        ):
            what = "a position" if name == "match" else "a row of positions"
            raise UserError(f"{promise} {what} in the pool with a finite distance, or NO_MATCH.")
        distance = np.where(nearest == NO_MATCH, np.inf, distance)
        ordered = np.sort(nearest, axis=1)
        repeats = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NO_MATCH)
        if repeats.any() or (distance[:, 1:] < distance[:, :-1]).any():
            raise UserError(f"{promise} different known questions, the lowest distance first.")
        return Matches(nearest[:, :k], distance[:, :k])


class Filler:
    """Lets a method or a program that finds one known question give k."""

    def __init__(self, patterns: Sequence[Pattern]) -> None:
        self.patterns = patterns
        self._alike: dict[Pattern, list[list[int]]] = {}

    def filled(self, given: Matches, k: int) -> Matches:
        """A short row goes on, at its last distance, with the patterns most like that of its first."""
        found = Matches.none(len(given.nearest), k)
        width = given.nearest.shape[1]
        found.nearest[:, :width], found.distance[:, :width] = given.nearest, given.distance
        counts = (found.nearest != NO_MATCH).sum(axis=1)
        for row in np.flatnonzero((counts > 0) & (counts < min(k, len(self.patterns)))):
            taken = found.nearest[row, : counts[row]].tolist()
            others = (
                each for each in chain(*self._by_likeness(self.patterns[taken[0]])) if each not in taken
            )
            more = list(islice(others, k - len(taken)))
            end = len(taken) + len(more)
            found.nearest[row, len(taken) : end] = more
            found.distance[row, len(taken) : end] = found.distance[row, len(taken) - 1]
        return found

    @cached_property
    def _members(self) -> dict[Pattern, list[int]]:
        members = defaultdict(list)
        for position, pattern in enumerate(self.patterns):
            members[pattern].append(position)
        return members

    def _by_likeness(self, pattern: Pattern) -> list[list[int]]:
        """The positions of each pattern: the most like this one first, and of those the commonest."""
        if pattern not in self._alike:
            members = self._members
            order = sorted(members, key=lambda each: (pattern_distance(pattern, each), -len(members[each])))
            self._alike[pattern] = [members[each] for each in order]
        return self._alike[pattern]
