"""What a pattern model keeps of its examples in order to hand them back, and the file that holds it."""

import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.tasks.patterns.contract import Pool
from twinbench.tasks.patterns.types import NO_ANSWER, Pattern, Question, Schema, wording

KNOWN_FILE = "known.json"


class Known(NamedTuple):
    """One example. Earlier formats held only its first fields."""

    text: str
    pattern: Pattern
    sql: str | None = None
    skeleton: str | None = None
    database: str | None = None
    columns: Mapping[str, str] = {}
    names: tuple[str, ...] = ()
    added_at: int = 0  # nanoseconds since 1970; 0 for an example of the training data

    @classmethod
    def of(cls, question: Question, added_at: int = 0) -> Self:
        """What is kept of a labelled question."""
        labels = question.pattern, question.sql, question.skeleton, question.database
        return cls(question.text, *labels, question.columns, question.names, added_at)

    @property
    def key(self) -> str:
        """A digest of the question and its answer. A removed example leaves only this behind."""
        return digest(self.text, self.sql or self.pattern, self.database)[:32]

    @property
    def is_of_format_2(self) -> bool:
        """Whether it was stored without names, and with a pattern that may be spelled another way today."""
        return bool(self.skeleton) and not self.names

    def parsed_again(self, dialect: str) -> Self:
        """The example with the pattern, skeleton and names that its SQL gives today."""
        from twinbench.tasks.patterns.sql import structure_of

        if self.skeleton and self.sql:
            with suppress(UserError):
                found = structure_of(self.sql, dialect)
                return self._replace(pattern=found.pattern, skeleton=found.skeleton, names=found.names)
        return self

    def question(self) -> Question:
        """The example as a training question, in a group of its own."""
        return Question(
            "",
            self.text,
            self.pattern,
            group=self.text,
            part="train",
            sql=self.sql,
            skeleton=self.skeleton,
            database=self.database,
            columns=self.columns,
            names=tuple(self.names),
        )


