"""From a dump or a script to those of its statements that define tables, each parsed by sqlglot."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import Dialect, Token, TokenType, exp
from sqlglot.errors import SqlglotError

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.tasks.patterns.sql.dumps import dump_dialect, plain_statements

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
_OTHER_PARTS = {"key", "index", "primary", "foreign", "default", "partition", "period", "supplemental"}
_ALTER_VERBS = {"add", "drop", "change", "rename", "alter", "modify", "set", "owner", "enable", "disable"}
_NESTED_TYPES = {"struct", "array", "map"}


def table_statements(script: str, dialect: str) -> Iterator[exp.Expr]:
    """Each CREATE TABLE, ALTER TABLE and DROP TABLE.

    sqlglot doesn't know every vendor's types and options. Where it can't parse a statement, it gets the
    statement again with names and foreign keys alone.
    """
    dialect = dump_dialect(script) or dialect
    reader = Dialect.get_or_raise(dialect.lower())
    script = plain_statements(script)
    try:
        tokens = reader.tokenize(script)
    except SqlglotError as error:
        cure = "Close its quotes, or set sql_dialect in dataset.toml."
        raise UserError(f"Not valid {dialect} DDL. {cure}") from error
    for statement in _split(tokens):
        words = list(map(_keyword, statement))
        if not _is_about_a_table(words):
            continue
        renames = words[0] == "alter" and "change" in words  # sqlglot's releases differ on MySQL's CHANGE
        if not renames and (parsed := _parse(reader, statement, script)) is not None:
            yield parsed
            continue
        for plain in _without_options(statement, words, script, reader):
            if (parsed := _parse(reader, reader.tokenize(plain), plain)) is None:
                start = script[statement[0].start : statement[-1].end + 1]
                cure = "Correct it, or set sql_dialect in dataset.toml."
                raise UserError(f"Not valid {dialect} DDL, at {quoted(' '.join(start.split()))}. {cure}")
            yield parsed


def _keyword(token: Token) -> str:
    """The token's text in lower case, or an empty text if it was in quotes."""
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
    is_no_table = words[after : after + 1] in (["function"], ["#"])  # T-SQL's #name lasts for one connection
    return _OTHER_OBJECTS.isdisjoint(opening[:after]) and not is_no_table


def _parse(reader: Dialect, tokens: list[Token], text: str) -> exp.Expr | None:
    try:
        parsed = reader.parser().parse(tokens, text)[0]
    except (SqlglotError, RecursionError):
        return None
    if not isinstance(parsed, exp.Create | exp.Alter | exp.Drop) or parsed.find(exp.Command):
        return None  # a Command is text that sqlglot passed over
    return parsed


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

    def column_at(start: int) -> str:
        token = statement[start]
        is_cut = token.token_type == TokenType.NUMBER  # as 2020_sales is, after its digits
        name = re.split(r"\W", script[token.start : token.start + 128])[0] if is_cut else token.text
        return exp.to_identifier(name, quoted=True).sql(dialect)

    table, after = name_at(words.index("table") + 1)
    if words[0] == "create" and (columns := _column_starts(words, after)):
        yield f"CREATE TABLE {table} ({', '.join(f'{column_at(start)} INT' for start in columns)})"
    if words[0] == "alter":
        for action, names in _column_changes(words, after):
            yield f"ALTER TABLE {table} {action.format(*map(column_at, names))}"
    for position, word in enumerate(words):
        if word == "references":
            yield f"ALTER TABLE {table} ADD FOREIGN KEY (a) REFERENCES {name_at(position + 1)[0]} (a)"


def _column_changes(words: Sequence[str], after_name: int) -> Iterator[tuple[str, list[int]]]:
    """Each action of ALTER TABLE that changes a name, as plain SQL, with the positions of the names in it."""
    verb, depth = "", 0
    for start in range(after_name, len(words) - 1):
        depth += (words[start - 1] == "(") - (words[start - 1] == ")")
        if depth or (start > after_name and words[start - 1] != ","):
            continue
        at = start
        if words[start] in _ALTER_VERBS:
            verb, at = words[start], start + 1
        elif "=" in words[start + 1 : start + 3]:  # an option; otherwise the last verb goes on, as in T-SQL
            continue
        while words[at : at + 1] in (["column"], ["if"], ["not"], ["exists"]):
            at += 1
        if at == len(words):
            return
        is_column = words[at - 1] == "column" or words[at] not in _NO_COLUMN | _OTHER_PARTS
        if verb == "add" and words[at] == "(":
            yield from (("ADD COLUMN {} INT", [each]) for each in _column_starts(words, at))
        elif not is_column:
            verb = ""
        elif verb in ("add", "drop"):
            yield "ADD COLUMN {} INT" if verb == "add" else "DROP COLUMN {}", [at]
        elif verb == "change" and at + 1 < len(words):
            yield "RENAME COLUMN {} TO {}", [at, at + 1]
        elif verb == "rename" and at + 2 < len(words) and words[at + 1] == "to":
            yield "RENAME COLUMN {} TO {}", [at, at + 2]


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
