"""A query's skeleton, by the rules of DAIL-SQL (Gao et al. 2024), and the key that finds its copies."""

import re
from collections.abc import Iterator

from sqlglot import Token, TokenType, exp

from twinbench.core.hashing import digest
from twinbench.tasks.patterns.sql.parsing import Parsed

_JOIN_STARTS = {"join", "inner", "cross", "natural", "left", "right", "full", "outer"}
_CLAUSE_STARTS = {
    *("where", "group by", "having", "window", "qualify", "order by", "limit", "offset", "fetch"),
    *("union", "intersect", "except"),
}
_VALUES = (TokenType.NUMBER, TokenType.IDENTIFIER, TokenType.PLACEHOLDER)
_DEPTH = {"(": 1, ")": -1}
_COLLAPSED = (
    (re.compile(r"_(?: \. _)+"), "_"),
    (re.compile(r"_ \(\+\)|% \( _ \) s|(?<![_)] )% s\b"), "_"),  # Oracle's join mark, and Python's parameters
    (re.compile(r"(?<![_)] )(?<!end )- _|\. _"), "_"),  # -1 and .5
    (re.compile(r"_(?: , _)+"), "_"),
    (re.compile(r"_ (?:=|!=|<>|>|>=|<|<=) _"), "_"),
    (re.compile(r"where _(?: (?:and|or) _)+"), "where _"),
    (re.compile(r"order by \S+"), "order by _"),
)


def skeleton_of(query: Parsed) -> str:
    """The query's keywords and brackets, with `_` for names and values, and without aliases and joins."""
    skeleton = " ".join(_with_directions(list(_without_joins(_without_join_brackets(_masked(query))))))
    for pattern, shorter in _COLLAPSED:
        skeleton = pattern.sub(shorter, skeleton)
    return skeleton


def query_key(query: Parsed) -> str:
    """A key shared by queries that differ only in case, spacing, comments, quotes, aliases and qualifiers."""
    tokens = _without_aliases(query)
    aliases = {name.name.casefold() for name in query.names.values() if isinstance(name.parent, exp.Alias)}
    words = []
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        if TokenType.DOT not in (token.token_type, after and after.token_type):
            word = token.text.casefold()
            # Only a name can stand for an alias. In COUNT(*) AS count, the function doesn't.
            words.append("" if word in aliases and token.start in query.names else word)
    return digest(words)[:16]


def _is_alias(name: exp.Identifier) -> bool:
    if isinstance(name.parent, exp.TableAlias):
        return name.arg_key == "this" and not isinstance(name.parent.parent, exp.CTE)
    return name.arg_key == "alias"


def _without_aliases(query: Parsed) -> list[Token]:
    kept: list[Token] = []
    for token in query.tokens:
        if token.start in query.names and _is_alias(query.names[token.start]):
            if kept[-1].token_type == TokenType.ALIAS:
                kept.pop()
        elif token.token_type != TokenType.SEMICOLON:
            kept.append(token)
    return kept


def _masked(query: Parsed) -> list[str]:
    words: list[str] = []
    for token in _without_aliases(query):
        kind = token.token_type
        is_value = kind in _VALUES or kind.name.endswith("STRING")
        if words[-1:] in ([":"], ["@"], ["$"]) and words[-2:-1] != ["_"]:  # a parameter, such as :year
            words[-1] = "_"
            continue
        all_columns = kind == TokenType.STAR and words[-1] in ("select", "distinct", "all", "(", ",", ".")
        words.append("_" if is_value or all_columns or token.start in query.names else token.text.lower())
    return words


def _without_join_brackets(words: list[str]) -> list[str]:
    """FROM (a JOIN b) is FROM a JOIN b. The brackets of a subquery stay."""
    kept: list[str] = []
    dropped: list[bool] = []  # for each bracket that is open
    for word, after in zip(words, [*words[1:], ""], strict=True):
        if word == "(":
            dropped.append(kept[-1:] == ["from"] and after not in ("select", "with", "values"))
            if dropped[-1]:
                continue
        elif word == ")" and dropped and dropped.pop():
            continue
        kept.append(word)
    return kept


def _without_joins(words: list[str]) -> Iterator[str]:
    depth, join_depth = 0, None
    for word, after in zip(words, [*words[1:], ""], strict=True):
        depth += _DEPTH.get(word, 0)
        if join_depth is None:
            if word == "join" or (word in _JOIN_STARTS and after != "("):  # left( is a function
                join_depth = depth
        elif depth < join_depth or (depth == join_depth and word in _CLAUSE_STARTS):
            join_depth = None
        if join_depth is None:
            yield word


def _with_directions(words: list[str]) -> Iterator[str]:
    """Add `asc` at the end of each ORDER BY that names no direction."""
    depth, undirected = 0, set[int]()
    for word in words:
        if word in ("asc", "desc"):
            undirected.discard(depth)
        elif depth in undirected and (word in (")", "rows", "range") or word in _CLAUSE_STARTS):
            undirected.remove(depth)
            yield "asc"
        depth += _DEPTH.get(word, 0)
        if word == "order by":
            undirected.add(depth)
        yield word
    if undirected:
        yield "asc"
