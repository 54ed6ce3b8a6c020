"""A lake, its queries and their judgments."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Self, TypeAlias

import numpy as np

from twinbench.core.errors import UserError
from twinbench.core.exchange import exported_id
from twinbench.core.hashing import digest
from twinbench.core.perturbations import Perturbation
from twinbench.core.table import Table
from twinbench.tasks.search.lake import RecordFile, unpacked

NamedTables: TypeAlias = Mapping[str, Table] | Iterable[tuple[str, Table]]
Queries: TypeAlias = Sequence[Table | str]  # all tables, or all texts


@dataclass(frozen=True)
class Query:
    """A query and its judgments.

    Attributes:
        table: The id of its table.
        grades: By id, each table's gain in NDCG. One with 0, or with none, is irrelevant.
        group: The unit of the bootstrap. By default the query is alone in its own.
        ignored: The ids of tables that are neither right nor wrong. They are taken out of its ranking.
        kind: A result also holds the scores of each kind of query.
        judged_only: Whether only the tables in `grades` are ranked for it. All others are then ignored.
    """

    table: str
    grades: Mapping[str, float]
    group: str | None = None
    ignored: frozenset[str] = frozenset()
    kind: str = ""
    judged_only: bool = False


@dataclass(frozen=True)
class JudgedQuery:
    """A query of a corpus. Tables are named by their positions in the lake."""

    id: str  # the exported id, which comes from its table's content
    names: tuple[str, ...]  # several where equal queries were merged
    record: int  # the position of its table among the corpus's packed tables
    group: str
    kind: str
    relevant: dict[int, float]  # the grades above 0
    ignored: tuple[int, ...]  # taken out of its ranking; the query's copies are among them


@dataclass(frozen=True)
class LakeContents:
    """All of a corpus but its tables' text."""

    # The first three have an item for each position in the lake.
    records: tuple[int, ...]  # the table's position among the packed tables
    ids: tuple[str, ...]  # its exported id, which comes from its content
    names: tuple[tuple[str, ...], ...]  # its ids in the source; several where equal tables were merged
    queries: tuple[JudgedQuery, ...]
    unanswerable: tuple[str, ...]  # the queries with no relevant table
    dropped: dict[str, int]  # what was left out, counted by reason
    fingerprint: str
    # Rankings that other systems' authors published: {system: {query id: table ids, the best first}}.
    quoted: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what every result on this corpus should say


@dataclass(frozen=True)
class SearchCorpus:
    """A lake with judged queries. Make one with `SearchCorpus.of`.

    Equal tables are merged, and tables and queries are ordered by content, so ids decide nothing.
    """

    task: ClassVar[str] = "search"

    packed: RecordFile | Sequence[bytes]
    contents: LakeContents

    @classmethod
    def of(
        cls,
        tables: NamedTables,
        queries: Iterable[Query],
        query_tables: NamedTables = (),
        *,
        dropped: Mapping[str, int] | None = None,
        quoted: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
        notes: Sequence[str] = (),
        folder: Path | None = None,
    ) -> Self:
        """Pack a lake as it streams by.

        Args:
            tables: The lake, by id: a mapping, or (id, table) pairs, which are gone through once.
            queries: One with no relevant table is left out and counted. They are read after the tables,
                and `dropped` and `notes` after them.
            query_tables: The queries' own tables, by id. A query that isn't here is a table of the lake.
            dropped: What the adapter left out, counted by reason.
            quoted: Other systems' published rankings: {system: {query id: table ids, the best first}}.
            notes: What every result on this corpus should say.
            folder: Where to write the packed tables. Without one they stay in memory.
        """
        lake: dict[str, str] = {}
        outside: dict[str, str] = {}
        records: dict[str, int] = {}
        cells: dict[str, str] = {}

        def distinct() -> Iterator[bytes]:
            for source, digests in ((tables, lake), (query_tables, outside)):
                for name, table in source.items() if isinstance(source, Mapping) else source:
                    if name in digests:
                        raise UserError(f"Two tables have the id '{name}'. Give each its own.")
                    # Long tables that differ can have one sample.
                    grid = digest(table.rows, table.checksum) if table.sampled_from else digest(table.rows)
                    content = digests[name] = digest(table.caption, grid)
                    # Another caption doesn't hide a copy, unless there is nothing below the header.
                    cells[content] = grid if table.body else content
                    if content not in records:
                        records[content] = len(records)
                        # A sheet's name can give the answer away, as a file's does.
                        yield (replace(table, sheet="") if table.sheet else table).pack()

        packed = RecordFile.write(folder, distinct()) if folder else list(distinct())
        contents = _arranged(lake, outside, records, cells, queries, dropped if dropped is not None else {})
        rankings = {
            system: {query: list(hits) for query, hits in run.items()}
            for system, run in (quoted or {}).items()
        }
        return cls(packed, replace(contents, quoted=rankings, notes=tuple(notes)))

    def with_tables(self, perturbation: Perturbation, folder: Path | None = None) -> Self:
        """The same queries and judgments, with each table changed in its position.

        Tables that become equal stay apart, and a query's ignored tables, itself among them, stay ignored.
        The changed tables are written to `folder`. Without one they stay in memory.
        """
        contents, kept = self.contents, self._records_of_texts()
        digests: list[str] = []

        def changed() -> Iterator[bytes]:
            for record, table in enumerate(unpacked(self.packed)):
                new = table if record in kept else perturbation.change(table)
                digests.append(new.digest)
                yield new.pack()

        def new_id(old: str) -> str:
            """The ids change, so that a ranking of the unchanged lake isn't mistaken for one of this."""
            return old[0] + digest(old, perturbation.name)[: len(old) - 1]

        packed = RecordFile.write(folder, changed()) if folder else list(changed())
        used = [*contents.records, *(query.record for query in contents.queries)]
        changed_contents = replace(
            contents,
            ids=tuple(map(new_id, contents.ids)),
            queries=tuple(replace(query, id=new_id(query.id)) for query in contents.queries),
            fingerprint=digest(contents.fingerprint, [digests[record] for record in used])[:16],
            quoted={},
        )
        return type(self)(packed, changed_contents)

    def _records_of_texts(self) -> set[int]:
        """The packed records that hold a query's text, which a perturbation leaves alone."""
        return set()

    @property
    def lake(self) -> Sequence[Table]:
        """The lake's tables by position. Each is decoded when it is asked for."""
        return unpacked(self.packed, np.array(self.contents.records))

    @property
    def names(self) -> tuple[tuple[str, ...], ...]:
        """The ids of the table at each position."""
        return self.contents.names

    @property
    def queries(self) -> tuple[JudgedQuery, ...]:
        """The queries with their judgments, which no method may see."""
        return self.contents.queries

    @property
    def query_tables(self) -> Sequence[Table]:
        """The table of each of `queries`. Each is decoded when it is asked for."""
        return unpacked(self.packed, np.array([query.record for query in self.queries]))

    @property
    def asked(self) -> Queries:
        """What a retriever is given for each query."""
        return self.query_tables

    @property
    def dropped(self) -> Mapping[str, int]:
        """What was left out, counted by reason."""
        return self.contents.dropped

    @property
    def fingerprint(self) -> str:
        """A digest of the tables' content and the judgments. Ids don't count."""
        return self.contents.fingerprint


