"""Keeps the tables that methods are designed on off the boards."""

from collections.abc import Mapping

from twinbench.core.table import Table
from twinbench.tasks.tables.types import TableCorpus


def board_tables(
    tables: Mapping[str, Table], development: TableCorpus
) -> tuple[dict[str, Table], dict[str, int]]:
    """The tables whose cells no development table has, and the count of the others, under its reason."""
    seen = {table.rows for table in development.tables.values()}
    kept = {name: table for name, table in tables.items() if table.rows not in seen}
    return kept, {"tables of the development lake": len(tables) - len(kept)}
