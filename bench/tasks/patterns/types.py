"""Questions, their patterns, and a corpus of both."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal, TypeAlias

from twinbench.core.hashing import digest

# One value for each constituent, such as ("number", "COUNT", "2", "0", "0").
Pattern: TypeAlias = tuple[str, ...]
Part: TypeAlias = Literal["train", "dev", "test"]


def pattern_distance(first: Pattern, second: Pattern) -> int:
    """SQLSD: the number of constituents that differ."""
    return sum(a != b for a, b in zip(first, second, strict=True))


def pattern_name(pattern: Pattern) -> str:
    return " | ".join(pattern)


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    pattern: Pattern
    group: str  # the unit of the bootstrap, such as the table that it asks about
    part: Part


@dataclass(frozen=True)
class PatternCorpus:
    task: ClassVar[str] = "patterns"

    constituents: tuple[str, ...]  # the names of a pattern's values
    questions: tuple[Question, ...]
    # What the adapter left out, counted by reason.
    dropped: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def fingerprint(self) -> str:
        """Of questions and patterns only, so that every copy of a corpus gives the same one."""
        return digest(sorted((each.part, each.text, each.pattern) for each in self.questions))[:16]
