"""The pattern of an SQL query: what is left of each clause, with `_` for a column and `?` for a value."""

from collections.abc import Iterable, Iterator

from sqlglot import exp

from twinbench.tasks.patterns.sql.normal import is_inner, operands
from twinbench.tasks.patterns.types import Pattern

CONSTITUENTS = ("select", "from", "where", "group", "having", "order", "limit", "other")

# Which constituent each of sqlglot's arguments of a query belongs to. The rest are "other".
_CLAUSES = {
    **dict.fromkeys(("distinct", "expressions"), "select"),
    **dict.fromkeys(("limit", "offset"), "limit"),
    **{clause: clause for clause in ("where", "group", "having", "order")},
    "laterals": "from",
}
_READ_APART = ("this", "expression", "alias", "from_", "joins")
_COLUMN, _VALUE = "_", "?"
_NAMES = (exp.Column, exp.Identifier)
_VALUES = (
    *(exp.Literal, exp.Boolean, exp.Placeholder, exp.Parameter, exp.Var, exp.DataType, exp.Interval),
    *(exp.National, exp.HexString, exp.RawString, exp.JSONPath),
)
_WRAPPERS = (exp.Alias, exp.Paren, exp.Where, exp.Having, exp.Subquery, exp.CTE)
_SYMBOLS = {"eq": "=", "neq": "<>", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}
_FLAGS = ("desc", "distinct", "recursive")


def pattern_of(query: exp.Expr) -> Pattern:
    """Of a normalised query: a value for each of CONSTITUENTS, with "-" for a clause that is absent."""
    return tuple(shape or "-" for shape in _clauses(query).values())


def _clauses(query: exp.Expr) -> dict[str, str]:
    """Of a UNION and the like: those of its first query, with the rest under "other"."""
    found: dict[str, list[str]] = {name: [] for name in CONSTITUENTS}
    if isinstance(query, exp.Subquery):
        found = {name: [shape] for name, shape in _clauses(query.this).items()}
    elif isinstance(query, exp.SetOperation):
        sides = [_clauses(side) for side in _sides(query)]
        fixed = int(isinstance(query, exp.Except))  # only the first side of EXCEPT can't move
        first, *rest = sides[:fixed] + sorted(sides[fixed:], key=_nested)
        found = {name: [shape] for name, shape in first.items()}
        operator = query.key + ("" if query.args.get("distinct") else " all")
        found["other"] += [f"{operator} {_nested(side)}" for side in rest]
    elif query.args.get("from_"):
        found["from"].append(_sources(query))
    for argument, value in sorted(query.args.items(), key=lambda item: item[0]):
        if value and argument not in _READ_APART and (nodes := _nodes(value)):
            found[_CLAUSES.get(argument, "other")].append(_unordered(nodes))
    return {name: " ".join(filter(None, shapes)) for name, shapes in found.items()}


def _sides(operation: exp.SetOperation) -> Iterator[exp.Expr]:
    """The queries of a run of one set operation."""
    first = operation.this
    if type(first) is type(operation) and first.args.get("distinct") == operation.args.get("distinct"):
        yield from _sides(first)
    else:
        yield first
    yield operation.expression


def _nested(clauses: dict[str, str]) -> str:
    return f"({'; '.join(f'{name} {shape}' for name, shape in clauses.items() if shape)})"


def _sources(select: exp.Expr) -> str:
    joins = select.args.get("joins") or []
    inner = [select.args["from_"].this, *(join.this for join in joins if is_inner(join))]
    links = select.meta.get("links")
    words = [_unordered(inner, " join "), f"on {_links(links)}" if links else ""]
    return " ".join(filter(None, words + [_join(join) for join in joins if not is_inner(join)]))


def _links(count: int) -> str:
    return "_ = _" if count == 1 else f"({' and '.join(['_ = _'] * count)})"


def _join(join: exp.Join) -> str:
    """INNER and OUTER are optional words, and USING (a) is ON x.a = y.a."""
    condition = join.args.get("on")
    on = "" if condition is None or isinstance(condition, exp.Boolean) else _shape(condition)
    if using := join.args.get("using"):
        on = _links(len(using))
    kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
    words = (join.method, join.side, kind, "join", _shape(join.this), f"on {on}" if on else "")
    return " ".join(filter(None, words)).lower()