def _arranged(
    lake: Mapping[str, str],
    outside: Mapping[str, str],
    records: Mapping[str, int],
    cells: Mapping[str, str],
    queries: Iterable[Query],
    dropped: Mapping[str, int],
) -> LakeContents:
    """Order the tables and queries by content, merge equal ones, and turn judged ids into positions.

    Args:
        lake: The digest of each table of the lake, by id.
        outside: The same for the queries' own tables.
        records: The position of each digest among the packed tables.
        cells: For each digest, a key that a table shares with its copies under other captions.
        queries: The queries with their judgments.
        dropped: What the adapter left out, counted by reason.
    """
    positions = {content: position for position, content in enumerate(sorted(set(lake.values())))}
    names: list[list[str]] = [[] for _ in positions]
    for name in sorted(lake):
        names[positions[lake[name]]].append(name)

    copies: dict[str, set[int]] = defaultdict(set)
    for each, position in positions.items():
        copies[cells[each]].add(position)

    unanswerable: list[str] = []
    repeated = 0
    judged: dict[tuple[str, str], JudgedQuery] = {}
    for query in sorted(queries, key=lambda each: each.table):
        content = outside.get(query.table) or lake.get(query.table)
        _check(query, content, lake)
        assert content is not None
        ignored = copies[cells[content]] | {positions[lake[name]] for name in query.ignored}
        # In rising order of grade, so that a merged table keeps its highest.
        grades = {
            positions[lake[name]]: float(grade)
            for name, grade in sorted(query.grades.items(), key=lambda item: item[1])
        }
        if query.judged_only:
            ignored |= set(positions.values()).difference(grades)
        relevant = {each: grades[each] for each in sorted(grades) if grades[each] > 0 and each not in ignored}
        key = content, digest(query.kind, list(relevant.items()), sorted(ignored))
        if not relevant:
            unanswerable.append(query.table)
        elif key in judged:
            repeated += 1
            judged[key] = replace(judged[key], names=(*judged[key].names, query.table))
        else:
            group = query.table if query.group is None else query.group
            judged[key] = JudgedQuery(
                f"q{content[:12]}",
                (query.table,),
                records[content],
                group,
                query.kind,
                relevant,
                tuple(sorted(ignored)),
            )
    if not judged:
        raise UserError("No query has a relevant table in the lake, other than itself. Check the judgments.")

    keys = sorted(judged)
    numbers: dict[str, int] = {}
    groups = [numbers.setdefault(judged[key].group, len(numbers)) for key in keys]
    left_out = {"queries with no relevant table": len(unanswerable), "queries that repeat another": repeated}
    return LakeContents(
        records=tuple(records[content] for content in positions),
        ids=tuple(map(exported_id, positions)),
        names=tuple(map(tuple, names)),
        queries=tuple(judged[key] for key in keys),
        unanswerable=tuple(unanswerable),
        dropped=dict(Counter(dropped) + Counter(left_out)),
        fingerprint=digest(list(positions), keys, groups)[:16],
    )


def _check(query: Query, content: str | None, lake: Mapping[str, str]) -> None:
    if content is None:
        raise UserError(f"The query '{query.table}' has no table. Add it to the lake or to the query tables.")
    if missing := sorted(name for name in (*query.grades, *query.ignored) if name not in lake):
        raise UserError(f"The query '{query.table}' judges '{missing[0]}', which isn't in the lake.")
    if not all(math.isfinite(grade) for grade in query.grades.values()):
        raise UserError(f"The query '{query.table}' has a grade that isn't a finite number.")
