"""Asking a method for k known questions: its answer is checked, kept to the database, and padded."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.errors import UserError
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod
from twinbench.tasks.patterns.types import NO_ANSWER, Asked, Pattern, Question, pattern_distance, wording

# A ranking that has too few examples of the question's database is asked for again, this many times as long.
_WIDENING = 8
_POSITIONS_AT_ONCE = 2**22


def positions_by_database(databases: Iterable[str | None]) -> dict[str, Ints]:
    """The positions of each named database's examples, ascending."""
    positions = defaultdict(list)
    for position, database in enumerate(databases):
        if database is not None:
            positions[database].append(position)
    return {database: np.array(some, dtype=np.int64) for database, some in positions.items()}


def find_corrections(
    texts: Sequence[str], databases: Sequence[str | None], added: Iterable[int]
) -> dict[int, list[int]]:
    """For each example, the added ones of the same question and database that are newer, the newest first.

    `added` holds the positions of the examples that were added after training, the oldest first.
    """
    added = list(added)
    if not added:
        return {}
    was_added = set(added)
    trained = [position for position in range(len(texts)) if position not in was_added]
    versions = defaultdict(list)
    for position in trained + added:
        versions[wording(texts[position]), databases[position]].append(position)
    corrections = {}
    for oldest_first in versions.values():
        newest_first: list[int] = []
        for position in reversed(oldest_first):
            if newest_first:
                corrections[position] = list(newest_first)
            if position in was_added:
                newest_first.append(position)
    return corrections


class Ranker:
    """A fitted method, with the pattern and the database at each position of its pool.

    `corrections` is what `find_corrections` gives. An example is never ranked before its corrections.
    """

    def __init__(
        self,
        method: PatternMethod,
        patterns: Sequence[Pattern],
        databases: Sequence[str | None] = (),
        corrections: Mapping[int, Sequence[int]] | None = None,
    ) -> None:
        self.method = method
        self._size = len(patterns)
        self._padder = Padder(patterns, databases)
        self._corrections = corrections or {}

    @classmethod
    def of(cls, method: PatternMethod, known: Iterable[Question]) -> Self:
        """The ranker of a method that was fitted on `Pool.of` these questions."""
        answerable = [question for question in known if question.pattern != NO_ANSWER]
        return cls(method, [each.pattern for each in answerable], [each.database for each in answerable])

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """The k best examples for each question, as arrays of (questions, k).

        Where the pool has examples of a question's database, only those are returned. A row ends in NO_MATCH
        only if it starts so, or if there are fewer than k examples to choose from.
        """
        rows_by_width = defaultdict(list)
        for row, question in enumerate(questions):
            rows_by_width[self._first_width(question.database, k)].append(row)
        found = Matches.none(len(questions), k)
        while rows_by_width:
            width = min(rows_by_width)
            waiting = rows_by_width.pop(width)
            step = max(1, _POSITIONS_AT_ONCE // width)
            for start in range(0, len(waiting), step):
                short = self._rank_rows(found, questions, waiting[start : start + step], width)
                if short:
                    rows_by_width[min(width * _WIDENING, self._size)] += short
        if self._corrections:
            self._put_corrections_first(found)
        return found

    def _first_width(self, database: str | None, k: int) -> int:
        """A length of ranking that is likely to hold k examples of the database."""
        own = self._padder.own_examples(database)
        width = k
        if own is not None and not self.method.keeps_to_database:
            while width * len(own) < _WIDENING * k * self._size and width < self._size:
                width = min(width * _WIDENING, self._size)
        return width

    def _rank_rows(
        self, found: Matches, questions: Sequence[Asked], rows: list[int], width: int
    ) -> list[int]:
        """Fill these rows of `found`. Returns those that a longer ranking could give more to."""
        k = found.nearest.shape[1]
        asked = [questions[row] for row in rows]
        given = self._checked(self.method.rank(asked, width), len(asked), width)
        padded = self._padder.padded(given, k, [question.database for question in asked])
        found.nearest[rows], found.distance[rows] = padded.nearest, padded.distance
        if width >= self._size or given.nearest.shape[1] < width:
            return []
        short = []
        for row, question, ranking in zip(rows, asked, given.nearest, strict=True):
            own = self._padder.own_examples(question.database)
            if own is not None and ranking[-1] != NO_MATCH and np.isin(ranking, own).sum() < min(k, len(own)):
                short.append(row)
        return short

    def _put_corrections_first(self, found: Matches) -> None:
        """The distances stay where they are, so that a correction is as sure as what it corrects."""
        for row in found.nearest:
            ranked = row[row != NO_MATCH].tolist()
            corrected = chain.from_iterable((*self._corrections.get(each, ()), each) for each in ranked)
            row[: len(ranked)] = list(dict.fromkeys(corrected))[: len(ranked)]

    def _checked(self, given: Matches, count: int, k: int) -> Matches:
        name = "match" if type(self.method).rank is PatternMethod.rank else "rank"
        rule = f"{type(self.method).__name__}.{name}() must return, for each question,"
        nearest, distance = np.asarray(given.nearest, dtype=np.int64), np.asarray(given.distance, dtype=float)
        if not (
            nearest.ndim == 2
            and nearest.shape == distance.shape
            and len(nearest) == count
            and ((nearest >= NO_MATCH) & (nearest < self._size)).all()
            and np.isfinite(distance[nearest != NO_MATCH]).all()
        ):
            what = "a position" if name == "match" else "a row of positions"
            raise UserError(f"{rule} {what} in the pool with a finite distance, or NO_MATCH.")
        distance = np.where(nearest == NO_MATCH, np.inf, distance)
        ordered = np.sort(nearest, axis=1)
        repeats = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NO_MATCH)
        if repeats.any() or (distance[:, 1:] < distance[:, :-1]).any():
            raise UserError(f"{rule} different known questions, the lowest distance first.")
        return Matches(nearest[:, :k], distance[:, :k])


