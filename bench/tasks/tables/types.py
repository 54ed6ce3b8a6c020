"""Labelled pairs of tables, and a corpus of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self, SupportsIndex

from twinbench.core.hashing import digest
from twinbench.core.perturbations import Perturbation
from twinbench.core.table import Table


@dataclass(frozen=True)
class Pair:
    """A judgment on two tables, named by id."""

    query: str
    candidate: str
    label: bool  # True is similar
    grade: float  # the gain in NDCG: 0 is irrelevant
    group: str  # a query, topic or task: the unit of the disjoint split and of the bootstrap
    fold: int | None = None  # from 0, where the corpus ships folds


@dataclass(frozen=True)
class TableCorpus:
    """What a dataset of the table task loads: tables by id, and judgments on pairs of them."""

    task: ClassVar[str] = "tables"

    tables: Mapping[str, Table]
    pairs: tuple[Pair, ...]
    # What the adapter left out, counted by reason.
    dropped: Mapping[str, int] = field(default_factory=dict)
    # By id, in a perturbed corpus alone: the digest of each table before it was changed.
    original_digests: Mapping[str, str] | None = None

    def with_tables(self, perturbation: Perturbation) -> Self:
        """The same pairs and folds, on the changed tables."""
        tables = {name: perturbation.change(table) for name, table in self.tables.items()}
        return replace(self, tables=tables, original_digests=self.digests)

    @cached_property
    def digests(self) -> dict[str, str]:
        """The digest of each table, by id. Two ids with one digest are the same table."""
        return {name: table.digest for name, table in self.tables.items()}

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the judged tables and their labels: equal fingerprints make results comparable."""
        pairs = [vars(pair).values() for pair in self.pairs]
        judged = [
            (query, self.digests[query], candidate, self.digests[candidate], bool(label), float(grade), *rest)
            for query, candidate, label, grade, *rest in pairs
        ]
        return digest(sorted(map(digest, judged)))[:16]


def table_pairs(corpus: TableCorpus, items: Iterable[SupportsIndex]) -> list[tuple[Table, Table]]:
    """The two tables of the pair at each of these positions, which is all that a method sees of a pair."""
    pairs = (corpus.pairs[item] for item in items)
    return [(corpus.tables[pair.query], corpus.tables[pair.candidate]) for pair in pairs]
