"""Labelled pairs of tables that a program makes from unlabelled tables, or by withholding parts of tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product, zip_longest
from random import Random
from typing import TypeAlias

from twinbench.core.table import Table
from twinbench.methods.columns.align.training.disguises import FLAG_SPELLINGS, Disguiser
from twinbench.methods.features.columns.headers import header_words
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.values import read_column
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables

_MOST_ROWS = 30


@dataclass(frozen=True)
class _TracedColumn:
    origin: str  # its first name: columns of one origin match
    schema: Sequence[str]  # the header of the table that it came from
    header: str
    cells: Sequence[str]


_Sides: TypeAlias = tuple[list[_TracedColumn], list[_TracedColumn]]


def disguised_corpus(tables: Sequence[Table], size: int, lexicon: Lexicon, seed: int = 0) -> ColumnCorpus:
    """`size` synthetic pairs. Two columns match if they had the same name before one was disguised."""
    random = Random(seed)
    maker = _PairMaker(tables, Disguiser(lexicon, random), random)
    made, pairs = {}, []
    for number in range(size):
        [make] = random.choices([maker.of_one_schema, maker.sharing_a_name, maker.unrelated], [5, 3, 2])
        left, right = make()
        matches, judged = [], []
        for (row, ours), (column, theirs) in product(enumerate(left), enumerate(right)):
            if ours.origin == theirs.origin:
                matches.append((row, column))
            if ours.origin == theirs.origin or _surely_differ(ours, theirs):
                judged.append((row, column))
        sides = f"left/{number}", f"right/{number}"
        both_lack_headers = random.random() < 0.06
        for name, columns in zip(sides, (left, right), strict=True):
            table = _table_of([(each.header, *each.cells) for each in columns])
            if both_lack_headers:
                table = _without_headers(table)
            elif random.random() < 0.15:
                table = _with_less(table, random)
            made[name] = table
        pairs.append(MatchedTables(*sides, tuple(matches), str(number), tuple(judged)))
    return ColumnCorpus(made, tuple(pairs))


def with_parts_withheld(corpus: ColumnCorpus, seed: int = 0) -> ColumnCorpus:
    """The corpus in which each right table lacks its headers, its rows, or some columns' cells."""
    random = Random(seed)
    tables, pairs = dict(corpus.tables), []
    for pair in corpus.pairs:
        name = f"withheld {random.randrange(3)}/{pair.right}"
        if name not in tables:
            tables[name] = _with_less(corpus.tables[pair.right], random)
        pairs.append(replace(pair, right=name))
    return ColumnCorpus(tables, tuple(pairs))


def _surely_differ(first: _TracedColumn, second: _TracedColumn) -> bool:
    """Nothing says whether one table's "Date" is another's "Release date", so such pairs aren't judged."""
    share_no_word = set(header_words(first.origin)).isdisjoint(header_words(second.origin))
    return first.schema == second.schema or share_no_word


def _siblings(columns: Sequence[_TracedColumn]) -> list[tuple[int, int]]:
    """The positions of each two columns of one kind. If some also share a word, only those."""
    pairs = list(combinations(range(len(columns)), 2))
    words = [set(header_words(column.header)) for column in columns]
    kinds = [read_column(column.cells).kind for column in columns]
    of_one_kind = [(first, second) for first, second in pairs if kinds[first] == kinds[second]]
    return [(first, second) for first, second in of_one_kind if words[first] & words[second]] or of_one_kind


def _with_less(table: Table, random: Random) -> Table:
    way = random.choice(["no headers", "no rows", "empty columns", "empty columns"])
    if way == "no rows":
        return Table.of([table.header])
    if way == "no headers":
        return _without_headers(table)
    return _table_of([column[:1] if random.random() < 0.5 else column for column in table.columns])


def _without_headers(table: Table) -> Table:
    return Table.of([[f"Column {number + 1}" for number in range(len(table.header))], *table.body])


def _table_of(columns: Sequence[Sequence[str]]) -> Table:
    return Table.of(zip_longest(*columns, fillvalue=""))


