"""The pattern of an SQL query: what is left of each clause, with `_` for a column and `?` for a value.

Every word of a pattern is either listed here, or SQL's own. So a release of sqlglot changes none.
"""

from collections.abc import Iterable, Iterator, Sequence

from sqlglot import ErrorLevel, exp

from twinbench.tasks.patterns.sql.normal import is_inner, operands
from twinbench.tasks.patterns.types import Pattern

CONSTITUENTS = ("select", "from", "where", "group", "having", "order", "limit", "other")

# Which constituent each of sqlglot's arguments of a query belongs to. The rest are "other".
_CLAUSES = {
    **dict.fromkeys(("distinct", "expressions"), "select"),
    **dict.fromkeys(("limit", "offset"), "limit"),
    **dict.fromkeys(("laterals", "pivots", "sample"), "from"),
    **{clause: clause for clause in ("where", "group", "having", "order")},
}
_READ_APART = ("this", "expression", "alias", "from_", "joins", "hint")
_TABLE_CLAUSES = ("version", "when", "pivots", "sample")
_COLUMN, _VALUE = "_", "?"
_VALUES = (
    *(exp.Literal, exp.Boolean, exp.Placeholder, exp.Parameter, exp.SessionParameter, exp.Var),
    *(exp.National, exp.RawString, exp.ByteString, exp.UnicodeString, exp.Heredoc, exp.Introducer),
    *(exp.HexString, exp.BitString, exp.DataType, exp.Interval, exp.JSONPath),
)
_WRAPPERS = (exp.Alias, exp.Paren, exp.Where, exp.Having, exp.Subquery, exp.CTE)
_SET_OPERATIONS = {exp.Union: "union", exp.Intersect: "intersect", exp.Except: "except"}
_CONNECTORS = {exp.And: "and", exp.Or: "or", exp.Xor: "xor"}
_COMMUTATIVE = {exp.Add: "add", exp.Mul: "mul"}
_COMPARISONS = {exp.EQ: "=", exp.NEQ: "<>", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}
# Operators, clauses, and functions with a syntax of their own. A pattern writes each as a call.
_CALLS = {
    exp.Sub: "sub",
    exp.Div: "div",
    exp.IntDiv: "whole_div",
    exp.Mod: "mod",
    exp.Neg: "neg",
    exp.DPipe: "concat",
    exp.Not: "not",
    exp.Is: "is",
    exp.NullSafeEQ: "is",
    exp.NullSafeNEQ: "is",
    exp.In: "in",
    exp.Between: "between",
    exp.Like: "like",
    exp.ILike: "ilike",
    exp.RegexpLike: "regexp",
    exp.Exists: "exists",
    exp.Distinct: "distinct",
    exp.Group: "group",
    exp.Order: "order",
    exp.Offset: "offset",
    exp.With: "with",
    exp.Window: "window",
    exp.Max: "max",
    exp.Min: "min",
    exp.Cast: "cast",
    exp.TryCast: "try_cast",
    exp.Extract: "extract",
    exp.Substring: "substring",
    exp.Trim: "trim",
    exp.Ceil: "ceil",
    exp.Floor: "floor",
    exp.StrPosition: "position",
    exp.GroupConcat: "group_concat",
}
_FLAGS = ("recursive", "all")
_SYNONYMS = {
    **dict.fromkeys(("substr", "mid"), "substring"),
    **dict.fromkeys(("ifnull", "nvl"), "coalesce"),
    **dict.fromkeys(("len", "char_length", "character_length"), "length"),
    **dict.fromkeys(("string_agg", "listagg"), "group_concat"),
    **{"ceiling": "ceil", "pow": "power", "lcase": "lower", "ucase": "upper", "count_big": "count"},
}
_CONDITIONALS = ("if", "iif", "iff")


def pattern_of(query: exp.Expr, dialect: str) -> Pattern:
    """A normalised query's pattern: a value for each of CONSTITUENTS, with "-" for an absent clause."""
    return tuple(shape or "-" for shape in _PatternWriter(dialect).clauses(query).values())


