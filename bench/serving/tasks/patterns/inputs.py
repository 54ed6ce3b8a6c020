"""What users hand to a pattern model: questions, a schema, and more examples."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinbench.core.errors import UserError, unknown
from twinbench.core.problems import in_file, problem, quoted
from twinbench.core.table import clean
from twinbench.serving.tasks.patterns.known_questions import Known, KnownQuestions
from twinbench.tasks.patterns.types import Asked, Question, Schema, wording

_MOST_TOKENS_LINKED = 128
# Stands for a file's name in messages about what was given in Python.
_GIVEN = Path("examples")


def question_texts(questions: object) -> list[str]:
    """The questions as a list, from one text or from a list, array or Series of texts."""
    if isinstance(questions, str):
        return [questions]
    is_table = isinstance(questions, Mapping | bytes) or hasattr(questions, "columns")
    texts = list(questions) if isinstance(questions, Iterable) and not is_table else [questions]
    for text in texts:
        if not isinstance(text, str):
            raise UserError(
                f"A question must be text, not {type(text).__name__}. Give a str, or a list of them."
            )
    return list(map(str, texts))


def given_schemas(schema: object, dialect: str, encoding: str | None) -> dict[str, Schema]:
    """The schemas by database, from a `Schema`, DDL itself, the path of a file, or a database."""
    if isinstance(schema, Schema):
        return {"schema": schema}
    from twinbench.datasets.folder.question_schemas import database_schemas, parse_schemas, read_schemas
    from twinbench.datasets.sources.references import is_database

    if isinstance(schema, str) and _is_ddl(schema):
        return parse_schemas(schema, "schema", dialect)
    if not isinstance(schema, str | os.PathLike):
        raise UserError(
            f"A schema must be a file's path, a URL, DDL or a Schema, not {type(schema).__name__}."
        )
    if is_database(location := os.fspath(schema)):
        return database_schemas(location)
    return read_schemas(Path(schema).expanduser(), dialect, encoding)


def _is_ddl(text: str) -> bool:
    """Whether a text is DDL itself, and not the path of a file such as `create tables (1).sql`."""
    looks_like_ddl = "create " in " ".join(text.lower().split()) and "(" in text
    # Unlike pathlib's, this test doesn't fail on a text that is too long for a path.
    return looks_like_ddl and not os.path.isfile(os.path.expanduser(text))  # noqa: PTH111, PTH113


def _likeliest_database(text: str, schemas: Mapping[str, Schema]) -> str:
    """The database whose tables and columns the question names most. The smallest wins a tie."""
    from twinbench.methods.patterns.linking import Link, link

    weights = {Link.TABLE: 3, Link.COLUMN: 2, Link.PART: 1}

    def fit(name: str) -> tuple[int, int]:
        links = link(Asked(text, schemas[name]), _MOST_TOKENS_LINKED).links
        return sum(weights.get(each, 0) for each in links), -len(schemas[name].tables)

    return max(schemas, key=fit)


def given_examples(
    examples: Any, constituents: Sequence[str], dialect: str, encoding: str | None
) -> tuple[list[Question], dict[str, Schema]]:
    """Read questions and their schemas from a file, a DataFrame, a dict or dicts, as from a folder's."""
    from twinbench.datasets.folder.question_rows import (
        TEXT_NAMES,
        Row,
        read_question_rows,
        to_questions,
        with_sql_named,
    )
    from twinbench.datasets.folder.question_schemas import column_schemas
    from twinbench.datasets.readers.cells import value_text

    if isinstance(examples, str | os.PathLike):
        rows = read_question_rows(Path(examples).expanduser(), encoding)
    else:
        listed = examples.to_dict("records") if hasattr(examples, "columns") else examples
        listed = (
            list(listed) if isinstance(listed, Iterable) and not isinstance(listed, Mapping) else [listed]
        )
        rows = []
        for number, example in enumerate(listed, 1):
            if not isinstance(example, Mapping):
                raise problem(
                    _GIVEN, number, "Give a file, a DataFrame, or dicts with a question and its SQL."
                )
            values = {str(name).lower(): clean(value_text(value)) for name, value in example.items()}
            text_name = next((name for name in ("text", *TEXT_NAMES) if values.get(name)), None)
            if text_name is None:
                raise problem(_GIVEN, number, "No question. Give it under `question` or `text`.")
            rows.append(Row(_GIVEN, number, with_sql_named({"text": values.pop(text_name)} | values)))
    if not rows:
        return [], {}
    found, questions = to_questions(rows, dialect)
    if sorted(found) != sorted(constituents):
        with in_file(rows[0].path):
            raise UserError(
                f"Its patterns have the parts {quoted(', '.join(found))}, and the model's have "
                f"{quoted(', '.join(constituents))}. Label examples as those that it was trained on."
            )
    order = list(map(found.index, constituents))
    ordered = [
        replace(each, pattern=each.pattern and tuple(each.pattern[at] for at in order)) for each in questions
    ]
    return column_schemas(rows, ordered, dialect)