def _nodes(value: object) -> list[exp.Expr]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, exp.Expr)]


def _unordered(nodes: Iterable[exp.Expr], between: str = ", ") -> str:
    return between.join(sorted(map(_shape, nodes)))


def _shape(node: exp.Expr) -> str:
    if isinstance(node, exp.Star | exp.Column) and node.is_star:
        return "*"
    if isinstance(node, _NAMES):
        return _COLUMN
    if isinstance(node, _VALUES) or (isinstance(node, exp.Neg | exp.Cast) and isinstance(node.this, _VALUES)):
        return _VALUE
    if isinstance(node, _WRAPPERS):
        return " ".join(_shape(each) for each in _children(node) if each.arg_key != "alias")
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
        return " ".join(["table", *map(_join, node.args.get("joins") or [])])
    if isinstance(node, exp.Query):
        return _nested(_clauses(node))
    if isinstance(node, exp.Connector):
        return f"({_unordered(operands(node, type(node)), f' {node.key} ')})"
    if isinstance(node, exp.Add | exp.Mul):
        return f"{node.key}({_unordered(operands(node, type(node)))})"
    if isinstance(node, exp.Ordered):
        return _shape(node.this) + (" desc" if node.args.get("desc") else "")
    if isinstance(node, exp.Limit | exp.Fetch):
        count = node.args.get("expression") or node.args.get("count")
        return "limit(1)" if count is None or count.name == "1" else "limit(k)"
    if isinstance(node, exp.If | exp.Case):
        return _case(node)
    if node.key in _SYMBOLS:
        return _comparison(_SYMBOLS[node.key], _shape(node.this), _shape(node.expression))
    return f"not({_call(node)})" if node.args.get("negate") else _call(node)


def _call(node: exp.Expr) -> str:
    """Of a function, or of an operator written as one."""
    if isinstance(node, exp.In) and node.expressions:
        return f"{_shape(node.this)} in ({', '.join(sorted(set(map(_shape, node.expressions))))})"
    if isinstance(node, exp.Anonymous):
        return f"{node.name.lower()}({', '.join(map(_shape, node.expressions))})"
    shapes = list(map(_shape, _children(node)))
    if isinstance(node, exp.Count) and shapes in ([], [_VALUE]):
        return "count(*)"
    name = " ".join([node.key, *(flag for flag in _FLAGS if node.args.get(flag) is True)])
    return f"{name}({', '.join(shapes)})" if shapes else name


def _comparison(symbol: str, left: str, right: str) -> str:
    """With a value or a subquery on the right, and else in one fixed direction."""
    first, second = ((side == _VALUE, side.startswith("(select"), side) for side in (left, right))
    if first > second or (first == second and symbol in ("<", "<=")):
        return f"{right} {_MIRRORED.get(symbol, symbol)} {left}"
    return f"{left} {symbol} {right}"


def _case(node: exp.If | exp.Case) -> str:
    """IIF(a, b, c) is CASE WHEN a THEN b ELSE c, and CASE x WHEN y is CASE WHEN x = y."""
    words, subject = [], node.this if isinstance(node, exp.Case) else None
    for branch in node.args["ifs"] if isinstance(node, exp.Case) else [node]:
        test = _comparison("=", _shape(subject), _shape(branch.this)) if subject else _shape(branch.this)
        words.append(f"when {test} then {_shape(branch.args['true'])}")
    otherwise = node.args.get("default") or node.args.get("false")
    if isinstance(otherwise, exp.If | exp.Case):
        words.append(_case(otherwise).removeprefix("case(")[:-1])
    elif otherwise and not isinstance(otherwise, exp.Null):
        words.append(f"else {_shape(otherwise)}")
    return f"case({' '.join(words)})"


def _children(node: exp.Expr) -> list[exp.Expr]:
    return [child for child in node.iter_expressions() if not isinstance(child, exp.TableAlias)]
