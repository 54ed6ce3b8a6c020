"""Searching a lake for the columns that a column can be joined to."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats, Ints
from twinbench.core.errors import UserError
from twinbench.core.options import require_count
from twinbench.core.problems import quoted
from twinbench.core.progress import notice
from twinbench.core.table import Table, clean
from twinbench.datasets.readers.files import SAMPLE_ROWS
from twinbench.datasets.sampling.spool import has_all_rows
from twinbench.datasets.sources.references import one_table, shown
from twinbench.serving.answers import TableLike, Tabular
from twinbench.serving.index.freshness import check_sources
from twinbench.serving.index.joins.store import current_column_index
from twinbench.serving.index.opening import open_snapshot
from twinbench.serving.index.own_table import own_table_test
from twinbench.serving.index.snapshot import Snapshot
from twinbench.serving.joins.column_index import ColumnIndex
from twinbench.serving.joins.ranking import Column, join_score, name_likeness, table_title
from twinbench.serving.joins.value_sets import value_sets

LEAST_CONTAINMENT = 0.25
_SHORTLIST = 2000  # beyond so many candidates, only the likelier ones are scored


@dataclass(frozen=True)
class JoinHit:
    """A column of the lake that holds the query column's values.

    Attributes:
        table: Its table's name in the index.
        column: Its header.
        containment: The share of the query column's distinct values that it holds.
        score: From 0 to 1. It rises with the containment, and is highest for a key with a like name.
        position: In its table, from 0.
        unique: Whether none of its values is repeated, so that a join to it repeats no row. It is false
            where only a sample of its table could be read.
    """

    table: str
    column: str
    containment: float
    score: float
    position: int
    unique: bool


class JoinResult(list[JoinHit], Tabular):
    """The hits for one column, the best first."""

    fields = ("table", "column", "containment", "score", "position", "unique")

    def records(self) -> list[dict[str, Any]]:
        """A record for each hit."""
        return [asdict(hit) for hit in self]


def search_joins(
    query: TableLike, column: str | int, index: str | Path, k: int = 10, *, encoding: str | None = None
) -> JoinResult:
    """Find the indexed columns that contain a column's values, over all rows, with keys and like names first.

    The first call reads the index's long tables again, and keeps their values for later calls.

    Args:
        query: A path or a URL, with `#part` for one of several tables; a `Table`; or a data frame.
        column: Its header, or its position from 0.
        index: The index's folder.
        k: The most hits.
        encoding: Of the query, if it is a text file. Otherwise it is guessed where the file doesn't say.

    Returns:
        A list of `JoinHit`, the best first, with `to_frame()`. The column itself is left out.
    """
    require_count(k)
    with open_snapshot(Path(index).expanduser()) as snapshot:
        table = one_table(query, encoding=encoding, max_rows=SAMPLE_ROWS, every_row=True)
        position = _position_of(column, table)
        [values] = value_sets(table, [position])
        if not len(values.hashes):
            raise UserError(f"The column {quoted(table.header[position])} has no values. Name another.")
        if not has_all_rows(table):
            notice(f"The query is a sample of {table.row_count:,} rows. Give its file, for all of them.")

        columns = current_column_index(snapshot)
        _name_partial_tables(columns, snapshot)
        containment = columns.containment(values)
        found = np.flatnonzero(containment >= LEAST_CONTAINMENT)
        names = _names_by_key(snapshot, columns.columns["key"][found])

        is_own = own_table_test(query, table, snapshot)
        label = shown(query) if isinstance(query, str | os.PathLike) else ""
        own_name = next(filter(is_own, chain.from_iterable(names.values())), label)
        asked = Column(own_name, table.header[position], position, values.distinct, values.filled)
        shortlist = _shortlist(found, columns, containment, asked, names, max(_SHORTLIST, k + 1))

    hits = []
    for number in shortlist.tolist():
        share, is_sample = float(containment[number]), bool(columns.columns[number]["is_partial"])
        for candidate in _candidates(columns, number, names):
            if not (candidate.position == position and is_own(candidate.table)):
                score = round(join_score(asked, candidate, share), 6)
                unique = candidate.distinct == candidate.filled and not is_sample
                hits.append(
                    JoinHit(candidate.table, candidate.name, share, score, candidate.position, unique)
                )
    return JoinResult(sorted(hits, key=lambda hit: (-hit.score, hit.table, hit.position))[:k])


def _position_of(column: str | int, table: Table) -> int:
    """Find a column by its header, exactly or in any case, or by its position or number such as `#2`."""
    header = table.header
    if isinstance(column, str):
        name = clean(column)
        positions = [position for position, each in enumerate(header) if each == name]
        positions = positions or [at for at, each in enumerate(header) if each.casefold() == name.casefold()]
        if len(positions) == 1:
            return positions[0]
        if positions:
            numbers = " or ".join(f"'#{position + 1}'" for position in positions[:10])
            raise UserError(f"{len(positions)} columns are named {quoted(name)}. Give its number: {numbers}.")
        position = int(name[1:]) - 1 if name[:1] == "#" and name[1:].isdecimal() else -1
    else:
        position = column
    if not 0 <= position < len(header):
        known = ", ".join(map(quoted, header[:20])) + (", ..." if len(header) > 20 else "")
        raise UserError(f"The query has no column {quoted(str(column))}. Name one of {known}.")
    return position


def _names_by_key(snapshot: Snapshot, keys: Ints) -> dict[int, list[str]]:
    positions = np.flatnonzero(np.isin(snapshot.keys, keys)).tolist()
    if len(positions) <= _SHORTLIST:
        return {int(snapshot.keys[position]): snapshot.names(position) for position in positions}
    names: dict[int, list[str]] = {key: [] for key in keys.tolist()}
    key_at = snapshot.keys.tolist()
    for position, name in snapshot.all_names():  # one query is quicker than so many
        if key_at[position] in names:
            names[key_at[position]].append(name)
    return names


def _candidates(columns: ColumnIndex, number: int, names: dict[int, list[str]]) -> Iterator[Column]:
    """An indexed column as a candidate, once for each name that its table has."""
    record = columns.columns[number]
    counts = int(record["position"]), int(record["distinct"]), int(record["filled"])
    for table in names[int(record["key"])]:
        yield Column(table, columns.names[record["name"]], *counts)


def _shortlist(
    found: Ints,
    columns: ColumnIndex,
    containment: Floats,
    asked: Column,
    names: dict[int, list[str]],
    most: int,
) -> Ints:
    """The candidates that are worth scoring, by a rough score that is quick for any number of them."""
    if len(found) <= most:
        return found
    records = columns.columns[found]
    headers, header_numbers = np.unique(records["name"], return_inverse=True)
    likeness = np.array([name_likeness(asked.name, columns.names[each]) for each in headers.tolist()])
    folder = asked.table.removesuffix(asked.table.replace("#", "/").rpartition("/")[2])
    asked_name = asked.name.casefold()
    near = [key for key, each in names.items() if each and each[0].startswith(folder)]
    named = [key for key, each in names.items() if each and table_title(each[0])[:4].casefold() in asked_name]
    rough = records["distinct"] / records["filled"] + likeness[header_numbers]
    rough += np.isin(records["key"], near).astype(float) + np.isin(records["key"], named)
    return found[np.argsort(-rough * containment[found], kind="stable")[:most]]


def _name_partial_tables(columns: ColumnIndex, snapshot: Snapshot) -> None:
    keys = np.unique(columns.columns["key"][columns.columns["is_partial"]])
    if len(keys):
        first = _names_by_key(snapshot, keys[:1])[int(keys[0])][0]
        others = f" and {len(keys) - 1:,} more" if len(keys) > 1 else ""
        cause = check_sources(snapshot, [first]).unchecked or (
            "The source has changed, or can't be read. `twinbench index` brings the index up to date."
        )
        notice(f"Searched only the indexed sample of {first}{others}, so containment may be too low. {cause}")