@dataclass(frozen=True)
class KnownQuestions:
    """A model's examples, those that have no answer included, in the order of its pool.

    Every addition and removal has a time. So two copies that were edited apart can be merged: for each
    example, the later edit holds.
    """

    examples: list[Known]
    schemas: Mapping[str, Schema] = field(default_factory=dict)
    sql_dialect: str = "sqlite"
    removed_at: Mapping[str, int] = field(default_factory=dict)  # by `Known.key`

    @cached_property
    def answerable(self) -> list[Known]:
        """The example at each position of the pool."""
        return [each for each in self.examples if each.pattern != NO_ANSWER]

    @cached_property
    def added(self) -> list[Known]:
        """The examples that came from no dataset, the oldest first."""
        return sorted((each for each in self.examples if each.added_at), key=lambda each: each.added_at)

    @cached_property
    def databases(self) -> set[str]:
        """The databases that have an example with an answer."""
        return {each.database for each in self.answerable if each.database}

    @cached_property
    def keys(self) -> list[str]:
        """The key of each of `examples`."""
        return [each.key for each in self.examples]

    def is_marked_unanswerable(self, text: str, database: str | None) -> bool:
        """Whether the newest added example that asks this has no answer. None stands for any database."""
        for example in reversed(self._added_by_wording.get(wording(text), [])):
            if database is None or example.database in (None, database):
                return example.pattern == NO_ANSWER
        return False

    @cached_property
    def _added_by_wording(self) -> dict[str, list[Known]]:
        by_wording: dict[str, list[Known]] = {}
        for example in self.added:
            by_wording.setdefault(wording(example.text), []).append(example)
        return by_wording

    def now(self) -> int:
        """The time for an edit: after every earlier one, whatever another machine's clock said."""
        earlier = [*self.removed_at.values(), *(each.added_at for each in self.added)]
        return max(time.time_ns(), max(earlier, default=0) + 1)

    def news_among(self, offered: list[Known]) -> list[Known]:
        """The offered examples that are unknown, or that undo a correction of themselves."""
        known = set(self.keys)
        newest = {(wording(each.text), each.database): each.key for each in self.added}
        last_offered = {(wording(each.text), each.database): each.key for each in offered}
        restored = {key for asked, key in last_offered.items() if newest.get(asked, key) != key}
        news = {each.key: each for each in offered if each.key not in known or each.key in restored}
        return list(news.values())

    def edited(
        self, added: Iterable[Known], schemas: Mapping[str, Schema], removed_at: Mapping[str, int]
    ) -> Self:
        """A copy with these additions and removals. The remaining examples keep their order, before new ones.

        Args:
            added: The examples to add, each with its time.
            schemas: The schemas of their databases. They replace the known ones of the same names.
            removed_at: The time of each removal, by `Known.key`.
        """
        removed = {
            key: max(at, removed_at.get(key, 0)) for key, at in {**removed_at, **self.removed_at}.items()
        }
        new = {each.key: each for each in added}
        examples = []
        for key, known in zip(self.keys, self.examples, strict=True):
            again = new.pop(key, known)
            added_at = max(known.added_at, again.added_at)
            if added_at >= removed.get(key, 0):
                examples.append(known._replace(added_at=added_at))
        examples += [each for key, each in new.items() if each.added_at >= removed.get(key, 0)]
        return replace(self, examples=examples, schemas={**self.schemas, **schemas}, removed_at=removed)

    def merged(self, other: Self) -> Self:
        """A copy with the additions and removals that `other` has seen."""
        lacking = {each.database for each in other.added} - self.schemas.keys()
        schemas = {name: schema for name, schema in other.schemas.items() if name in lacking}
        return self.edited(other.added, schemas, other.removed_at)

    def pool(self) -> Pool:
        """The examples as a method sees them."""
        examples = (
            each._replace(names=each.parsed_again(self.sql_dialect).names) if each.is_of_format_2 else each
            for each in self.examples
        )
        return Pool.of((each.question() for each in examples), self.schemas)

    def in_own_spelling(self, questions: list[Question]) -> list[Question]:
        """The questions, with the patterns that these examples have for queries of their structure."""
        stored = [(each.sql, each.pattern) for each in self.examples if each.is_of_format_2]
        if not stored:
            return questions
        from twinbench.tasks.patterns.sql.stored import in_stored_spelling

        return in_stored_spelling(questions, stored, self.sql_dialect)

    def write(self, folder: Path) -> None:
        """Save the examples in a model's folder."""
        content = {
            "examples": self.examples,
            "schemas": {name: [schema.tables, schema.links] for name, schema in self.schemas.items()},
            "sql_dialect": self.sql_dialect,
            "removed_at": self.removed_at,
        }
        (folder / KNOWN_FILE).write_text(json.dumps(content), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Load the examples from a model's folder, in this format or an earlier one."""
        content: Any = json.loads((folder / KNOWN_FILE).read_bytes())
        if isinstance(content, list):  # format 1
            content = {"examples": content, "schemas": {}, "sql_dialect": "sqlite", "removed_at": {}}
        schemas = {
            name: Schema(
                tuple((table, tuple(columns)) for table, columns in tables), tuple(map(tuple, links))
            )
            for name, (tables, links) in content["schemas"].items()
        }
        examples = [Known(text, tuple(pattern), *rest) for text, pattern, *rest in content["examples"]]
        if "removed_at" not in content:  # format 2
            examples = _with_additions_marked(examples)
        return cls(examples, schemas, content["sql_dialect"], content.get("removed_at", {}))


def _with_additions_marked(examples: list[Known]) -> list[Known]:
    """Format 2 kept the training examples in the order of their digests, and the added ones after them."""
    digests = (digest((each.text, each.pattern)) for each in examples)
    breaks = (position for position, (before, after) in enumerate(pairwise(digests), 1) if after < before)
    trained = next(breaks, len(examples))
    added = [each._replace(added_at=order) for order, each in enumerate(examples[trained:], 1)]
    return examples[:trained] + added
