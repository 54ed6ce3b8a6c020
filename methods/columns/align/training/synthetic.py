"""Labelled pairs of tables that a program makes from unlabelled tables, or by withholding parts of tables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product, zip_longest
from random import Random

from twinbench.core.table import Table
from twinbench.methods.columns.align.training.disguises import FLAG_SPELLINGS, Disguiser
from twinbench.methods.features.columns.headers import header_words
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.tasks.columns.types import ColumnCorpus, MatchedTables

_MOST_ROWS = 30


@dataclass(frozen=True)
class _Column:
    origin: str  # its first name: columns of one origin match
    header: str
    cells: Sequence[str]


def disguised_corpus(tables: Sequence[Table], size: int, lexicon: Lexicon, seed: int = 0) -> ColumnCorpus:
    """`size` pairs. Most are two tables of one schema, one of them disguised. The rest are unrelated."""
    random = Random(seed)
    maker = _PairMaker(tables, Disguiser(lexicon, random), random)
    made, pairs = {}, []
    for number in range(size):
        is_related = random.random() < 0.75
        left, right = maker.related() if is_related else (maker.any_columns(), maker.any_columns())
        matches, judged = [], []
        for (row, ours), (column, theirs) in product(enumerate(left), enumerate(right)):
            if is_related and ours.origin == theirs.origin:
                matches.append((row, column))
            # Unrelated tables may well both have a date or a name, and nothing says whether those match.
            if is_related or set(header_words(ours.origin)).isdisjoint(header_words(theirs.origin)):
                judged.append((row, column))
        sides = f"{number}/left", f"{number}/right"
        for name, columns in zip(sides, (left, right), strict=True):
            table = _table_of([(each.header, *each.cells) for each in columns])
            made[name] = _with_less(table, random) if random.random() < 0.15 else table
        pairs.append(MatchedTables(*sides, tuple(matches), str(number), tuple(judged)))
    return ColumnCorpus(made, tuple(pairs))


def with_parts_withheld(corpus: ColumnCorpus, seed: int = 0) -> ColumnCorpus:
    """The corpus in which each right table lacks its headers, its rows, or some columns' cells."""
    random = Random(seed)
    tables, pairs = dict(corpus.tables), []
    for pair in corpus.pairs:
        name = f"{pair.right}/withheld {random.randrange(3)}"
        if name not in tables:
            tables[name] = _with_less(corpus.tables[pair.right], random)
        pairs.append(replace(pair, right=name))
    return ColumnCorpus(tables, tuple(pairs))


def _with_less(table: Table, random: Random) -> Table:
    way = random.choice(["no headers", "no rows", "empty columns", "empty columns"])
    if way == "no rows":
        return Table.of([table.header])
    if way == "no headers":
        return Table.of([[f"Column {number + 1}" for number in range(len(table.header))], *table.body])
    return _table_of([column[:1] if random.random() < 0.5 else column for column in table.columns])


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

    def any_columns(self) -> list[_Column]:
        """A table's columns, now and then with flags."""
        header = self._random.choice(self._schemas)
        rows = self._random.choice(self._by_schema[header]).body
        return self._columns(header, rows, self._flag_names(header))

    def related(self) -> tuple[list[_Column], list[_Column]]:
        """Two tables of one schema, or two samples of one table. Each side may lack some columns."""
        random = self._random
        header = random.choice(self._schemas)
        first, second = (random.choice(self._by_schema[header]).body for _ in range(2))
        if first == second and random.random() < 0.85:
            first, second = first[: len(first) // 2], first[len(first) // 2 :]
        flags = self._flag_names(header)
        left, right = (self._columns(header, rows, flags) for rows in (first, second))

        kept_share = random.choice([1, 0.8, 0.6])
        left, right = (
            [each for each in side if random.random() < kept_share] or side for side in (left, right)
        )
        if random.random() < 0.3:
            right += [each for each in self.any_columns() if each.origin not in header + flags][:4]

        renamed_share, rewritten_share = random.choice([0.2, 0.6, 1]), random.choice([0, 0.7])
        subject = random.choice(random.choice(self._schemas))
        for position, column in enumerate(right):
            if random.random() < renamed_share:
                column = replace(column, header=self._disguiser.name(column.header, subject))
            if random.random() < rewritten_share:
                column = replace(column, cells=self._disguiser.cells(column.cells))
            right[position] = column
        return left, right

    def _flag_names(self, header: Sequence[str]) -> tuple[str, ...]:
        """Names for columns of yes and no, which the unlabelled tables seldom have."""
        count = self._random.choice([0, 0, 0, 0, 2, 4])
        names = (self._random.choice(self._random.choice(self._schemas)) for _ in range(count))
        return tuple(name for name in dict.fromkeys(names) if name not in header)

    def _columns(
        self, header: Sequence[str], rows: Sequence[Sequence[str]], flags: Sequence[str]
    ) -> list[_Column]:
        rows = self._random.sample(rows, min(len(rows), self._random.choice([3, _MOST_ROWS, _MOST_ROWS])))
        columns = [
            _Column(name, name, [row[position] for row in rows]) for position, name in enumerate(header)
        ]
        spellings = self._random.choice(FLAG_SPELLINGS)
        return columns + [_Column(name, name, self._random.choices(spellings, k=len(rows))) for name in flags]
