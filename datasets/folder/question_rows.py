"""From the rows of a user's file to questions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from twinbench.core.errors import UserError
from twinbench.core.problems import in_file, on_line, problem, quoted
from twinbench.core.progress import notice
from twinbench.core.wording import first_few
from twinbench.datasets.folder.columns import one_spelling, read_rows
from twinbench.tasks.patterns.types import NO_ANSWER, Pattern, Question

TEXT_NAMES = ("question", "spiderquestion", "input", "query")
_DATABASE_NAMES = ("db_id", "db id", "db-id", "dbid", "database")
_QUERY_START = re.compile(r"[(\s]*(select|with)[\s(*]", re.IGNORECASE)
_NO_ANSWER = "null"  # as EHRSQL writes it
_MOST_ROWS_NAMED = 50
_EMPTY_CURES = {"sql": f"Fill it in, write {_NO_ANSWER} if the question has no answer, or remove the row."}


class Row(NamedTuple):
    """An example as the user wrote it, with its question under `text` and any query under `sql`."""

    path: Path
    line: int
    values: dict[str, str]


def read_question_rows(path: Path, encoding: str | None = None) -> list[Row]:
    """The rows of a CSV, JSON or JSON Lines file, with the field's usual names of columns."""
    records = read_rows(path, ["text"], encoding=encoding, aliases={"text": TEXT_NAMES})
    return [Row(path, record.line, with_sql_named(record.values)) for record in records]


def with_sql_named(values: Mapping[str, str]) -> dict[str, str]:
    """With `query` as `sql`. Spider's files have both, and their `sql` is a parsed tree."""
    named = dict(values)
    query, sql = named.get("query", ""), named.get("sql", "")
    if query and (not sql or (_QUERY_START.match(query) and not _QUERY_START.match(sql))):
        named["sql"] = named.pop("query")
    return named


def parsable_rows(rows: Sequence[Row], dialect: str) -> list[Row]:
    """The rows but for those whose SQL gives no pattern, which a notice names.

    Where most fail, the dialect or the column is the cause, and the first failure is raised.
    """
    if _labels(rows) or not _column(rows, "sql"):
        return list(rows)
    from twinbench.tasks.patterns.sql import check_dialect, structure_of

    with in_file(rows[0].path.with_name("dataset.toml")):
        check_dialect(dialect)
    kept, failures = [], []
    for row in rows:
        try:
            if row.values["sql"].lower() != _NO_ANSWER:
                structure_of(row.values["sql"], dialect)
            kept.append(row)
        except UserError as error:
            failures.append((row, problem(row.path, row.line, str(error))))
    if len(failures) > len(kept):
        raise failures[0][1]
    if failures:
        places = first_few([f"{row.path.name}:{row.line}" for row, _ in failures], _MOST_ROWS_NAMED)
        notice(
            f"Left out {len(failures):,} of {len(rows):,} questions, whose SQL can't be parsed "
            f"({places}). The first: {failures[0][1]}"
        )
    return kept


def to_questions(rows: Sequence[Row], dialect: str) -> tuple[tuple[str, ...], list[Question]]:
    """The names of the constituents, and a question of the train part for each row.

    A question's group is empty unless the rows have that column.
    """
    several_files = rows[0].path != rows[-1].path
    groups = one_spelling(_column(rows, "group")) or [""] * len(rows)
    databases = one_spelling(next(filter(None, map(row.values.get, _DATABASE_NAMES)), "") for row in rows)
    questions = [
        Question(
            f"{row.path.name}:{row.line}" if several_files else str(row.line),
            row.values["text"],
            NO_ANSWER,
            group,
            "train",
            database=database or None,
            columns={name: cell for name, cell in row.values.items() if name not in ("text", "sql")},
        )
        for row, group, database in zip(rows, groups, databases, strict=True)
    ]
    if labelled := _labels(rows):
        return labelled[0], [
            replace(_with_any_sql(question, row.values.get("sql"), dialect), pattern=pattern)
            for question, row, pattern in zip(questions, rows, labelled[1], strict=True)
        ]
    if not _column(rows, "sql"):
        cure = "Fill a column named sql, query or pattern, or several pattern_NAME."
        raise problem(rows[0].path, None, f"No patterns. {cure}")
    from twinbench.tasks.patterns.sql import CONSTITUENTS, check_dialect

    with in_file(rows[0].path.with_name("dataset.toml")):
        check_dialect(dialect)
    for position, row in enumerate(rows):
        with in_file(row.path), on_line(row.line):
            questions[position] = _with_sql(questions[position], row.values["sql"], dialect)
    return CONSTITUENTS, questions


def _column(rows: Sequence[Row], name: str) -> list[str]:
    """An optional column is filled in on every row, or on none: then the list is empty."""
    cells = [row.values.get(name, "") for row in rows]
    if any(cells) and not all(cells):
        row, cure = rows[cells.index("")], _EMPTY_CURES.get(name, "Fill it in, or remove the row.")
        raise problem(row.path, row.line, f"The {name} is empty, but other rows have one. {cure}")
    return cells if all(cells) else []


def _labels(rows: Sequence[Row]) -> tuple[tuple[str, ...], list[Pattern]] | None:
    """The constituents and the patterns, if the user gives any."""
    columns = sorted({name for row in rows for name in row.values if re.fullmatch("pattern_.+", name)})
    if _column(rows, "pattern"):
        if columns:
            raise problem(rows[0].path, None, f"Has both pattern and {quoted(columns[0])}. Keep one kind.")
        columns = ["pattern"]
    if not columns:
        return None
    patterns = list(
        zip(*(one_spelling(row.values.get(name, "") for row in rows) for name in columns), strict=True)
    )
    for row, pattern in zip(rows, patterns, strict=True):
        if not any(pattern):
            raise problem(row.path, row.line, "The pattern is empty. Fill it in, or remove the row.")
    return tuple(column.removeprefix("pattern_") for column in columns), patterns


def _with_sql(question: Question, sql: str, dialect: str) -> Question:
    from twinbench.tasks.patterns.sql import structure_of

    if sql.lower() == _NO_ANSWER:
        return question
    return replace(question, sql=sql, **structure_of(sql, dialect)._asdict())


def _with_any_sql(question: Question, sql: str | None, dialect: str) -> Question:
    """Beside a given pattern, a query needn't be one that can be parsed. It has no skeleton."""
    if not sql:
        return question
    try:
        return replace(_with_sql(question, sql, dialect), skeleton=None)
    except UserError:
        return replace(question, sql=sql, query_key=" ".join(sql.casefold().split()))
