"""What users hand to a pattern model: questions, a schema, and more examples."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file, problem, quoted
from twinbench.core.table import clean
from twinbench.tasks.patterns.types import Question, Schema

_MOST_TOKENS_LINKED = 128
# Stands for a file's name in messages about what was given in Python.
_GIVEN = Path("examples")


def question_texts(questions: object) -> list[str]:
    """From one text, or from a list, array or Series of texts."""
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
    """By database, from a `Schema`, the path of a file, or DDL itself."""
    if isinstance(schema, Schema):
        return {"schema": schema}
    from twinbench.datasets.folder.question_schemas import parse_schemas, read_schemas

    if isinstance(schema, str) and "create " in " ".join(schema.lower().split()) and "(" in schema:
        return parse_schemas(schema, "schema", dialect)
    if not isinstance(schema, str | os.PathLike):
        raise UserError(f"A schema must be a file's path, DDL or a Schema, not {type(schema).__name__}.")
    return read_schemas(Path(schema), dialect, encoding)


def likeliest_database(text: str, schemas: Mapping[str, Schema]) -> str:
    """The one whose tables and columns the question names most, and of those the smallest."""
    from twinbench.methods.patterns.linking import Link, link
    from twinbench.tasks.patterns.types import Asked

    weights = {Link.TABLE: 3, Link.COLUMN: 2, Link.PART: 1}

    def fit(name: str) -> tuple[int, int]:
        links = link(Asked(text, schemas[name]), _MOST_TOKENS_LINKED).links
        return sum(weights.get(each, 0) for each in links), -len(schemas[name].tables)

    return max(schemas, key=fit)


def given_examples(
    examples: Any, constituents: Sequence[str], dialect: str, encoding: str | None
) -> tuple[list[Question], dict[str, Schema]]:
    """From a file, a DataFrame, a dict or dicts, with the columns of a folder's questions."""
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
        rows = read_question_rows(Path(examples), encoding)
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


def with_database(questions: Iterable[Question], schemas: Mapping[str, Schema]) -> list[Question]:
    """Where there is one schema, a question that names no database is about that one."""
    only = next(iter(schemas)) if len(schemas) == 1 else None
    return [replace(question, database=question.database or only) for question in questions]
