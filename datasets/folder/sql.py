"""The structure of an SQL query: what is left of each clause without its names and literals."""

import logging
from collections.abc import Iterable, Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from twinbench.core.errors import UserError
from twinbench.core.problems import quoted
from twinbench.datasets.readers.limits import check_limit
from twinbench.tasks.patterns.types import Pattern

CONSTITUENTS = ("select", "from", "where", "group", "having", "order", "limit", "other")
MAX_SQL_CHARACTERS = 100_000

# Which constituent each of sqlglot's arguments of a query belongs to. The rest are "other".
_CLAUSES = {
    **dict.fromkeys(("distinct", "expressions"), "select"),
    **dict.fromkeys(("from_", "joins", "laterals"), "from"),
    **dict.fromkeys(("limit", "offset"), "limit"),
    **{clause: clause for clause in ("where", "group", "having", "order")},
}
# A column and a literal look alike, since "Oslo" may be either.
_VALUES = (exp.Column, exp.Identifier, exp.Literal, exp.Boolean, exp.Placeholder, exp.Parameter, exp.Var)
_MORE_VALUES = (exp.DataType, exp.Interval, exp.National, exp.HexString, exp.RawString, exp.JSONPath)
_WRAPPERS = (exp.Alias, exp.Paren, exp.From, exp.Where, exp.Having, exp.Subquery, exp.CTE)
_SYMBOLS = {"eq": "=", "neq": "<>", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_FLAGS = ("desc", "distinct", "negate", "recursive")

# It warns on standard error about what then becomes our own message.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


def check_dialect(dialect: str) -> None:
    try:
        sqlglot.Dialect.get_or_raise(dialect.lower())
    except ValueError as error:
        cure = "Name one that sqlglot knows, such as postgres, mysql or tsql."
        raise UserError(f"Unknown sql_dialect {quoted(dialect)}. {cure}") from error


def sql_pattern(sql: str, dialect: str = "sqlite") -> Pattern:
    """A value for each of CONSTITUENTS, with "-" for a clause that is absent."""
    check_limit(len(sql), MAX_SQL_CHARACTERS, "characters of SQL")
    try:
        clauses = _clauses(_parse(sql, dialect))
    except RecursionError:
        raise UserError("The SQL is nested too deeply. Simplify it, or give a pattern.") from None
    return tuple(clauses[name] or "-" for name in CONSTITUENTS)


def _parse(sql: str, dialect: str) -> exp.Expr:
    try:
        parsed = sqlglot.parse(sql, read=dialect.lower())
    except SqlglotError as error:
        near = error.errors[0]["highlight"] if isinstance(error, ParseError) and error.errors else None
        cure = "Correct it, or set sql_dialect in dataset.toml."
        raise UserError(f"Not valid {dialect} SQL, at {quoted(near or sql)}. {cure}") from error
    statements = [each for each in parsed if each is not None and not isinstance(each, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise UserError(f"{quoted(sql)} isn't one SELECT query. Correct it, or give a pattern.")
    if isinstance(statements[0], exp.Select) and not statements[0].expressions:
        raise UserError(f"{quoted(sql)} selects nothing. Correct it.")
    return statements[0]


def _clauses(query: exp.Expr) -> dict[str, str]:
    """Of a UNION and the like: those of its first query, with the rest under "other"."""
    found: dict[str, list[str]] = {name: [] for name in CONSTITUENTS}
    if isinstance(query, exp.SetOperation | exp.Subquery):
        found = {name: [shape] if shape else [] for name, shape in _clauses(query.this).items()}
    if isinstance(query, exp.SetOperation):
        everything = "" if query.args.get("distinct") else " all"
        found["other"].append(f"{query.key}{everything} {_shape(query.expression)}")
    for argument, value in sorted(query.args.items(), key=lambda item: item[0]):
        if value and argument not in ("this", "expression", "alias") and (nodes := _nodes(value)):
            found[_CLAUSES.get(argument, "other")].append(_unordered(nodes))
    return {name: " ".join(shapes) for name, shapes in found.items()}


def _nodes(value: object) -> list[exp.Expr]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, exp.Expr)]


def _unordered(nodes: Iterable[exp.Expr], between: str = ", ") -> str:
    return between.join(sorted(map(_shape, nodes)))


def _shape(node: exp.Expr) -> str:
    if node.is_star and isinstance(node, exp.Star | exp.Column):
        return "*"
    if isinstance(node, _VALUES + _MORE_VALUES) or (isinstance(node, exp.Neg) and node.is_number):
        return "_"
    if isinstance(node, _WRAPPERS):
        return (
            " ".join(_shape(each) for each in _children(node) if not isinstance(each, exp.Identifier)) or "_"
        )
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
        return " ".join(["table", *map(_shape, node.args.get("joins") or [])])
    if isinstance(node, exp.Query):
        return f"({'; '.join(f'{name} {shape}' for name, shape in _clauses(node).items() if shape)})"
    if isinstance(node, exp.Connector):
        return f"({_unordered(_operands(node), f' {node.key} ')})"
    if isinstance(node, exp.Join):
        return _join(node)
    if isinstance(node, exp.In) and node.expressions:
        return f"{_shape(node.this)} in ({', '.join(sorted(set(map(_shape, node.expressions))))})"
    if isinstance(node, exp.Ordered):
        return _shape(node.this) + (" desc" if node.args.get("desc") else "")
    if isinstance(node, exp.Fetch):
        return "limit(_)"
    shapes = list(map(_shape, _children(node)))
    if node.key in _SYMBOLS:
        return f" {_SYMBOLS[node.key]} ".join(shapes)
    if isinstance(node, exp.Anonymous):
        return f"{node.name.lower()}({', '.join(map(_shape, node.expressions))})"
    name = " ".join([node.key, *(flag for flag in _FLAGS if node.args.get(flag) is True)])
    return f"{name}({', '.join(shapes)})" if shapes else name


def _operands(chain: exp.Connector) -> Iterator[exp.Expr]:
    """Of a run of ANDs or of ORs, however it is bracketed."""
    for operand in chain.flatten():
        if isinstance(operand, type(chain)):
            yield from _operands(operand)
        else:
            yield operand


def _children(node: exp.Expr) -> list[exp.Expr]:
    return [child for child in node.iter_expressions() if not isinstance(child, exp.TableAlias)]


def _join(join: exp.Join) -> str:
    """A comma is a cross join; INNER and OUTER are optional words; USING (a) is ON x.a = y.a."""
    condition = join.args.get("on")
    on = "" if condition is None or isinstance(condition, exp.Boolean) else _shape(condition)
    if using := join.args.get("using"):
        on = "_ = _" if len(using) == 1 else f"({' and '.join(['_ = _'] * len(using))})"
    kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
    words = (join.method, join.side, kind, "join", _shape(join.this), f"on {on}" if on else "")
    return " ".join(filter(None, words)).lower()
