"""Tables for pretraining that overlap none under test."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from twinbench.core.table import Table
from twinbench.datasets.patterns.wikisql import training_tables

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def unlabelled_tables(under_test: Iterable[Table]) -> list[Table]:
    """WikiSQL's training tables, less those that overlap a table under test."""
    return without_overlaps(training_tables(), under_test)


def without_overlaps(tables: Iterable[Table], under_test: Iterable[Table]) -> list[Table]:
    """Two tables overlap if they share at least half of the distinct data rows of either."""
    tested = [_rows(table) for table in under_test]
    holders = defaultdict(list)
    for position, rows in enumerate(tested):
        for row in rows:
            holders[row].append(position)

    def overlaps(rows: set[str]) -> bool:
        shared = Counter(position for row in rows for position in holders.get(row, ()))
        return any(2 * count >= min(len(rows), len(tested[position])) for position, count in shared.items())

    return [table for table in tables if not overlaps(_rows(table))]


def _rows(table: Table) -> set[str]:
    """Letters and digits only: copies of one table differ in case, spacing and punctuation."""
    return {_NOT_ALPHANUMERIC.sub("", "".join(row)).casefold() for row in table.body or table.rows} - {""}
