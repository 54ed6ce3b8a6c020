"""Tables, labelled pairs of them, and a corpus of both."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import ClassVar

from twinbench.errors import UserError
from twinbench.hashing import digest


@dataclass(frozen=True)
class Table:
    """A caption and a rectangular grid of text, header first. It has no id: that would give answers away."""

    caption: str
    rows: tuple[tuple[str, ...], ...]

    def __post_init__(self) -> None:
        if not self.rows or not self.rows[0]:
            raise UserError("A table needs at least one cell.")
        if len(set(map(len, self.rows))) > 1:
            raise UserError("A table's rows must be equally long; Table.of() pads them.")

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]], caption: str = "") -> Table:
        """From any rows of text. Short rows are padded with empty cells."""
        grid = [tuple(row) for row in rows]
        width = max(map(len, grid), default=0)
        return cls(caption, tuple(row + ("",) * (width - len(row)) for row in grid))

    @property
    def header(self) -> tuple[str, ...]:
        return self.rows[0]

    @property
    def body(self) -> tuple[tuple[str, ...], ...]:
        return self.rows[1:]

    @property
    def columns(self) -> tuple[tuple[str, ...], ...]:
        """Each with its header cell first."""
        return tuple(zip(*self.rows, strict=True))

    @property
    def digest(self) -> str:
        return digest(self.caption, self.rows)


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
    task: ClassVar[str] = "tables"

    tables: Mapping[str, Table]
    pairs: tuple[Pair, ...]
    # What the adapter left out, counted by reason.
    dropped: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def digests(self) -> dict[str, str]:
        """By id. Two ids with one digest are the same table."""
        return {name: table.digest for name, table in self.tables.items()}

    @cached_property
    def fingerprint(self) -> str:
        pairs = [astuple(pair) for pair in self.pairs]
        judged = [
            (query, self.digests[query], candidate, self.digests[candidate], bool(label), float(grade), *rest)
            for query, candidate, label, grade, *rest in pairs
        ]
        return digest(sorted(map(digest, judged)))[:16]
