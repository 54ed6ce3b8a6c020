"""Schemas, from lists of names such as Spider's tables.json."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from twinbench.core.errors import UserError
from twinbench.tasks.patterns.types import Schema


class _Listed(BaseModel):
    db_id: str
    table_names: list[str] = []
    table_names_original: list[str] = []
    column_names: list[tuple[int, str]] = []
    column_names_original: list[tuple[int, str]] = []
    foreign_keys: list[tuple[int, int]] = []


def listed_schemas(content: Any) -> dict[str, Schema]:
    """The schemas by `db_id`, from the parsed content of a file like Spider's tables.json."""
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
        schemas[each.db_id] = schema_of(
            names, ((owners.get(a, ""), owners.get(b, "")) for a, b in each.foreign_keys)
        )
    return schemas


def schema_of(tables: Mapping[str, Sequence[str]], links: Iterable[tuple[str, str]]) -> Schema:
    """The schema of these tables and their columns. `links` are the pairs that a foreign key joins.

    The order of the tables and of the links makes no difference.
    """
    names = sorted(name for name in tables if name != "sqlite_sequence")
    position = {name.lower(): number for number, name in enumerate(names)}
    pairs = (sorted(position.get(name.lower(), -1) for name in link) for link in links)
    linked = sorted({(first, second) for first, second in pairs if 0 <= first < second})
    return Schema(tuple((name, tuple(tables[name])) for name in names), tuple(linked))