class _PatternWriter:
    """Writes a query's nodes as shapes. Those that aren't listed above, such as PIVOT, follow the dialect."""

    def __init__(self, dialect: str) -> None:
        self._dialect = dialect

    def clauses(self, query: exp.Expr) -> dict[str, str]:
        """Each clause's shape. A UNION or the like has its first query's, and the rest under "other"."""
        found: dict[str, list[str]] = {name: [] for name in CONSTITUENTS}
        if isinstance(query, exp.Subquery):
            found = {name: [shape] for name, shape in self.clauses(query.this).items()}
        elif isinstance(query, exp.SetOperation):
            sides = [self.clauses(side) for side in _sides(query)]
            fixed = int(isinstance(query, exp.Except))  # only the first side of EXCEPT can't move
            first, *rest = sides[:fixed] + sorted(sides[fixed:], key=_nested)
            found = {name: [shape] for name, shape in first.items()}
            operator = _SET_OPERATIONS[type(query)] + ("" if query.args.get("distinct") else " all")
            found["other"] += [f"{operator} {_nested(side)}" for side in rest]
        elif query.args.get("from_"):
            found["from"].append(self._sources(query))
        for argument, value in sorted(query.args.items(), key=lambda item: item[0]):
            if value and argument not in _READ_APART and (nodes := _nodes(value)):
                found[_CLAUSES.get(argument, "other")].append(self._unordered(nodes))
        return {name: " ".join(filter(None, shapes)) for name, shapes in found.items()}

    def _sources(self, select: exp.Expr) -> str:
        joins = select.args.get("joins") or []
        inner = [select.args["from_"].this, *(join.this for join in joins if is_inner(join))]
        links = select.meta.get("links")
        words = [self._unordered(inner, " join "), f"on {_links(links)}" if links else ""]
        words += [self._join(join) for join in joins if not is_inner(join)]
        words += [self._shape(pivot) for join in joins for pivot in _nodes(join.args.get("pivots"))]
        return " ".join(filter(None, words))

    def _join(self, join: exp.Join) -> str:
        """INNER and OUTER are optional words, and USING (a) is ON x.a = y.a."""
        condition = join.args.get("on")
        on = "" if condition is None or isinstance(condition, exp.Boolean) else self._shape(condition)
        if using := join.args.get("using"):
            on = _links(len(using))
        kind = "" if join.kind in ("INNER", "OUTER", "CROSS") else join.kind
        words = (join.method, join.side, kind, "join", self._shape(join.this), f"on {on}" if on else "")
        return " ".join(filter(None, words)).lower()

    def _unordered(self, nodes: Iterable[exp.Expr], between: str = ", ") -> str:
        return between.join(sorted(map(self._shape, nodes)))

    def _shape(self, node: exp.Expr) -> str:
        kind = type(node)
        if isinstance(node, exp.Column) and isinstance(node.this, exp.Star):
            return self._shape(node.this)
        if isinstance(node, exp.Column | exp.Identifier):
            return _COLUMN + ("(+)" if node.args.get("join_mark") else "")
        if _is_value(node):
            return _VALUE
        if isinstance(node, _WRAPPERS):
            return " ".join(self._shape(each) for each in _children(node) if each.arg_key != "alias")
        if isinstance(node, exp.Table):
            return self._table(node)
        if isinstance(node, exp.WithinGroup) and isinstance(node.this, exp.GroupConcat):
            values, *separator = map(self._shape, _children(node.this))
            ordered = ", ".join([values, *map(self._shape, node.expression.expressions)])
            return f"group_concat({', '.join([f'order({ordered})', *separator])})"
        if isinstance(node, exp.Join):
            return self._join(node)
        if isinstance(node, exp.Query):
            return _nested(self.clauses(node))
        if kind in _CONNECTORS:
            return f"({self._unordered(operands(node, kind), f' {_CONNECTORS[kind]} ')})"
        if kind in _COMMUTATIVE:
            return f"{_COMMUTATIVE[kind]}({self._unordered(operands(node, kind))})"
        if kind in _COMPARISONS:
            return _comparison(_COMPARISONS[kind], self._shape(node.this), self._shape(node.expression))
        if isinstance(node, exp.Ordered):
            return self._shape(node.this) + (" desc" if node.args.get("desc") else "")
        if isinstance(node, exp.Limit | exp.Fetch):
            return _limit(node)
        if _is_conditional(node):
            return f"case({self._branches(node)})"
        if isinstance(node, exp.Anonymous):
            return self._function(node)
        if kind in _CALLS:
            is_negated = node.args.get("negate") or kind is exp.NullSafeNEQ
            return f"not({self._operator(node)})" if is_negated else self._operator(node)
        return self._as_sql(node)

    def _as_sql(self, node: exp.Expr) -> str:
        """A dialect reads more than it can write, as SQLite's does PIVOT. Then standard SQL spells it."""
        masked = self._masked(node)
        try:
            written = masked.sql(self._dialect, unsupported_level=ErrorLevel.IGNORE) or masked.sql()
        except (AttributeError, LookupError, TypeError, ValueError):  # it can't be written without its values
            return f"other({', '.join(map(self._shape, _children(node)))})"
        return " ".join(written.lower().split())

    def _table(self, table: exp.Table) -> str:
        source = table.this
        is_named = source is None or isinstance(source, exp.Identifier | exp.Dot) or _is_value(source)
        words = ["table" if is_named else self._shape(source)]
        for clause in (*_TABLE_CLAUSES, "joins"):
            words += map(self._shape, _nodes(table.args.get(clause)))
        return " ".join(words)

    def _function(self, call: exp.Anonymous) -> str:
        name = _SYNONYMS.get(call.name.lower(), call.name.lower())
        shapes = list(map(self._shape, call.expressions))
        if name == "count" and shapes in ([], [_VALUE]):
            return "count(*)"
        return f"{name}({', '.join(shapes)})"

    def _operator(self, node: exp.Expr) -> str:
        if isinstance(node, exp.In) and node.expressions:
            listed = sorted(set(map(self._shape, node.expressions)))
            return f"{self._shape(node.this)} in ({', '.join(listed)})"
        shapes = list(map(self._shape, _children(node)))
        name = " ".join([_CALLS[type(node)], *(flag for flag in _FLAGS if node.args.get(flag) is True)])
        return f"{name}({', '.join(shapes)})" if shapes else name

    def _branches(self, node: exp.Expr) -> str:
        """IIF(a, b, c) is CASE WHEN a THEN b ELSE c, and CASE x WHEN y is CASE WHEN x = y."""
        subject, branches, otherwise = _parts_of_conditional(node)
        words = []
        for test, outcome in branches:
            shape = self._shape(test)
            if subject is not None:
                shape = _comparison("=", self._shape(subject), shape)
            words.append(f"when {shape} then {self._shape(outcome)}")
        if otherwise is not None and _is_conditional(otherwise):
            words.append(self._branches(otherwise))
        elif otherwise is not None and not isinstance(otherwise, exp.Null):
            words.append(f"else {self._shape(otherwise)}")
        return " ".join(words)

    def _masked(self, node: exp.Expr) -> exp.Expr:
        """A copy without aliases, in which each name, value and operand has become its shape."""

        def masked(argument: object) -> object:
            if isinstance(argument, list):
                return list(map(masked, argument))
            if not isinstance(argument, exp.Expr):
                return argument
            if isinstance(argument, exp.TableAlias):
                return exp.TableAlias()
            if isinstance(argument, exp.Var | exp.DataType | exp.JSONPath):  # these hold keywords
                return argument.copy()
            is_operand = isinstance(
                argument, exp.Condition | exp.Query | exp.Identifier | exp.Table | exp.Alias
            )
            is_listing = isinstance(argument, exp.In) and isinstance(node, exp.Pivot)
            return exp.var(self._shape(argument)) if is_operand or is_listing else self._masked(argument)

        arguments = {name: masked(each) for name, each in node.args.items()}
        if not isinstance(node, exp.Lateral) or not node.args.get("view"):  # which can't do without one
            arguments.pop("alias", None)
        return type(node)(**arguments)


