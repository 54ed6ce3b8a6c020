"""The sets of columns in which the rows of a union's tables are looked up in each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, islice
from typing import NamedTuple

import numpy as np

from twinbench.core.arrays import Bools, Ints
from twinbench.core.row_hash import Hashes, text_hashes
from twinbench.methods.columns.stackability import ColumnSummary
from twinbench.serving.relations.lake.unions import Union

WHOLE_PROJECTIONS = 2  # the first of a schema's own, which cover all its columns
# Only a union of very many schemas reaches these limits. They keep the work linear in its size.
_MOST_PROJECTIONS, _SCHEMAS_INTERSECTED = 256, 24
_MOST_COLUMNS_PAIRED = 16


class _Projection(NamedTuple):
    """Some of a union's columns. Unless it is `ordered`, a row's hash doesn't tell which has which cell."""

    columns: frozenset[int]
    ordered: bool


@dataclass(frozen=True, slots=True)
class Projections:
    """Several ways to hash the rows of one schema's tables.

    Attributes:
        names: The names of the schema's columns.
        weights: The `columns` of `row_hashes`, and 0 for a column that is left out: (names, projections).
    """

    names: tuple[str, ...]
    weights: Hashes

    def __len__(self) -> int:
        return int(self.weights.shape[1])

    def hash_rows(self, cells: Hashes, names: Sequence[str]) -> Hashes:
        """The row hashes of a table whose columns have these `names`: (projections, rows)."""
        return np.asarray((cells @ self._weights_of(names)).T)

    def uses(self, names: Sequence[str]) -> Bools:
        """Whether each projection has each of a table's columns: (names, projections)."""
        return np.asarray(self._weights_of(names) != 0)

    def _weights_of(self, names: Sequence[str]) -> Hashes:
        if names == self.names:
            return self.weights
        positions = {name: position for position, name in enumerate(self.names)}
        return self.weights[[positions[name] for name in names]]


@dataclass(frozen=True, slots=True)
class SchemaProjections:
    """The projections that the tables of one schema are hashed under.

    Attributes:
        own: The projections under which their own probe rows are hashed.
        held: The projections under which all their rows are looked up among the probe rows of others.
    """

    tables: Ints
    own: Projections
    held: Projections


def projections_of(unions: Sequence[Union]) -> list[SchemaProjections]:
    """The projections of each schema of each union."""
    return [each for number, union in enumerate(unions) for each in _of_union(union, number)]


def _of_union(union: Union, number: int) -> Iterator[SchemaProjections]:
    width = 1 + max(max(columns.values()) for columns in union.columns)
    *hashes, any_column = (text_hashes(f"{number} {at}" for at in range(width + 1)) | np.uint64(1)).tolist()
    schemas = [
        {numbers[column.name]: column for column in member.schema}
        for member, numbers in zip(union.members, union.columns, strict=True)
    ]
    varied = {at for schema in schemas for at, column in schema.items() if column.is_varied}
    filled = [frozenset(at for at in schema if schema[at].kind != "empty") for schema in schemas]

    def projection(columns: frozenset[int]) -> _Projection:
        # Headers may be exchanged. But in any order, rows of few different values would all be equal.
        return _Projection(columns, varied.isdisjoint(columns))

    # A table with columns of its own is sought in those that it shares with another.
    shared: list[dict[_Projection, None]] = [{} for _ in schemas]
    for later, own in enumerate(filled):
        for earlier, other in enumerate(filled[: min(later, _SCHEMAS_INTERSECTED)]):
            both = own & other
            is_most = 2 * len(both) > min(len(own), len(other))
            if len(both) > 1 and is_most and own != other and not varied.isdisjoint(both):
                shared[later][projection(both)] = shared[earlier][projection(both)] = None
    by_last_column = defaultdict(list)
    for columns in dict.fromkeys(filter(None, filled)):
        by_last_column[max(columns)].append(columns)
    # The matcher may have paired a renamed table's columns wrongly, so two of them are sought in any two.
    anchors = [_anchors(schema) if _is_renamed(schema, schemas[0]) else [] for schema in schemas]
    has_anchors = any(anchors)

    for member, schema, own, in_part, anchor in zip(
        union.members, schemas, filled, shared, anchors, strict=True
    ):
        whole = [projection(own), _Projection(frozenset(schema), False)]
        narrower = (each for last in schema for each in by_last_column[last] if each <= schema.keys())
        pairs = combinations(_by_variety(schema)[:_MOST_COLUMNS_PAIRED], 2) if has_anchors else ()
        held = chain(
            whole,
            map(projection, narrower),
            in_part,
            (_Projection(frozenset(pair), False) for pair in pairs),
        )
        sought = [*whole, *(each for each in _first_few([*anchor, *in_part]) if each not in whole)]
        names = tuple(column.name for column in member.schema)
        weights = (
            [
                [(hashes[at] if ordered else any_column) if at in columns else 0 for columns, ordered in each]
                for at in schema
            ]
            for each in (sought, _first_few(held))
        )
        yield SchemaProjections(
            member.tables, *(Projections(names, np.array(each, np.uint64)) for each in weights)
        )


def _first_few(projections: Iterable[_Projection]) -> list[_Projection]:
    return list(dict.fromkeys(islice(projections, _MOST_PROJECTIONS)))


def _is_renamed(schema: dict[int, ColumnSummary], first: dict[int, ColumnSummary]) -> bool:
    return any(at in first and first[at].name != column.name for at, column in schema.items())


def _by_variety(schema: dict[int, ColumnSummary]) -> list[int]:
    return sorted(schema, key=lambda at: -schema[at].distinct)


def _anchors(schema: dict[int, ColumnSummary]) -> list[_Projection]:
    """The projection on a schema's two most varied columns, if they tell its rows apart."""
    columns = _by_variety(schema)[:2]
    if len(columns) < 2 or 2 * schema[columns[0]].distinct <= schema[columns[0]].rows:
        return []
    return [_Projection(frozenset(columns), False)]
