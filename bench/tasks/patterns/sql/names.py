"""The tables and columns that a query uses."""

from sqlglot import exp

TABLE, COLUMN = "table ", "column "


def names_of(tree: exp.Expr) -> tuple[str, ...]:
    """The query's tables and columns, such as "table rivers" and "column km".

    They are sorted, in lower case, and without qualifiers. What the query itself defines, by AS or WITH,
    isn't the database's, and is left out.
    """
    own_tables = {each.alias.casefold() for each in tree.find_all(exp.CTE)}
    tables = [each for each in tree.find_all(exp.Table) if each.db or each.name.casefold() not in own_tables]
    qualifiers = {table.alias_or_name.casefold() for table in tables}
    own_columns = {each.alias.casefold() for each in tree.find_all(exp.Alias)}
    own_columns |= {name.name.casefold() for each in tree.find_all(exp.TableAlias) for name in each.columns}
    columns = [name.name for join in tree.find_all(exp.Join) for name in join.args.get("using") or []]
    for column in tree.find_all(exp.Column):
        name, renaming = column.name.casefold(), column.find_ancestor(exp.Alias)
        renames_itself = renaming is not None and renaming.alias.casefold() == name
        if name not in own_columns or renames_itself or column.table.casefold() in qualifiers:
            columns.append(name)
    names = {TABLE + table.name.casefold() for table in tables if isinstance(table.this, exp.Identifier)}
    names |= {COLUMN + name.casefold() for name in columns if name not in ("", "*")}
    return tuple(sorted(names))
