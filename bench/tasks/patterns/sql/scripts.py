"""From a dump or a script to those of its statements that define tables, each parsed by sqlglot."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import Dialect, Token, TokenType, exp
from sqlglot.errors import SqlglotError

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted

# What a database's own client reads, and its server never sees.
_COPIED_ROWS = re.compile(r"^COPY\s[^;]*\sFROM\s+stdin\b[^;]*;.*?^\\\.", re.I | re.M | re.S)
_CLIENT_LINE = re.compile(r"^[ \t]*(?:GO(?:[ \t]+\d+)?|/|DELIMITER[ \t].*|\\\w.*)[ \t\r]*$", re.I | re.M)
# A dump that says what wrote it is read in that dialect, since each quotes its rows in another way.
_DUMP_HEADERS = {
    "mysql": re.compile(r"^-- (?:MySQL|MariaDB|phpMyAdmin SQL) dump|^\) ENGINE=", re.I | re.M),
    "postgres": re.compile(r"^-- PostgreSQL database dump", re.M),
}
_OTHER_OBJECTS = {
    "view",
    "index",
    "function",
    "procedure",
    "proc",
    "trigger",
    "type",
    "publication",
    "policy",
}
_MOST_WORDS_BEFORE_TABLE = 6  # CREATE OR REPLACE GLOBAL TEMPORARY TABLE
_NO_COLUMN = {"constraint", "primary key", "foreign key", "unique", "check", "exclude", "fulltext", "spatial"}
_NESTED_TYPES = {"struct", "array", "map"}


def table_statements(script: str, dialect: str) -> Iterator[exp.Expr]:
    """Each CREATE TABLE, ALTER TABLE and DROP TABLE.

    sqlglot doesn't know every vendor's types and options. Where it can't parse a statement, it gets the
    statement again with names and foreign keys alone.
    """
    dialect = next((name for name, header in _DUMP_HEADERS.items() if header.search(script)), dialect)
    reader = Dialect.get_or_raise(dialect.lower())
    script = _CLIENT_LINE.sub(";", _COPIED_ROWS.sub(";", script))
    try:
        tokens = reader.tokenize(script)
    except SqlglotError as error:
        cure = "Close its quotes, or set sql_dialect in dataset.toml."
        raise UserError(f"Not valid {dialect} DDL. {cure}") from error
    for statement in _split(tokens):
        words = list(map(_keyword, statement))
        if not _is_about_a_table(words):
            continue
        if (parsed := _parse(reader, statement, script)) is not None:
            yield parsed
            continue
        for plain in _without_options(statement, words, script, reader):
            if (parsed := _parse(reader, reader.tokenize(plain), plain)) is None:
                start = script[statement[0].start : statement[-1].end + 1]
                cure = "Correct it, or set sql_dialect in dataset.toml."
                raise UserError(f"Not valid {dialect} DDL, at {quoted(' '.join(start.split()))}. {cure}")
            yield parsed


def _keyword(token: Token) -> str:
    """In lower case, and empty if it was in quotes."""
    is_quoted = token.token_type == TokenType.IDENTIFIER or token.token_type.name.endswith("STRING")
    return "" if is_quoted else token.text.lower()


def _split(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Prompts and T-SQL leave semicolons out, so CREATE and ALTER TABLE start a statement too."""
    statement: list[Token] = []
    for position, token in enumerate(tokens):
        word = _keyword(token)
        following = _keyword(tokens[position + 1]) if position + 1 < len(tokens) else ""
        if statement and (word in (";", "create") or (word in ("alter", "drop") and following == "table")):
            yield statement
            statement = []
        if word != ";":
            statement.append(token)
    if statement:
        yield statement


def _is_about_a_table(words: Sequence[str]) -> bool:
    opening = words[:_MOST_WORDS_BEFORE_TABLE]
    if words[0] not in ("create", "alter", "drop") or "table" not in opening:
        return False
    after = opening.index("table") + 1
    return _OTHER_OBJECTS.isdisjoint(opening[:after]) and words[after : after + 1] != ["function"]


def _parse(reader: Dialect, tokens: list[Token], text: str) -> exp.Expr | None:
    try:
        parsed = reader.parser().parse(tokens, text)[0]
    except (SqlglotError, RecursionError):
        return None
    return parsed if isinstance(parsed, exp.Create | exp.Alter | exp.Drop) else None


def _without_options(
    statement: Sequence[Token], words: Sequence[str], script: str, dialect: Dialect
) -> Iterator[str]:
    """Statements that define the same columns and foreign keys, in the plainest SQL."""

    def name_at(start: int) -> tuple[str, int]:
        while words[start : start + 1] in (["if"], ["not"], ["exists"], ["only"]):
            start += 1
        end = start
        while words[end + 1 : end + 2] == ["."]:
            end += 2
        return " ".join(script[token.start : token.end + 1] for token in statement[start : end + 1]), end + 1

    table, after = name_at(words.index("table") + 1)
    if words[0] == "create" and (columns := _column_starts(words, after)):
        names = [exp.to_identifier(statement[start].text, quoted=True) for start in columns]
        yield f"CREATE TABLE {table} ({', '.join(f'{name.sql(dialect)} INT' for name in names)})"
    for position, word in enumerate(words):
        if word == "references":
            yield f"ALTER TABLE {table} ADD FOREIGN KEY (a) REFERENCES {name_at(position + 1)[0]} (a)"


def _column_starts(words: Sequence[str], after_name: int) -> list[int]:
    """The position of each column's name, in the first brackets that aren't those of CLUSTER BY."""
    brackets: list[str] = []
    starts, is_column_list = [], False
    for position in range(after_name, len(words) - 1):
        word, before = words[position], words[position - 1]
        if not brackets and word in ("as", "of"):
            break
        if not brackets and word == "(":
            is_column_list = not before.endswith("by") and before != "linear"
        if word in ("(", "[") or (word == "<" and before in _NESTED_TYPES):
            brackets.append(word)
        elif brackets and (word in (")", "]") or (word == ">" and brackets[-1] == "<")):
            brackets.pop()
            if is_column_list and not brackets:
                break
        if (
            is_column_list
            and len(brackets) == 1
            and word in ("(", ",")
            and _is_column(words[position + 1 : position + 5])
        ):
            starts.append(position + 1)
    return starts


def _is_column(words: Sequence[str]) -> bool:
    # MySQL's KEY name (column) is an index, but key VARCHAR(9) is a column.
    is_index = words[0] in ("key", "index") and "(" in words[1:4] and not "".join(words[3:4]).isdigit()
    is_clause = (
        words[0] == "like"
        or "=" in words[1:2]
        or list(words[:2]) in (["period", "for"], ["supplemental", "log"])
    )
    return words[0] not in (*_NO_COLUMN, ")") and not is_index and not is_clause
