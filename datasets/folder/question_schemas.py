"""The schemas of a user's questions: Spider's tables.json, files of DDL, or a column of DDL."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.problems import in_file, on_line, quoted
from twinbench.core.progress import notice
from twinbench.core.urls import without_secrets
from twinbench.core.wording import counted
from twinbench.datasets.folder.columns import loosely
from twinbench.datasets.folder.question_rows import Row
from twinbench.datasets.readers.input_file import InputFile
from twinbench.tasks.patterns.sql.ddl import ddl_schema
from twinbench.tasks.patterns.sql.schemas import listed_schemas, schema_of
from twinbench.tasks.patterns.types import Question, Schema

_DDL = (".sql", ".ddl")
_SCHEMA_STEMS = ("schema", "schemas", "tables")
_SCHEMA_FOLDERS = ("schema", "schemas", "database", "databases")


def parse_schemas(text: str, name: str, dialect: str) -> dict[str, Schema]:
    """Each database's schema, from the text of a tables.json or from DDL, whose database is called `name`."""
    if not text.lstrip().startswith(("[", "{")):
        return {name: ddl_schema(text, dialect)}
    try:
        return listed_schemas(json.loads(text))
    except json.JSONDecodeError as error:
        raise UserError(f"Not valid JSON, at line {error.lineno}: {error.msg}. Correct it.") from error
    except RecursionError:
        raise UserError("The JSON is nested too deeply. Give a file like Spider's tables.json.") from None


def read_schemas(path: Path, dialect: str, encoding: str | None = None) -> dict[str, Schema]:
    """The schemas in a file, as `parse_schemas` gives them. A file of DDL gives its database its own name."""
    with in_file(path):
        return parse_schemas(InputFile(path, encoding).text(), path.stem, dialect)


def database_schemas(location: str) -> dict[str, Schema]:
    """The schema of a SQLite file, a DuckDB file or a database's URL, under the file's or database's name."""
    from twinbench.datasets.sources.references import database_schema

    tables = database_schema(location)
    links = [(table.name, referenced) for table in tables for referenced in table.referenced_tables]
    shown = without_secrets(location)
    if not tables:
        raise UserError(f"The database {shown} has no tables. Name another.")
    name = Path(urlsplit(shown).path if "://" in shown else shown).stem or "schema"
    return {name: schema_of({table.name: table.columns for table in tables}, links)}


def column_schemas(
    rows: Sequence[Row], questions: Sequence[Question], dialect: str
) -> tuple[list[Question], dict[str, Schema]]:
    """The questions, and the schemas that their `schema` column gives as DDL.

    A question that has such a schema but no database gets a database that is named for the schema.
    """
    schemas: dict[str, Schema] = {}
    linked = list(questions)
    for position, (row, question) in enumerate(zip(rows, questions, strict=True)):
        ddl = row.values.get("schema", "")
        if "create table" in " ".join(ddl.lower().split()):
            name = question.database or f"schema-{digest(ddl)[:8]}"
            linked[position] = replace(question, database=name)
            if name not in schemas:
                with in_file(row.path), on_line(row.line):
                    schemas[name] = ddl_schema(ddl, dialect)
    return linked, schemas


def folder_schemas(
    folder: Path, rows: Sequence[Row], questions: Sequence[Question], dialect: str, encoding: str | None
) -> tuple[list[Question], dict[str, Schema]]:
    """The questions, each with its schema's key as its database, and the schemas that they use."""
    questions, schemas = column_schemas(rows, questions, dialect)
    wanted = {question.database for question in questions}
    shared: list[str] = []  # files of DDL that are named for no database
    for name, path in _schema_files(folder, wanted):
        found = read_schemas(path, dialect, encoding)
        if path.suffix.lower() not in _DDL:
            schemas |= found
            continue
        schemas[name] = found[path.stem]
        if name not in wanted:
            shared.append(name)
    if wanted == {None} and len(schemas) == 1:
        return [replace(question, database=next(iter(schemas))) for question in questions], schemas
    spellings = {loosely(name): schema for name, schema in schemas.items()}
    schemas = {
        name: spellings[loosely(name)] for name in wanted if name and loosely(name) in spellings
    } | schemas
    if len(shared) == 1:
        schemas |= {name: schemas[shared[0]] for name in wanted if name and name not in schemas}
    if schemas and (missing := sorted(name or "" for name in wanted - set(schemas))):
        count = sum(question.database not in schemas for question in questions)
        cause = f"there is none for the db_id {quoted(missing[-1])}" if missing[-1] else "no db_id is given"
        subject = f"{counted(count, 'question')} in {quoted(str(folder))} {'is' if count == 1 else 'are'}"
        notice(f"{subject} read without a schema: {cause}.")
    return questions, {name: schema for name, schema in schemas.items() if name in wanted}


def _schema_files(folder: Path, databases: set[str | None]) -> list[tuple[str, Path]]:
    """Each file of schemas, with the database that it is named for."""
    files = []
    with in_file(folder):
        for path in sorted(folder.iterdir()):
            stem, suffix = path.stem.lower(), path.suffix.lower()
            if path.is_dir() and path.name.lower() in _SCHEMA_FOLDERS:
                inner = [(each.stem, each) for each in path.iterdir() if each.suffix.lower() in _DDL]
                inner += [(each.parent.name, each) for each in path.glob("*/schema.sql")]
                files += sorted(each for each in inner if each[0] in databases or len(inner) == 1)
            elif (suffix == ".json" and stem.rpartition("_")[2] in _SCHEMA_STEMS) or (
                suffix in _DDL and (stem in _SCHEMA_STEMS or path.stem in databases)
            ):
                files.append((path.stem, path))
    return files
