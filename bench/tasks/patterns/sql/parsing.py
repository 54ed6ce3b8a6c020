"""From a user's SQL to sqlglot's tokens and tree."""

import logging
from typing import NamedTuple

from sqlglot import Dialect, Token, exp
from sqlglot.errors import ParseError, SqlglotError

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted

MAX_SQL_CHARACTERS = 100_000

# It warns on standard error about what then becomes our own message.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


class Parsed(NamedTuple):
    """One query."""

    sql: str
    tokens: list[Token]
    tree: exp.Expr
    names: dict[int, exp.Identifier]  # by the character at which each starts


def check_dialect(dialect: str) -> None:
    """Raise `UserError` unless sqlglot knows it."""
    try:
        Dialect.get_or_raise(dialect.lower())
    except ValueError as error:
        cure = "Name one that sqlglot knows, such as postgres, mysql or tsql."
        raise UserError(f"Unknown sql_dialect {quoted(dialect)}. {cure}") from error


def parse_query(sql: str, dialect: str) -> Parsed:
    """Raise `UserError` unless it is one SELECT query."""
    if len(sql) > MAX_SQL_CHARACTERS:
        raise UserError(f"Over the limit of {MAX_SQL_CHARACTERS:,} characters of SQL. Shorten the query.")
    reader = Dialect.get_or_raise(dialect.lower())
    try:
        tokens = reader.tokenize(sql)
        parsed = reader.parser().parse(tokens, sql)
    except SqlglotError as error:
        near = error.errors[0]["highlight"] if isinstance(error, ParseError) and error.errors else None
        cure = "Correct it, or set sql_dialect in dataset.toml."
        raise UserError(f"Not valid {dialect} SQL, at {quoted(near or sql)}. {cure}") from error
    statements = [each for each in parsed if each is not None and not isinstance(each, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(tree := statements[0], exp.Query):
        raise UserError(f"{quoted(sql)} isn't one SELECT query. Correct it, or give a pattern.")
    if isinstance(tree, exp.Select) and not tree.expressions:
        raise UserError(f"{quoted(sql)} selects nothing. Correct it.")
    names = {name.meta["start"]: name for name in tree.find_all(exp.Identifier) if "start" in name.meta}
    return Parsed(sql, tokens, tree, names)
