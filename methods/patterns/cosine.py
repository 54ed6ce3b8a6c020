"""What the methods share that rank by the cosine of question vectors."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.methods.patterns.nearest import GroupedIndex
from twinbench.methods.patterns.neighbours import NeighbourMethod
from twinbench.tasks.patterns.contract import Matches, Pool
from twinbench.tasks.patterns.types import Asked

# A zero vector has no cosine. So a known question with one is put in a group that is never searched, and a
# new question with one searches a group that is empty.
_NEVER_FOUND, _SEARCHED, _FINDS_NOTHING = range(3)


class CosineNeighbour(NeighbourMethod):
    """Searches the whole pool. The distance is 1 minus the cosine."""

    @abstractmethod
    def directions(self, questions: Sequence[Asked]) -> Floats:
        """A vector of unit length for each question, or zeros where it has nothing to go on."""

    def fit(self, pool: Pool) -> None:
        """Embed the known questions."""
        super().fit(pool)
        known = self.directions(pool.questions)
        self.index = GroupedIndex(known, _groups(known, _NEVER_FOUND))

    def extend(self, pool: Pool, start: int) -> None:
        """Embed only the new questions."""
        super().fit(pool)
        new = self.directions(pool.questions[start:])
        self.index = self.index.extended(new, _groups(new, _NEVER_FOUND))

    def shrink(self, pool: Pool, kept: Ints) -> None:
        """Drop the vectors of the removed questions."""
        super().fit(pool)
        self.index = self.index.shrunk(kept)

    def neighbours(self, questions: Sequence[Asked], k: int) -> Matches:
        """The k highest cosines."""
        asked = self.directions(questions)
        found = self.index.search(asked, _groups(asked, _FINDS_NOTHING), k)
        return Matches(found.nearest, found.distance**2 / 2)

    def embed(self, texts: Sequence[str]) -> Floats:
        """The vectors of questions without a schema."""
        return self.directions([Asked(text) for text in texts])


def _groups(vectors: Floats, if_zero: int) -> Ints:
    return np.where(vectors.any(axis=1), _SEARCHED, if_zero)
