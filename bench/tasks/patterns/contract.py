"""What a pattern method promises."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import Method
from twinbench.core.hashing import digest
from twinbench.tasks.patterns.types import Pattern

NO_MATCH = -1


class Pool:
    """The known questions, in an order that their content alone decides.

    So no fit and no tie can depend on the order in which they came.
    """

    def __init__(self, questions: Iterable[tuple[str, Pattern]]) -> None:
        ordered = sorted(questions, key=digest)
        self.texts: list[str] = [text for text, _ in ordered]
        self.patterns: list[Pattern] = [tuple(pattern) for _, pattern in ordered]

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True)
class Matches:
    nearest: Ints  # a place in the pool, or NO_MATCH where the method has nothing to go on
    distance: Floats  # lower is surer; infinite with NO_MATCH


class PatternMethod(Method):
    task = "patterns"
    # If not, β is infinite: the nearest question is always accepted.
    rejects: ClassVar[bool] = True

    @abstractmethod
    def fit(self, pool: Pool) -> None: ...

    @abstractmethod
    def match(self, texts: Sequence[str]) -> Matches:
        """The nearest known question for each text, whatever else is in the batch."""

    def candidates(self, texts: Sequence[str]) -> Sequence[Ints] | None:
        """The places in the pool that match() searches for each text. None means all of them."""
        return None

    def embed(self, texts: Sequence[str]) -> Floats | None:
        """(texts, dimensions), where the method has question vectors."""
        return None
