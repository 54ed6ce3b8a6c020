"""Rewriting a query's tree, so that the ways to write one structure become one way."""

from collections.abc import Iterator

from sqlglot import exp

from twinbench.tasks.patterns.sql.parsing import Parsed

_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.ILike, exp.Glob)
_AGGREGATES = {"avg", "count", "max", "min", "sum", "total", "median", "stddev", "variance", "array_agg"}


def normalise(query: Parsed) -> exp.Expr:
    """Rewrite the query's tree in place, and return it. It then gives a pattern, but can no longer be run."""
    for node in list(query.tree.find_all(exp.Select, exp.SetOperation)):
        _resolve_aliases(node)
        if isinstance(node, exp.Select):
            _unbracket_joins(node)
            _write_join_marks_as_joins(node)
            _gather_conditions(node)
    return query.tree


def operands(node: exp.Expr, kind: type[exp.Expr]) -> Iterator[exp.Expr]:
    """The operands of a run of ANDs or the like, however bracketed. Any other node is its own operand."""
    waiting = [node]
    while waiting:
        each = waiting.pop()
        if isinstance(each, exp.Paren):
            waiting.append(each.this)
        elif type(each) is kind:
            waiting += [each.expression, each.this]
        else:
            yield each


def is_inner(join: exp.Join) -> bool:
    """Whether it is a comma, a cross join or an inner join: their conditions could as well be in WHERE."""
    is_apply = join.this.args.get("cross_apply") is not None
    return not is_apply and not join.side and join.kind in ("", "INNER", "CROSS")


def unquote_strings(query: Parsed) -> None:
    """SQLite takes "Oslo" for a text where no column has that name, and Spider relies on it.

    Here it is a text if it stands where a value would, in a query that puts no other name in such quotes.
    """
    if query.dialect != "sqlite":
        return
    in_quotes = [name for start, name in query.names.items() if query.sql[start] == '"']
    values = [name.parent for name in in_quotes if name.parent and _stands_for_value(name.parent)]
    if len(values) == len(in_quotes):
        for column in values:
            column.replace(exp.Literal.string(column.name))


def _stands_for_value(node: exp.Expr) -> bool:
    if not isinstance(node, exp.Column) or node.table:
        return False
    if isinstance(node.parent, _COMPARISONS):
        other = node.parent.expression if node.arg_key == "this" else node.parent.this
        if node.arg_key == "this":
            return isinstance(other, exp.Column) and not other.this.args.get("quoted")
        return not isinstance(other, exp.Literal)
    if isinstance(node.parent, exp.Anonymous) and node.parent.name.lower() == "iif":
        return bool(node.index)
    return isinstance(node.parent, exp.In | exp.Between | exp.If | exp.Case) and node.arg_key != "this"


def _resolve_aliases(query: exp.Query) -> None:
    """In ORDER BY, GROUP BY and HAVING, an alias or a column's number becomes what it stands for."""
    selected = query.selects
    aliased = {each.alias.lower(): each.this for each in selected if isinstance(each, exp.Alias)}
    for clause in filter(None, map(query.args.get, ("order", "group", "having"))):
        for column in list(clause.find_all(exp.Column)) if aliased else ():
            # In SUM(x) AS x ... ORDER BY SUM(x), the last x is the table's column.
            if not column.table and column.name.lower() in aliased and _aggregate_or_query(column) is query:
                column.replace(aliased[column.name.lower()].copy())
        for term in list(clause.expressions):
            key = term.this if isinstance(term, exp.Ordered) else term
            if isinstance(key, exp.Literal) and key.is_int and 1 <= int(key.name) <= len(selected):
                meant = selected[int(key.name) - 1].unalias()
                key.replace(exp.column("any") if meant.is_star else meant.copy())


def _aggregate_or_query(node: exp.Expr) -> exp.Expr | None:
    """The innermost aggregate or query that holds the node."""
    holder = node.find_ancestor(exp.AggFunc, exp.Anonymous, exp.Query)
    while isinstance(holder, exp.Anonymous) and holder.name.lower() not in _AGGREGATES:
        holder = holder.find_ancestor(exp.AggFunc, exp.Anonymous, exp.Query)
    return holder