def schemas_by_own_name(
    given: Mapping[str, Schema], questions: Iterable[Question], known: Mapping[str, Schema]
) -> dict[str, Schema]:
    """The given schemas by database. A single one belongs to all the questions, whatever its own name."""
    if len(given) != 1:
        return dict(given)
    [(name, only)] = given.items()
    name = _own_name(name, only, known)
    return {question.database or name: only for question in questions}


def with_database(
    questions: Sequence[Question], schemas: Mapping[str, Schema], known: Iterable[Known]
) -> list[Question]:
    """A question that names no database is about the only one, or that of the example that it corrects."""
    if len(schemas) == 1:
        [only] = schemas
        return [replace(question, database=question.database or only) for question in questions]
    if all(question.database for question in questions):
        return list(questions)
    databases = defaultdict(set)
    for example in known:
        databases[wording(example.text)].add(example.database)
    sole = {text: next(iter(some)) for text, some in databases.items() if len(some) == 1}
    return [replace(each, database=each.database or sole.get(wording(each.text))) for each in questions]


def asked_questions(
    texts: Sequence[str], known: KnownQuestions, given: Mapping[str, Schema] | None, database: str | None
) -> list[Asked]:
    """Each text with its schema, and with the name by which the model knows its database.

    Args:
        texts: The questions.
        known: The model's examples and schemas.
        given: The schemas that came with the questions, if any.
        database: The name that came with them, if any.
    """
    schemas = known.schemas if given is None else given
    if database in schemas or (database in known.databases and given is None):
        return [Asked(text, schemas.get(database or ""), database) for text in texts]
    if len(schemas) == 1 and (given is not None or database is None):
        [(name, only)] = schemas.items()
        name = database or _own_name(name, only, known.schemas)
        return [Asked(text, only, name) for text in texts]
    if database is not None and schemas:
        raise UserError(f"{unknown('database', database, schemas)} For another, give its schema.")
    if not given:
        return [Asked(text, None, database) for text in texts]
    names = [_likeliest_database(text, given) for text in texts]
    return [Asked(text, given[name], name) for text, name in zip(texts, names, strict=True)]


def chosen_examples(
    texts: Sequence[str], examples: Iterable[Known], database: str | None, sql: str | None
) -> list[Known]:
    """The examples that ask these questions. A question that has none raises `UserError`."""
    wanted = set(map(wording, texts))
    chosen = [
        each
        for each in examples
        if wording(each.text) in wanted
        and database in (None, each.database)
        and (sql is None or sql.split() == (each.sql or "").split())
    ]
    found = {wording(each.text) for each in chosen}
    for text in texts:
        if wording(text) not in found:
            conditions = " in that database" * (database is not None) + " with that SQL" * (sql is not None)
            raise UserError(f"No example asks {quoted(text)}{conditions}. Give it as `match` shows it.")
    return chosen


def _own_name(name: str, schema: Schema, known: Mapping[str, Schema]) -> str:
    """The name of the model's database that has most of these tables and columns, and else the given one."""
    if known.get(name) == schema:
        return name
    names = _names_in(schema)

    def overlap(own: str) -> float:
        theirs = _names_in(known[own])
        return len(names & theirs) / max(len(names | theirs), 1)

    nearest = max(known, key=overlap, default=None)
    return nearest if nearest is not None and overlap(nearest) > 0.5 else name


def _names_in(schema: Schema) -> set[tuple[str, str]]:
    return {(table.lower(), column.lower()) for table, columns in schema.tables for column in columns}
