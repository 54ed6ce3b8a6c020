"""Patterns as a stored model spells them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from twinbench.core.errors import UserError
from twinbench.tasks.patterns.sql.structure import structure_of
from twinbench.tasks.patterns.types import Pattern, Question


def in_stored_spelling(
    added: Sequence[Question], stored: Iterable[tuple[str | None, Pattern]], dialect: str
) -> list[Question]:
    """The added questions, each with the pattern that the model has for queries of its structure.

    `stored` has the SQL and the pattern of each of the model's examples. A model of format 2 spells
    functions in another way than today's patterns do, and its method knows them only by that spelling.
    """
    by_sql = {sql: pattern for sql, pattern in stored if sql}
    spellings = {pattern: pattern for pattern in by_sql.values()}
    if any(question.skeleton and question.pattern not in spellings for question in added):
        one_query_each = {pattern: sql for sql, pattern in by_sql.items()}
        for pattern, sql in one_query_each.items():
            with suppress(UserError):
                spellings.setdefault(structure_of(sql, dialect).pattern, pattern)
    respelled = []
    for question in added:
        if question.skeleton:  # without one, the pattern is the user's own label
            pattern = by_sql.get(question.sql or "") or spellings.get(question.pattern, question.pattern)
            question = replace(question, pattern=pattern)
        respelled.append(question)
    return respelled
