"""From judgments, with the names that a user typed, to the queries of a lake."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from twinbench.core.hashing import digest
from twinbench.core.problems import problem, quoted
from twinbench.core.wording import first_few
from twinbench.tasks.search.names import Spellings
from twinbench.tasks.search.types import Query

_MOST_NAMED = 10  # missing tables, in a message


class Judgment(NamedTuple):
    """A table's grade for a query, with both names as the file spells them."""

    line: int | None
    query: str
    table: str
    grade: float
    group: str = ""


def judged_queries(
    path: Path,
    judgments: Iterable[Judgment],
    lake: Sequence[str],
    query_tables: Sequence[str],
    dropped: Counter[str],
    notes: list[str],
    *,
    ignore_missing: bool,
) -> Iterator[Query]:
    """The queries, with the ids of their tables. They are made lazily, so the ids may be filled in later."""
    in_lake, in_queries = Spellings(lake), Spellings(query_tables)

    def table_id(typed: str, line: int | None, *known: Spellings) -> str | None:
        fits = next(filter(None, (spellings.fits(typed) for spellings in known)), [None])
        if len(fits) > 1:
            cause = f"{quoted(typed)} could be {quoted(str(fits[0]))} or {quoted(str(fits[1]))}."
            raise problem(path, line, f"{cause} Write the full name.")
        return fits[0]

    grades: dict[str, dict[str, float]] = defaultdict(dict)
    groups: dict[str, str] = {}
    missing: set[str] = set()
    for line, typed_query, typed_table, grade, group in judgments:
        query, table = table_id(typed_query, line, in_queries, in_lake), table_id(typed_table, line, in_lake)
        if query is None or table is None:
            dropped["judgments on missing tables"] += 1
            # A query is never its own hit, and an irrelevant table that is missing changes no judgment.
            if query is None or (grade > 0 and typed_table != typed_query):
                missing.add(typed_table if query else typed_query)
        elif grades[query].setdefault(table, grade) != grade:
            cause = f"Contradictory labels for {quoted(typed_query)} and {quoted(typed_table)}."
            raise problem(path, line, f"{cause} Remove one.")
        elif groups.setdefault(query, group) != group:
            raise problem(path, line, f"{quoted(typed_query)} is in two groups. Give a query one group.")
    if missing:
        named = first_few(list(map(quoted, sorted(missing))), _MOST_NAMED)
        if not ignore_missing:
            cure = 'Add them, or put missing_tables = "ignore" in dataset.toml to go on without them.'
            raise problem(path, None, f"Labelled tables are missing or can't be read: {named}. {cure}")
        notes.append(f"Labelled tables that are missing are left out: {named}.")
    for query, graded in grades.items():
        yield Query(query, graded, groups[query] or _default_group(query, graded))


def _default_group(query: str, grades: Mapping[str, float]) -> str:
    """Queries that are relevant to the same tables are no independent trials, so they share a group."""
    return digest(sorted({name for name, grade in grades.items() if grade > 0} | {query}))