class Padder:
    """Turns a ranking of any length into k examples, which are of the question's database if any are."""

    def __init__(self, patterns: Sequence[Pattern], databases: Sequence[str | None]) -> None:
        self._patterns, self._databases = patterns, databases
        self._alike: dict[tuple[Pattern, str | None], list[list[int]]] = {}
        self._members: dict[str | None, dict[Pattern, list[int]]] = {}

    def own_examples(self, database: str | None) -> Ints | None:
        """The positions that a question of this database is kept to. None means the whole pool."""
        own = None if database is None else self._by_database.get(database)
        return None if own is None or len(own) == len(self._patterns) else own

    def padded(self, given: Matches, k: int, databases: Sequence[str | None]) -> Matches:
        """Keep each row to its question's database, which `databases` names, and bring it to k examples.

        A short row is filled with the examples whose patterns are most like that of its first example. They
        get the row's last distance.
        """
        found = Matches.none(len(given.nearest), k)
        for row, database in enumerate(databases):
            ranking, distances = given.nearest[row], given.distance[row]
            offered = ranking != NO_MATCH
            if not offered.any():
                continue
            own = self.own_examples(database)
            usable = offered if own is None else np.isin(ranking, own)
            taken = ranking[usable][:k].tolist()
            count = len(taken)
            found.distance[row, :count] = distances[usable][:k]
            if count < k:
                # With none of its own database, the row starts from the best of another.
                first = taken[0] if taken else ranking[0]
                last_distance = found.distance[row, count - 1] if taken else distances[0]
                alike = self._by_likeness(self._patterns[first], None if own is None else database)
                taken += list(islice((each for each in chain(*alike) if each not in taken), k - count))
                found.distance[row, count : len(taken)] = last_distance
            found.nearest[row, : len(taken)] = taken
        return found

    @cached_property
    def _by_database(self) -> dict[str, Ints]:
        return positions_by_database(self._databases)

    def _by_pattern(self, database: str | None) -> dict[Pattern, list[int]]:
        if database not in self._members:
            own = self.own_examples(database)
            members = defaultdict(list)
            for position in range(len(self._patterns)) if own is None else own.tolist():
                members[self._patterns[position]].append(position)
            self._members[database] = members
        return self._members[database]

    def _by_likeness(self, pattern: Pattern, database: str | None) -> list[list[int]]:
        """The positions of each pattern: the most like this one first, and of those the commonest."""
        if (pattern, database) not in self._alike:
            members = self._by_pattern(database)
            order = sorted(members, key=lambda each: (pattern_distance(pattern, each), -len(members[each])))
            self._alike[pattern, database] = [members[each] for each in order]
        return self._alike[pattern, database]