def _unbracket_joins(select: exp.Select) -> None:
    """One list of joins, however they are bracketed. Only those on the right of an outer join stay apart."""
    source = select.args.get("from_")
    if not source:
        return
    first, joins = _first_and_joins(source.this)
    source.set("this", first)
    select.set("joins", joins + _flat(select.args.get("joins") or []))


def _first_and_joins(source: exp.Expr) -> tuple[exp.Expr, list[exp.Join]]:
    """The first table of a source that may be several in brackets, and the joins that follow it."""
    joins = _flat(source.args.get("joins") or [])
    source.set("joins", None)
    is_bracket = isinstance(source, exp.Subquery) and isinstance(source.this, exp.Table | exp.Subquery)
    if is_bracket and not source.alias and not source.args.get("pivots"):
        first, inner = _first_and_joins(source.this)
        return first, inner + joins
    return source, joins


def _flat(joins: list[exp.Join]) -> list[exp.Join]:
    flat = []
    for join in joins:
        first, inner = _first_and_joins(join.this)
        join.set("this", first)
        if is_inner(join):
            flat += [join, *inner]
        else:
            first.set("joins", inner)
            flat.append(join)
    return flat


def _write_join_marks_as_joins(select: exp.Select) -> None:
    """Oracle's `FROM a, b WHERE a.x = b.y(+)` is `FROM a LEFT JOIN b ON a.x = b.y`."""
    where, joins = select.args.get("where"), select.args.get("joins")
    if not where or not joins or not _marked_columns(where, select):
        return
    if any(join.args.get("on") or not is_inner(join) for join in joins):
        return
    sources = [select.args["from_"].this, *(join.this for join in joins)]
    conditions: dict[str, list[exp.Expr]] = {source.alias_or_name.lower(): [] for source in sources}
    filters = []
    for condition in operands(where.this, exp.And):
        tables = {column.table.lower() for column in _marked_columns(condition, select)}
        if len(tables) == 1 and tables <= conditions.keys():
            conditions[tables.pop()].append(condition)
        else:
            filters.append(condition)
    required = [source for source in sources if not conditions[source.alias_or_name.lower()]]
    if not required:
        return
    joins = [exp.Join(this=source) for source in required[1:]]
    for source in sources:
        if own := conditions[source.alias_or_name.lower()]:
            on = exp.and_(*own, copy=False)
            for column in on.find_all(exp.Column):
                column.set("join_mark", None)
            joins.append(exp.Join(this=source, side="LEFT", on=on))
    select.args["from_"].set("this", required[0])
    select.set("joins", joins)
    select.set("where", exp.Where(this=exp.and_(*filters, copy=False)) if filters else None)


def _marked_columns(node: exp.Expr, select: exp.Select) -> list[exp.Column]:
    columns = node.find_all(exp.Column)
    return [column for column in columns if column.args.get("join_mark") and column.parent_select is select]


def _gather_conditions(select: exp.Select) -> None:
    """Equalities that link inner-joined tables go to `links`, and all their other conditions to WHERE."""
    joins = [join for join in select.args.get("joins") or [] if is_inner(join)]
    if not joins or not select.args.get("from_"):
        return
    sources = {each.this.alias_or_name.lower() for each in (select.args["from_"], *select.args["joins"])}
    written = [select.args["where"].this] if select.args.get("where") else []
    written += [join.args["on"] for join in joins if join.args.get("on")]
    links = sum(len(join.args.get("using") or []) + (join.method == "NATURAL") for join in joins)
    filters = []
    for condition in (each for whole in written for each in operands(whole, exp.And)):
        if _is_link(condition, sources):
            links += 1
        elif condition != exp.true():
            filters.append(condition)
    select.meta["links"] = links
    select.set("where", exp.Where(this=exp.and_(*filters, copy=False)) if filters else None)


def _is_link(condition: exp.Expr, sources: set[str]) -> bool:
    if not isinstance(condition, exp.EQ):
        return False
    sides = [condition.this.unnest(), condition.expression.unnest()]
    if not all(isinstance(side, exp.Column) and not side.args.get("join_mark") for side in sides):
        return False
    tables = [side.text("table").lower() for side in sides if side.text("table")]
    return len(set(tables)) == len(tables) and sources.issuperset(tables)
