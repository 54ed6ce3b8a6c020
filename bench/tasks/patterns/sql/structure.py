"""A query's pattern, skeleton, key and names, all from one parse."""

from functools import lru_cache
from typing import NamedTuple

from twinbench.core.errors import UserError
from twinbench.tasks.patterns.sql.names import names_of
from twinbench.tasks.patterns.sql.normal import normalise, unquote_strings
from twinbench.tasks.patterns.sql.parsing import parse_query
from twinbench.tasks.patterns.sql.patterns import pattern_of
from twinbench.tasks.patterns.sql.skeletons import query_key, skeleton_of
from twinbench.tasks.patterns.types import Pattern


class Structure(NamedTuple):
    """The fields of a `Question` that follow from its SQL."""

    pattern: Pattern
    skeleton: str
    query_key: str
    names: tuple[str, ...]


@lru_cache(maxsize=2**14)  # paraphrases share a query
def structure_of(sql: str, dialect: str = "sqlite") -> Structure:
    """The structure of one SELECT query. Anything else is a `UserError`."""
    try:
        parsed = parse_query(sql, dialect)
        skeleton, key = skeleton_of(parsed), query_key(parsed)
        unquote_strings(parsed)
        names = names_of(parsed.tree)
        return Structure(pattern_of(normalise(parsed), parsed.dialect), skeleton, key, names)
    except RecursionError:
        raise UserError("The SQL is nested too deeply. Simplify it, or give a pattern.") from None
