"""Questions, their patterns and schemas, and a corpus of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal, TypeAlias

from twinbench.core.hashing import digest
from twinbench.core.typed_text import folded

# One value for each constituent, such as ("number", "COUNT", "2", "0", "0").
Pattern: TypeAlias = tuple[str, ...]
Part: TypeAlias = Literal["train", "dev", "test"]

PARTS: tuple[Part, ...] = ("train", "dev", "test")
PART_NAMES: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), PARTS[0]),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), PARTS[1]),
    **dict.fromkeys(("test", "testing"), PARTS[2]),
}
# The pattern of a question that its database can't answer.
NO_ANSWER: Pattern = ()
# Why a corpus leaves a question out.
UNPARSED = "SQL that can't be parsed"


def pattern_distance(first: Pattern, second: Pattern) -> int:
    """The number of constituents that differ, which the SPS paper calls SQLSD."""
    return sum(a != b for a, b in zip(first, second, strict=True))


def pattern_name(pattern: Pattern) -> str:
    """The pattern on one line."""
    return " | ".join(pattern) if pattern else "no answer"


def wording(text: str) -> str:
    """A key that is equal for questions that differ only in case, spacing, quotes or final punctuation."""
    plain = folded(text)
    return plain.rstrip(" .?!。؟") or text


@dataclass(frozen=True)
class Schema:
    """The names in a database.

    Attributes:
        tables: Each table's name, with the names of its columns.
        links: The pairs of tables that a foreign key joins, as positions in `tables`.
    """

    tables: tuple[tuple[str, tuple[str, ...]], ...]
    links: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Asked:
    """All that a method sees of a question.

    Attributes:
        text: What is asked.
        schema: The schema of its database, if there is one.
        database: The name of that database, as in `Pool.databases`. The pool may have no example of it.
    """

    text: str
    schema: Schema | None = None
    database: str | None = None


@dataclass(frozen=True)
class Question:
    """A question with its label.

    Attributes:
        id: Its name in the source. No method sees it.
        text: What is asked.
        pattern: A value for each of the corpus's constituents, or `NO_ANSWER`.
        group: The unit of the bootstrap, such as the table that it asks about.
        part: Where it stands in the corpus's own split.
        sql: The query that answers it, if the corpus has one.
        skeleton: The query's skeleton, as tokens with a space between them.
        query_key: Equal for queries that differ only in case, spacing, quotes and aliases.
        database: The name of its database, which is also the key of its schema in the corpus.
        columns: The other columns of a user's file, which `match` hands back.
        names: The tables and columns that the query uses, such as "table rivers" and "column km".
    """

    id: str
    text: str
    pattern: Pattern
    group: str
    part: Part
    sql: str | None = None
    skeleton: str | None = None
    query_key: str | None = None
    database: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class PatternCorpus:
    """Questions with their patterns, in train, dev and test parts.

    Attributes:
        constituents: The names of a pattern's values.
        questions: The questions of all three parts.
        dropped: What the adapter left out, counted by reason.
        schemas: The schemas by `Question.database`. A question whose database isn't here has none.
        split: What boards call the split. `authors` is for parts that the corpus's authors cut.
        cross_validated: Whether boards test every group in turn, and not the test part alone.
        sql_dialect: The dialect of the queries, by sqlglot's name for it.
        main_metric: What ranks its boards, under any split but those within databases.
    """

    task: ClassVar[str] = "patterns"

    constituents: tuple[str, ...]
    questions: tuple[Question, ...]
    dropped: Mapping[str, int] = field(default_factory=dict)
    schemas: Mapping[str, Schema] = field(default_factory=dict)
    split: str = "authors"
    cross_validated: bool = False
    sql_dialect: str = "sqlite"
    main_metric: Literal["accuracy_all", "example_score"] = "accuracy_all"

    def asked(self, question: Question) -> Asked:
        """The question as a method sees it."""
        return Asked(question.text, self.schemas.get(question.database or ""), question.database)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of what methods see and are judged by, so that every copy of a corpus has the same one."""
        schemas = {name: digest(schema.tables, schema.links) for name, schema in self.schemas.items()}
        rows = []
        for question in self.questions:
            row = [question.part, question.text, question.pattern]
            row += filter(None, (question.skeleton, schemas.get(question.database or "")))
            if self.main_metric == "example_score":
                # A user may correct a query's table or column, which changes the score and not the skeleton.
                row.append(digest(question.database, question.names))
            rows.append(tuple(row))
        return digest(sorted(rows))[:16]
