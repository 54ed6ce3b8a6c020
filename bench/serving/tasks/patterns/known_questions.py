"""What a pattern model keeps of its examples in order to hand them back, and the file that holds it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from twinbench.tasks.patterns.contract import Pool
from twinbench.tasks.patterns.types import NO_ANSWER, Pattern, Question, Schema

KNOWN_FILE = "known.json"


class Known(NamedTuple):
    """One example. Format 1 held only its first two fields."""

    text: str
    pattern: Pattern
    sql: str | None = None
    skeleton: str | None = None
    database: str | None = None
    columns: Mapping[str, str] = {}


@dataclass(frozen=True)
class KnownQuestions:
    """A model's examples, those that have no answer included, in the order of its pool."""

    examples: list[Known]
    schemas: Mapping[str, Schema] = field(default_factory=dict)
    sql_dialect: str = "sqlite"

    @cached_property
    def answerable(self) -> list[Known]:
        """The example at each position of the pool."""
        return [each for each in self.examples if each.pattern != NO_ANSWER]

    def extended(self, questions: Iterable[Question], schemas: Mapping[str, Schema]) -> Self:
        """With these after its own."""
        more = [Known(q.text, q.pattern, q.sql, q.skeleton, q.database, q.columns) for q in questions]
        return type(self)(self.examples + more, {**self.schemas, **schemas}, self.sql_dialect)

    def pool(self) -> Pool:
        """As a method sees them."""
        questions = (
            Question("", each.text, each.pattern, "", "train", skeleton=each.skeleton, database=each.database)
            for each in self.examples
        )
        return Pool.of(questions, self.schemas)

    def write(self, folder: Path) -> None:
        """As KNOWN_FILE."""
        schemas = {name: [schema.tables, schema.links] for name, schema in self.schemas.items()}
        content = {"examples": self.examples, "schemas": schemas, "sql_dialect": self.sql_dialect}
        (folder / KNOWN_FILE).write_text(json.dumps(content), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Self:
        """What `write` wrote, or the bare list of format 1."""
        content: Any = json.loads((folder / KNOWN_FILE).read_bytes())
        if isinstance(content, list):
            content = {"examples": content, "schemas": {}, "sql_dialect": "sqlite"}
        schemas = {
            name: Schema(
                tuple((table, tuple(columns)) for table, columns in tables), tuple(map(tuple, links))
            )
            for name, (tables, links) in content["schemas"].items()
        }
        examples = [Known(text, tuple(pattern), *rest) for text, pattern, *rest in content["examples"]]
        return cls(examples, schemas, content["sql_dialect"])