def _is_value(node: exp.Expr) -> bool:
    return isinstance(node, _VALUES) or (
        isinstance(node, exp.Neg | exp.Cast) and isinstance(node.this, _VALUES)
    )


def _is_conditional(node: exp.Expr) -> bool:
    if isinstance(node, exp.Anonymous):
        return node.name.lower() in _CONDITIONALS and len(node.expressions) in (2, 3)
    return isinstance(node, exp.If | exp.Case)


def _parts_of_conditional(
    node: exp.Expr,
) -> tuple[exp.Expr | None, Sequence[tuple[exp.Expr, exp.Expr]], exp.Expr | None]:
    """The subject of a CASE, if it has one; each test with its outcome; and the outcome if all fail."""
    if isinstance(node, exp.Case):
        return (
            node.this,
            [(each.this, each.args["true"]) for each in node.args["ifs"]],
            node.args.get("default"),
        )
    if isinstance(node, exp.If):
        return None, [(node.this, node.args["true"])], node.args.get("false")
    test, outcome, *rest = node.expressions
    return None, [(test, outcome)], rest[0] if rest else None


def _limit(limit: exp.Limit | exp.Fetch) -> str:
    count = limit.args.get("expression") or limit.args.get("count")
    words = ["1" if count is None or count.unnest().name == "1" else "k"]
    if options := limit.args.get("limit_options"):
        words += [word.replace("_", " ") for word in ("percent", "with_ties") if options.args.get(word)]
    return f"limit({' '.join(words)})"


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


def _links(count: int) -> str:
    return "_ = _" if count == 1 else f"({' and '.join(['_ = _'] * count)})"


def _comparison(symbol: str, left: str, right: str) -> str:
    """Write a comparison with any value or subquery on the right, and else in one fixed direction."""
    first, second = ((side == _VALUE, side.startswith("(select"), side) for side in (left, right))
    if first > second or (first == second and symbol in ("<", "<=")):
        return f"{right} {_MIRRORED.get(symbol, symbol)} {left}"
    return f"{left} {symbol} {right}"


def _nodes(value: object) -> list[exp.Expr]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, exp.Expr)]


def _children(node: exp.Expr) -> list[exp.Expr]:
    return [child for child in node.iter_expressions() if not isinstance(child, exp.TableAlias)]
