"""A board with no labels: queries are cut from a lake's own tables, and should find what is left of them."""

import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from twinbench.core.contracts import Dataset, DatasetCard
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.registry import DatasetReference, find_dataset
from twinbench.core.table import Table
from twinbench.datasets.search.cache import cached_lake
from twinbench.tasks.search.lake import RecordFile
from twinbench.tasks.search.slices import some_columns
from twinbench.tasks.search.types import Query, SearchCorpus

VERSION = 1  # raise it when the same tables give other queries
MOST_SOURCES = 200  # tables that queries are cut from
FEWEST_ROWS = 4  # distinct data rows of a source
MOST_QUERY_ROWS = 50
NOTE = (
    "The labels are synthetic: each query was cut from a table of the lake, and only that table is relevant."
)


def abbreviated(name: str) -> str:
    """As a database might have it: "Customer name" gives "cstm_nm"."""
    words = re.findall(r"[^\s_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return "_".join((word[0] + re.sub("[aeiou]", "", word[1:]))[:4] for word in words)


_HEADERS: dict[str, Callable[[str], str]] = {
    "headers kept": lambda name: name,
    "headers abbreviated": abbreviated,
    "headers removed": lambda name: "",
}


def cut_card(card: DatasetCard) -> DatasetCard:
    """The card of a lake whose queries are cut from its tables."""
    caveat = "It measures finding another part of the same table. A related table counts as a wrong hit."
    labelled_by = "Nobody: the queries are cut from the tables, so the labels are synthetic"
    return card.model_copy(update={"labelled_by": labelled_by, "synthetic": True, "caveats": (NOTE, caveat)})


class CutLake(Dataset):
    """Any lake as a board with no labels, as a folder of its tables alone would be.

    Args:
        lake: The name of a lake, or its folder. Its queries and judgments aren't used.
    """

    def __init__(self, lake: DatasetReference) -> None:
        found = find_dataset(lake)
        self._name, self._adapter = found.name, found.adapter
        self.card = cut_card(found.adapter.card)

    def load(self) -> SearchCorpus:
        """Each query comes in three kinds: with its headers kept, abbreviated and removed."""
        corpus = self._adapter.load()
        if not isinstance(corpus, SearchCorpus):
            raise UserError(f"{self._name} is not a lake. Name one of the search task's datasets.")
        tables = ((names[0], table) for names, table in zip(corpus.names, corpus.lake, strict=True))
        # The name must be this lake's own, since a perturbed copy replaces any other of the same name.
        name = f"cut-{digest(corpus.fingerprint, corpus.names)[:12]}"
        return cached_lake(name, lambda folder: cut_lake(tables, folder), VERSION)


def cut_lake(
    tables: Iterable[tuple[str, Table]],
    folder: Path | None = None,
    dropped: Counter[str] | None = None,
    notes: Sequence[str] = (),
) -> SearchCorpus:
    """From (id, table) pairs, by their content alone. `dropped` and `notes` are read after them."""
    names: list[tuple[str, str]] = []  # each table's id, and a digest that it shares with its copies
    sources: set[str] = set()

    def packed() -> Iterator[bytes]:
        for name, table in tables:
            rows = _distinct_rows(table)
            names.append((name, digest(sorted(rows))))
            if len(rows) >= FEWEST_ROWS:
                sources.add(names[-1][1])
            yield table.pack()

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        spooled = RecordFile.write(Path(scratch), packed())
        if not sources or len({key for _, key in names}) < 2:
            raise UserError(
                f"With no labels, a lake needs two different tables, and one with {FEWEST_ROWS} different "
                "rows to cut a query from. Add tables, or add labels."
            )
        chosen = set(sorted(sources)[:MOST_SOURCES])
        copies: dict[str, list[int]] = defaultdict(list)
        for record, (_, key) in enumerate(names):
            if key in chosen:
                copies[key].append(record)
        queries, query_tables = [], {}
        for key, records in copies.items():
            # Whichever copy comes first in content gives the columns and their names.
            source, record = min(
                ((Table.unpack(spooled[each]), each) for each in records), key=lambda x: x[0].digest
            )
            part = _query_part(source, key)
            for kind, rename in _HEADERS.items():
                name = f"{names[record][0]} ({kind})"
                query_tables[name] = Table("", (tuple(map(rename, part.header)), *part.body))
                queries.append(Query(name, {names[each][0]: 1.0 for each in records}, key, kind=kind))

        def lake() -> Iterator[tuple[str, Table]]:
            for record, (name, key) in enumerate(names):
                table = Table.unpack(spooled[record])
                yield name, _remainder(table, key) if key in chosen else table

        return SearchCorpus.of(
            lake(), queries, query_tables, dropped=dropped, notes=[NOTE, *notes], folder=folder
        )


def _row_key(row: tuple[str, ...]) -> tuple[str, ...]:
    """The same for any order of the columns."""
    return tuple(sorted(row))


def _distinct_rows(table: Table) -> dict[tuple[str, ...], tuple[str, ...]]:
    return {_row_key(row): row for row in table.body if any(row)}


def _taken_rows(table: Table, key: str) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Half of the distinct rows, shuffled: the same ones from every copy."""
    rows = _distinct_rows(table)
    taken = random.Random(key).sample(sorted(rows), min(len(rows) // 2, MOST_QUERY_ROWS))
    return {each: rows[each] for each in taken}


def _query_part(table: Table, key: str) -> Table:
    """It has no caption, which would give its source away."""
    return some_columns(Table("", (table.header, *_taken_rows(table, key).values())), random.Random(key))


def _remainder(table: Table, key: str) -> Table:
    taken = _taken_rows(table, key)
    return Table(table.caption, (table.header, *(row for row in table.body if _row_key(row) not in taken)))