class _PairMaker:
    def __init__(self, tables: Sequence[Table], disguiser: Disguiser, random: Random) -> None:
        self._disguiser = disguiser
        self._random = random
        self._by_schema = defaultdict(list)
        for table in tables:
            if len(table.body) >= 6 and len(set(table.header)) == len(table.header) >= 3:
                self._by_schema[table.header].append(table)
        # Each schema is as likely as any other, so that the many tables of sports results don't prevail.
        self._schemas = list(self._by_schema)
        by_name = defaultdict(list)
        for schema in self._schemas:
            for name in schema:
                by_name[name].append(schema)
        self._schemas_sharing_a_name = [schemas for schemas in by_name.values() if len(schemas) >= 4]

    def of_one_schema(self) -> _Sides:
        """Two tables of one schema, or two samples of one table. Each side may lack some columns."""
        random = self._random
        schema = random.choice(self._schemas)
        first, second = (random.choice(self._by_schema[schema]).body for _ in range(2))
        if first == second and random.random() < 0.85:
            first, second = first[: len(first) // 2], first[len(first) // 2 :]
        flags = self._flag_names(schema)
        kept_share = random.choice([1, 0.8, 0.6])
        left, right = (self._columns(schema, rows, flags) for rows in (first, second))

        # Near misses: the sides have "Home team" and "Away team", though all else may match.
        if random.random() < 0.3:
            position = random.randrange(len(schema))
            names = self._disguiser.opposed_names(schema[position])
            for side, name in zip((left, right), names, strict=True):
                side[position] = replace(side[position], origin=name, header=name)
        if (siblings := _siblings(left)) and random.random() < 0.6:
            ours, theirs = random.choice(siblings)
            del left[theirs], right[ours]

        left, right = self._some(left, kept_share), self._some(right, kept_share)
        return left, self._disguised(self._with_strangers(right))

    def sharing_a_name(self) -> _Sides:
        """Tables of two schemas that have a column's name in common, and mostly little else."""
        schemas = self._random.choice(self._schemas_sharing_a_name)
        left, right = map(self._table_columns, self._random.sample(schemas, 2))
        return left, self._disguised(self._with_strangers(right))

    def unrelated(self) -> _Sides:
        """Any two tables."""
        left, right = map(self._table_columns, self._random.sample(self._schemas, 2))
        return left, right

    def _some(self, columns: list[_TracedColumn], share: float) -> list[_TracedColumn]:
        return [each for each in columns if self._random.random() < share] or columns

    def _with_strangers(self, columns: list[_TracedColumn]) -> list[_TracedColumn]:
        """Now and then, add the columns of other tables, as a wide table has many without a match."""
        by_origin = {column.origin: column for column in columns}
        for schema in self._random.sample(self._schemas, self._random.choices([0, 1, 12], [70, 26, 4])[0]):
            for column in self._table_columns(schema):
                by_origin.setdefault(column.origin, column)
        return list(by_origin.values())

    def _disguised(self, columns: list[_TracedColumn]) -> list[_TracedColumn]:
        random = self._random
        renamed_share, rewritten_share = random.choice([0.2, 0.6, 1]), random.choice([0, 0.7])
        subject = random.choice(random.choice(self._schemas))
        disguised = []
        for column in columns:
            if random.random() < renamed_share:
                column = replace(column, header=self._disguiser.name(column.header, subject))
            if random.random() < rewritten_share:
                column = replace(column, cells=self._disguiser.cells(column.cells))
            disguised.append(column)
        return disguised

    def _table_columns(self, schema: tuple[str, ...]) -> list[_TracedColumn]:
        table = self._random.choice(self._by_schema[schema])
        return self._columns(schema, table.body, self._flag_names(schema))

    def _flag_names(self, schema: Sequence[str]) -> list[str]:
        """Names for columns of yes and no, which the unlabelled tables seldom have."""
        count = self._random.choice([0, 0, 0, 0, 2, 4])
        names = (self._random.choice(self._random.choice(self._schemas)) for _ in range(count))
        return [name for name in dict.fromkeys(names) if name not in schema]

    def _columns(
        self, schema: Sequence[str], rows: Sequence[Sequence[str]], flags: Sequence[str]
    ) -> list[_TracedColumn]:
        random = self._random
        rows = random.sample(rows, min(len(rows), random.choice([3, _MOST_ROWS, _MOST_ROWS])))
        cells = dict(zip(schema, map(list, zip(*rows, strict=True)), strict=True))
        spellings = random.choice(FLAG_SPELLINGS)
        cells |= {name: random.choices(spellings, k=len(rows)) for name in flags}
        return [_TracedColumn(name, schema, name, cells[name]) for name in cells]
