"""Schemas, from Spider's tables.json or from DDL."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from twinbench.core.errors import UserError
from twinbench.tasks.patterns.types import Schema

_CONSTRAINTS = {"constraint", "primary key", "foreign key", "unique", "check", "exclude", "fulltext", "like"}


class _Listed(BaseModel):
    db_id: str
    table_names: list[str] = []
    table_names_original: list[str] = []
    column_names: list[tuple[int, str]] = []
    column_names_original: list[tuple[int, str]] = []
    foreign_keys: list[tuple[int, int]] = []


def listed_schemas(content: Any) -> dict[str, Schema]:
    """By `db_id`, from the value in a file like Spider's tables.json."""
    cure = "Give a list like Spider's tables.json, with db_id, table_names and column_names."
    try:
        listed = TypeAdapter(list[_Listed]).validate_python(
            content if isinstance(content, list) else [content]
        )
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise UserError(f"Not a list of schemas, at {where}. {cure}") from error
    schemas = {}
    for each in listed:
        # The names as SQL has them, so that DDL gives the same schema.
        tables = each.table_names_original or each.table_names
        columns = each.column_names_original or each.column_names
        if not tables:
            raise UserError(f"The schema {each.db_id!r} has no tables. {cure}")
        owners = {
            number: tables[table] for number, (table, _) in enumerate(columns) if 0 <= table < len(tables)
        }
        names: dict[str, list[str]] = {table: [] for table in tables}
        for number, table in owners.items():
            names[table].append(columns[number][1])
        schemas[each.db_id] = _schema(
            names, ((owners.get(a, ""), owners.get(b, "")) for a, b in each.foreign_keys)
        )
    return schemas


def ddl_schema(ddl: str, dialect: str = "sqlite") -> Schema:
    """From the CREATE TABLE statements of a script, and the foreign keys that ALTER TABLE adds.

    It reads tokens, not a tree, so that a dump's types, options and other statements can't stop it.
    """
    tables: dict[str, list[str]] = {}
    links = []
    for statement in _statements(ddl, dialect):
        words = [word for word, _ in statement]
        if words[0] not in ("create", "alter") or "table" not in words[:4]:
            continue
        table, after = _name(statement, words.index("table") + 1)
        if words[0] == "create" and words[after : after + 1] == ["("]:
            tables[table] = list(_columns(statement[after:]))
        links += [
            (table, _name(statement, at + 1)[0]) for at, word in enumerate(words) if word == "references"
        ]
    if not tables:
        raise UserError(
            "No CREATE TABLE statement with columns. Give DDL, or a file like Spider's tables.json."
        )
    return _schema(tables, links)


def _schema(tables: Mapping[str, Sequence[str]], links: Iterable[tuple[str, str]]) -> Schema:
    names = sorted(name for name in tables if name != "sqlite_sequence")
    position = {name.lower(): number for number, name in enumerate(names)}
    pairs = (sorted(position.get(name.lower(), -1) for name in link) for link in links)
    linked = sorted({(first, second) for first, second in pairs if 0 <= first < second})
    return Schema(tuple((name, tuple(tables[name])) for name in names), tuple(linked))


def _statements(ddl: str, dialect: str) -> Iterator[list[tuple[str, str]]]:
    """Each token as a keyword (empty if it was in quotes), and as written."""
    from sqlglot import tokenize
    from sqlglot.errors import SqlglotError

    try:
        tokens = tokenize(ddl, dialect.lower())
    except SqlglotError as error:
        cure = "Close its quotes, or set sql_dialect in dataset.toml."
        raise UserError(f"Not valid {dialect} DDL. {cure}") from error
    statement: list[tuple[str, str]] = []
    for token in tokens:
        word = "" if token.token_type.name in ("IDENTIFIER", "STRING") else token.text.lower()
        if word in (";", "create") and statement:  # prompts often leave the semicolons out
            yield statement
            statement = []
        if word != ";":
            statement.append((word, token.text))
    if statement:
        yield statement


def _name(statement: Sequence[tuple[str, str]], start: int) -> tuple[str, int]:
    """The table named from `start` on, without its qualifiers, and the position after it."""
    words = [word for word, _ in statement] + [""] * 3
    while words[start] in ("if", "not", "exists", "only"):
        start += 1
    while words[start + 1] == ".":
        start += 2
    return statement[start][1] if start < len(statement) else "", start + 1


def _columns(body: Sequence[tuple[str, str]]) -> Iterator[str]:
    depth = 0
    for at, (word, _) in enumerate(body[:-1]):
        depth += (word == "(") - (word == ")")
        if depth == 0:
            return
        following = [each for each, _ in body[at + 1 : at + 5]]
        # MySQL's KEY name (column) is an index, but key VARCHAR(9) is a column.
        is_index = following[0] in ("key", "index") and "(" in following[1:3] and not following[-1].isdigit()
        if depth == 1 and word in ("(", ",") and following[0] not in (*_CONSTRAINTS, ")") and not is_index:
            yield body[at + 1][1]
