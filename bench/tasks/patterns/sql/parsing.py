"""From a user's SQL to sqlglot's tokens and tree."""

import logging
import re
from typing import NamedTuple

from sqlglot import Dialect, Token, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted

MAX_SQL_CHARACTERS = 100_000

# A blank of a template, as dbt, Metabase and format strings write it.
_TEMPLATE_BLANK = re.compile(r"\$?\{\{.*?\}\}|\$?\{\w+\}", re.DOTALL)
_BEFORE_A_NAME = (TokenType.FROM, TokenType.JOIN, TokenType.DOT)
# sqlglot's own mark, after a call, for a function that it must not rewrite.
_AS_WRITTEN = "sqlglot.anonymous"
_DATE_FUNCTION = re.compile(r"(?:date|time|datetime|timestamp)_?(?:add|sub|diff|part|name|trunc)|last_day")
_DATE_UNIT = re.compile(
    r"(?:iso)?(?:year|quarter|month|week|day|hour|minute|(?:milli|micro|nano)?second)s?"
    r"|weekday|dayof(?:week|year)|yy|yyyy|qq|mm|wk|ww|dd|dw|dy|hh|mi|ss|ms"
)

# It warns on standard error about what then becomes our own message.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


class Parsed(NamedTuple):
    """One query, with its tokens and its tree."""

    sql: str
    tokens: list[Token]
    tree: exp.Expr
    names: dict[int, exp.Identifier]  # by the character at which each starts
    dialect: str


def check_dialect(dialect: str) -> None:
    """Raise `UserError` unless sqlglot knows the dialect."""
    try:
        Dialect.get_or_raise(dialect.lower())
    except ValueError as error:
        cure = "Name one that sqlglot knows, such as postgres, mysql or tsql."
        raise UserError(f"Unknown sql_dialect {quoted(dialect)}. {cure}") from error


def parse_query(sql: str, dialect: str) -> Parsed:
    """Parse one SELECT query. Anything else raises `UserError`."""
    if len(sql) > MAX_SQL_CHARACTERS:
        raise UserError(f"Over the limit of {MAX_SQL_CHARACTERS:,} characters of SQL. Shorten the query.")
    reader = Dialect.get_or_raise(dialect.lower())
    try:
        tokens = _with_blanks_filled(reader.tokenize(sql), sql)
        # How sqlglot rewrites a function changes between its releases, and patterns must not.
        for token in tokens:
            if token.token_type == TokenType.R_PAREN:
                token.comments.append(_AS_WRITTEN)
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
    _mark_date_units(tree)
    names = {name.meta["start"]: name for name in tree.find_all(exp.Identifier) if "start" in name.meta}
    return Parsed(sql, tokens, tree, names, dialect.lower())


def _with_blanks_filled(tokens: list[Token], sql: str) -> list[Token]:
    """Make each blank of a template one token: a name where a table stands, and else a value."""
    filled: list[Token] = []
    for token in tokens:
        if filled and token.start <= filled[-1].end and sql[filled[-1].end] == "}":
            continue
        if blank := _TEMPLATE_BLANK.match(sql, token.start):
            is_name = bool(filled) and filled[-1].token_type in _BEFORE_A_NAME
            kind = TokenType.IDENTIFIER if is_name else TokenType.STRING
            filled.append(Token(kind, blank[0], token.line, token.col, token.start, blank.end() - 1))
        else:
            filled.append(token)
    return filled


def _mark_date_units(tree: exp.Expr) -> None:
    """The `day` of DATEADD(day, 1, x) or of DATE_TRUNC(x, day) is no column."""
    for call in list(tree.find_all(exp.Anonymous)):
        if _DATE_FUNCTION.fullmatch(call.name.lower()) and len(call.expressions) > 1:
            first, last = call.expressions[0], call.expressions[-1]
            for argument in (first, last):
                if isinstance(argument, exp.Literal) and _DATE_UNIT.fullmatch(argument.name.lower()):
                    break
                is_bare = isinstance(argument, exp.Column) and not argument.table
                if is_bare and _DATE_UNIT.fullmatch(argument.name.lower()):
                    argument.replace(exp.var(argument.name))
                    break
