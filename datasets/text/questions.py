"""What the corpora share in which each question was written about one table."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from twinbench.core.table import Table, clean
from twinbench.tasks.text.types import TextCorpus, TextQuery

VERSION = 1  # raise it when a corpus is made differently here, or cached ones will keep the old
ONE_TABLE = "Only the table that a query was written about is relevant, though another may answer it too."


class TableQuestion(NamedTuple):
    """A query's id and text, and the id of its table."""

    id: str
    text: str
    table: str


def titled_table(rows: Iterable[Iterable[str]], *titles: str) -> Table:
    """Its caption is the titles, from the page's down to the section's."""
    caption = ": ".join(dict.fromkeys(filter(None, map(clean, titles))))
    return Table.of((map(clean, row) for row in rows), caption)


def corpus_of(
    tables: Mapping[str, Table],
    asked: Iterable[TableQuestion],
    folder: Path,
    on_board: Collection[Table] = (),
) -> TextCorpus:
    """The group is the relevant table. Tables with the cells of one `on_board` go, with their queries."""
    taken = {table.rows for table in on_board}
    kept = {name: table for name, table in tables.items() if table.rows not in taken}
    groups = {name: table.digest for name, table in kept.items()}
    queries = [
        TextQuery(each.id, clean(each.text), {each.table: 1}, groups[each.table])
        for each in asked
        if each.table in kept
    ]
    dropped = {"tables that are on the board": len(set(tables.values())) - len(set(kept.values()))}
    return TextCorpus.of_texts(kept, queries, dropped=dropped, folder=folder)
