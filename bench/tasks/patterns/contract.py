"""The contract of a pattern method."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Method
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.tasks.patterns.types import NO_ANSWER, Asked, Pattern, Question, Schema

NO_MATCH = -1


class Pool:
    """The known questions. Each list but `unanswerable` has an item for each position in the pool.

    Their order is one that content alone decides, so no fit and no tie depends on the order of a file.

    Args:
        questions: Pairs of a text and its pattern.

    Attributes:
        texts: What each question asks.
        patterns: A value for each constituent.
        schemas: The schema of each question's database, or None.
        skeletons: The skeleton of each question's SQL, or None.
        databases: The name of each question's database, or None.
        names: The tables and columns that each question's SQL uses, such as "table rivers" and "column km".
        unanswerable: Known questions that have no answer. They have no position, and are never a match.
    """

    def __init__(self, questions: Iterable[tuple[str, Pattern]]) -> None:
        ordered = sorted(questions, key=digest)
        self.texts: list[str] = [text for text, _ in ordered]
        self.patterns: list[Pattern] = [tuple(pattern) for _, pattern in ordered]
        self.schemas: list[Schema | None] = [None] * len(ordered)
        self.skeletons: list[str | None] = [None] * len(ordered)
        self.databases: list[str | None] = [None] * len(ordered)
        self.names: list[tuple[str, ...]] = [()] * len(ordered)
        self.unanswerable: list[Asked] = []

    @classmethod
    def of(cls, questions: Iterable[Question], schemas: Mapping[str, Schema]) -> Self:
        """A pool of a corpus's questions, in the order given."""
        pool = cls([])
        for question in questions:
            schema = schemas.get(question.database or "")
            if question.pattern == NO_ANSWER:
                pool.unanswerable.append(Asked(question.text, schema, question.database))
                continue
            pool.texts.append(question.text)
            pool.patterns.append(question.pattern)
            pool.schemas.append(schema)
            pool.skeletons.append(question.skeleton)
            pool.databases.append(question.database)
            pool.names.append(question.names)
        return pool

    @property
    def questions(self) -> list[Asked]:
        """Each text with its schema and database, as `rank` gets them."""
        return list(map(Asked, self.texts, self.schemas, self.databases))

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True)
class Matches:
    """Known questions for each question asked: one from `match`, and a row of k from `rank`, best first.

    Attributes:
        nearest: Positions in the pool, or `NO_MATCH` where the method has nothing, or no more, to offer.
        distance: The distance to each of those. Lower is surer, and `NO_MATCH` has an infinite one.
    """

    nearest: Ints
    distance: Floats

    @classmethod
    def none(cls, questions: int, k: int) -> Self:
        """Arrays of (questions, k) that hold no match yet, for `rank` to fill in."""
        return cls(np.full((questions, k), NO_MATCH), np.full((questions, k), np.inf))


class PatternMethod(Method):
    """Ranks the known questions by how likely each is to have a new question's SQL pattern.

    Define `fit`, and either `rank` or `match`. An answer must not depend on what else is in the batch.
    The distance to the first known question says how unsure the method is. At β or above, it is rejected.

    Attributes:
        rejects: If false, β is infinite, and the nearest question is always accepted.
        keeps_to_database: Whether `rank` itself keeps to the question's database where the pool has examples
            of it. If not, twinbench asks for a longer ranking, and drops those of other databases.
    """

    task = "patterns"
    rejects: ClassVar[bool] = True
    keeps_to_database: ClassVar[bool] = False

    @abstractmethod
    def fit(self, pool: Pool) -> None:
        """Learn from the known questions, and get ready to search them."""

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """The best known questions for each question, best first.

        Args:
            questions: Each has a `text`, and a `schema` and a `database` that may be None.
            k: How many are wanted.

        Returns:
            Arrays of (questions, at most k). twinbench fills a short row with the known questions whose
            patterns are most like that of its first. By default a row is what `match` gives.
        """
        if type(self).match is PatternMethod.match:
            raise UserError(f"{type(self).__name__} must define rank() or match().")
        found = self.match([question.text for question in questions])
        return Matches(np.asarray(found.nearest)[..., None], np.asarray(found.distance)[..., None])

    def match(self, texts: Sequence[str]) -> Matches:
        """The nearest known question for each text. By default, the first that `rank` gives."""
        found = self.rank([Asked(text) for text in texts], 1)
        return Matches(np.asarray(found.nearest)[:, 0], np.asarray(found.distance)[:, 0])

    def extend(self, pool: Pool, start: int) -> None:
        """Search more known questions from now on. By default the method is fitted again.

        Args:
            pool: The known questions at their old positions, then the new ones.
            start: The position of the first new one.
        """
        self.fit(pool)

    def shrink(self, pool: Pool, kept: Ints) -> None:
        """Search fewer known questions from now on. By default the method is fitted again.

        Args:
            pool: The known questions that remain, in their old order.
            kept: The old position of each.
        """
        self.fit(pool)

    def candidates(self, texts: Sequence[str]) -> Sequence[Ints] | None:
        """The positions in the pool that are searched for each text. None means all of them."""
        return None

    def embed(self, texts: Sequence[str]) -> Floats | None:
        """The texts' vectors, as an array of (texts, dimensions), or None if the method has no vectors."""
        return None
