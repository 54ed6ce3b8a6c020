"""The schema that a script of DDL leaves behind."""

from collections import Counter
from dataclasses import dataclass, field

from sqlglot import exp

from twinbench.core.errors import UserError
from twinbench.tasks.patterns.sql.schemas import schema_of
from twinbench.tasks.patterns.sql.scripts import table_statements
from twinbench.tasks.patterns.types import Schema


def ddl_schema(ddl: str, dialect: str = "sqlite") -> Schema:
    """The tables, columns and foreign keys. A table keeps its qualifiers only if another has its name."""
    catalogue = _Catalogue()
    for statement in table_statements(ddl, dialect):
        if isinstance(statement, exp.Create):
            catalogue.create(statement)
        elif isinstance(statement, exp.Alter):
            catalogue.alter(statement)
        else:
            catalogue.drop(statement)
    schema = catalogue.schema()
    if not schema.tables:
        cure = "Give DDL, or a file like Spider's tables.json."
        raise UserError(f"No CREATE TABLE statement with columns. {cure}")
    return schema


@dataclass(eq=False)
class _Table:
    path: tuple[str, ...]  # its qualifiers and its name
    columns: list[str] = field(default_factory=list)
    # The tables that its foreign keys name. Those that are defined later are still paths.
    references: list["_Table | tuple[str, ...]"] = field(default_factory=list)

    def add(self, columns: list[str]) -> None:
        known = {column.lower() for column in self.columns}
        self.columns += [column for column in columns if column and column.lower() not in known]


class _Catalogue:
    """The tables so far, by name in lower case."""

    def __init__(self) -> None:
        self._tables: dict[str, list[_Table]] = {}

    def create(self, statement: exp.Create) -> None:
        defined = statement.this
        path = _path(defined.this if isinstance(defined, exp.Schema) else defined)
        if not path or path[-1].lower().startswith("sqlite_"):  # SQLite's own, which `.schema` prints too
            return
        namesakes = self._tables.setdefault(path[-1].lower(), [])
        table = next((each for each in namesakes if _lower(each.path) == _lower(path)), None)
        if table is None:
            namesakes.append(table := _Table(path))
        elif statement.args.get("exists"):
            return
        table.columns = []
        for model in statement.find_all(exp.LikeProperty, exp.InheritsProperty, exp.Clone):
            for source in model.find_all(exp.Table):
                table.add(found.columns if (found := self._find(_path(source), table)) else [])
        if isinstance(defined, exp.Schema):
            table.add(_columns(defined))
        elif isinstance(query := statement.expression, exp.Query):
            table.add(self._selected(query, table))
        if partitions := statement.find(exp.PartitionedByProperty):  # Hive defines further columns there
            table.add([each.name for each in partitions.find_all(exp.ColumnDef)])
        self._add_references(table, statement)

    def alter(self, statement: exp.Alter) -> None:
        table = self._find(_path(statement.this))
        if table is None:
            return
        self._add_references(table, statement)
        for action in statement.args.get("actions") or []:
            if isinstance(action, exp.ColumnDef):
                table.add([action.name])
            elif isinstance(action, exp.Schema):
                table.add(_columns(action))
            elif isinstance(action, exp.Drop) and action.args.get("kind") == "COLUMN":
                dropped = {each.name.lower() for each in action.find_all(exp.Identifier)}
                table.columns = [column for column in table.columns if column.lower() not in dropped]
            elif isinstance(action, exp.RenameColumn):
                old, new = action.this.name.lower(), action.args["to"].name
                table.columns = [new if column.lower() == old else column for column in table.columns]
            elif isinstance(action, exp.AlterRename) and isinstance(action.this, exp.Table):
                self._tables[table.path[-1].lower()].remove(table)
                table.path = (*table.path[:-1], action.this.name)
                self._tables.setdefault(action.this.name.lower(), []).append(table)

    def drop(self, statement: exp.Expr) -> None:
        for dropped in statement.find_all(exp.Table):
            if table := self._find(_path(dropped)):
                self._tables[table.path[-1].lower()].remove(table)

    def schema(self) -> Schema:
        tables = [table for namesakes in self._tables.values() for table in namesakes if table.columns]
        counts = Counter(table.path[-1].lower() for table in tables)
        names = {
            table: ".".join(table.path) if counts[table.path[-1].lower()] > 1 else table.path[-1]
            for table in tables
        }
        links = []
        for table in tables:
            for reference in table.references:
                if isinstance(reference, _Table) and reference in names:
                    links.append((names[table], names[reference]))
                    continue
                # A table that was dropped and made again is still the one that is meant.
                found = self._find(reference.path if isinstance(reference, _Table) else reference, table)
                if found is not None and found in names:
                    links.append((names[table], names[found]))
        return schema_of({name: table.columns for table, name in names.items()}, links)

    def _find(self, path: tuple[str, ...], beside: _Table | None = None) -> _Table | None:
        """The table that the path names. Without qualifiers, one in the schema of `beside` comes first."""
        wanted = _lower(path)
        namesakes = self._tables.get(wanted[-1], []) if wanted else []
        fitting = [
            table
            for table in namesakes
            if all(a == b for a, b in zip(reversed(_lower(table.path)), reversed(wanted), strict=False))
        ]
        nearby = _lower(beside.path[:-1]) + wanted if beside else wanted
        fitting.sort(key=lambda table: (_lower(table.path) != nearby, _lower(table.path) != wanted))
        return fitting[0] if fitting else None

    def _add_references(self, table: _Table, statement: exp.Expr) -> None:
        for reference in statement.find_all(exp.Reference):
            if target := reference.find(exp.Table):
                path = _path(target)
                is_sure = len(path) > 1 or len(table.path) == 1
                table.references.append((self._find(path, table) if is_sure else None) or path)

    def _selected(self, query: exp.Query, table: _Table) -> list[str]:
        """The columns of CREATE TABLE AS."""
        columns = [name for name in query.named_selects if name != "*"]
        for source in query.find_all(exp.Table) if query.is_star else ():
            if found := self._find(_path(source), table):
                columns += found.columns
        return list(dict.fromkeys(columns))


def _path(table: exp.Expr) -> tuple[str, ...]:
    return tuple(part.name for part in table.parts) if isinstance(table, exp.Table) else ()


def _lower(path: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part.lower() for part in path)


def _columns(definition: exp.Schema) -> list[str]:
    """A column may have no type, and SQLite lets its name stand in single quotes."""
    kinds = (exp.ColumnDef, exp.Identifier, exp.Column, exp.Literal)
    columns = []
    for element in definition.expressions:
        if isinstance(element, kinds) and not _is_index(element):
            columns.append(element.name)
        elif isinstance(element, exp.IndexColumnConstraint) and not element.find(
            exp.Column, exp.ColumnPrefix, exp.Func
        ):
            columns.append("key")  # MySQL's dialect takes `key VARCHAR(9)` for an index of no column
    return columns


def _is_index(element: exp.Expr) -> bool:
    """Other dialects read MySQL's `INDEX by_name (name)` as a column of the type `by_name(name)`."""
    if not isinstance(element, exp.ColumnDef) or element.kind is None or element.this.args.get("quoted"):
        return False
    sizes = [size.name.lower() for size in element.kind.expressions]
    is_no_type = element.kind.this == exp.DataType.Type.USERDEFINED or not all(
        size.isdigit() or size == "max" for size in sizes
    )
    return element.name.lower() in ("index", "key") and is_no_type
