"""Finding the tables that are contained in another of their union, so that none is stacked on its own rows.

A few rows of each table are its probe rows. Every table's rows are looked up among those, and a table that
has all the probe rows of another is then compared with it in full.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter

import numpy as np

from twinbench.core.arrays import Bools, Ints
from twinbench.core.row_hash import row_hashes
from twinbench.methods.features.columns.equal_names import same_names
from twinbench.serving.relations.chance import is_no_accident, row_bits
from twinbench.serving.relations.differences import layout_differences, own_rows
from twinbench.serving.relations.grids import Grid, side_by_side
from twinbench.serving.relations.groups import Member
from twinbench.serving.relations.lake.fingerprints import PROBE_ROWS, Fingerprints
from twinbench.serving.relations.lake.links import Link, link_of
from twinbench.serving.relations.lake.probes import ProbeIndex, tables_that_hold
from twinbench.serving.relations.lake.projections import projections_of
from twinbench.serving.relations.lake.tables import Lake, WorkItem
from twinbench.serving.relations.lake.unions import Union
from twinbench.serving.relations.matcher import Matcher
from twinbench.serving.relations.overlap import find_overlap

_MOST_CANDIDATES = 8  # for each table, the longest
# A sample almost certainly holds the probe rows of a part that is up to this many times shorter.
_SHORTEST_PART = 50
_FEW_ROWS = 20


def subsets(
    lake: Lake, prints: Fingerprints, unions: Sequence[Union], ranks: Ints, sought: Bools, matcher: Matcher
) -> dict[int, Link]:
    """For each `sought` table that is contained in another of its union, its link to the longest.

    One that turns out to have rows or columns of its own is linked as `overlapping`. A table's place in
    `ranks` comes after that of any that contains it.
    """
    projections = projections_of(unions)
    in_full, near_long = np.zeros((2, len(ranks)), bool)
    for union in unions if lake.has_sources else ():
        if long_tables := _too_long_for_samples(prints, union):
            in_full[long_tables] = near_long[union.tables] = True
    probes = ProbeIndex.of(prints, projections, ranks, sought, near_long)
    items = (
        ((table, each.held), [lake.stored(table, in_full[table])])
        for each in projections
        for table in each.tables.tolist()
    )
    count = sum(len(each.tables) for each in projections)
    parts = lake.map(tables_that_hold, probes, items, count, "looking for subsets")
    pairs = np.concatenate([np.zeros((0, 3), np.int64), *parts])
    pairs = pairs[np.lexsort((ranks[pairs[:, 1]], pairs[:, 2], pairs[:, 0]))]

    count = len(np.unique(pairs[:, 0]))
    links = lake.map(_verified, matcher, _comparisons(lake, prints, pairs), count, "comparing subsets", 256)
    return dict(chain.from_iterable(links))


def _too_long_for_samples(prints: Fingerprints, union: Union) -> list[int]:
    """The tables whose sample may lack the probe rows of one that they contain."""
    tables = union.tables
    facts = prints.facts[tables]
    if not facts["sampled"].any():
        return []
    tables, facts = tables[facts["rows"] > 0], facts[facts["rows"] > 0]
    # Rows have the same keys in two samples only if both have the same columns, formatted alike.
    fewest_rows: dict[int, int] = {}
    for signature, rows in sorted(facts[["format", "rows"]].tolist(), key=itemgetter(1)):
        fewest_rows.setdefault(signature, rows)
    shortest = list(fewest_rows.items())[:2]
    return [
        table
        for table, (signature, rows, is_sample) in zip(
            tables.tolist(), facts[["format", "rows", "sampled"]].tolist(), strict=True
        )
        if is_sample
        and (
            fewest_rows[signature] * _SHORTEST_PART < rows
            or any(other != signature and other_rows <= rows for other, other_rows in shortest)
        )
    ]


def _comparisons(lake: Lake, prints: Fingerprints, pairs: Ints) -> Iterator[WorkItem]:
    """A work item for each table, which holds it and then the tables that may contain it."""
    is_long = prints.facts["sampled"]
    for inner, found in groupby(map(np.ndarray.tolist, pairs), itemgetter(0)):
        tables = [inner, *(outer for _, outer, _ in found)][: 1 + _MOST_CANDIDATES]
        names = [lake.names[table][0] for table in tables]
        yield (tables, names), [lake.stored(table, is_long[table]) for table in tables]


def _verified(matcher: Matcher, batch: list[WorkItem]) -> list[tuple[int, Link]]:
    links = []
    for (tables, names), (inner, *outers) in batch:
        best = None
        inner_table, inner_rows = inner.open()  # a long one is then read once
        for table, name, outer in zip(tables[1:], names[1:], outers, strict=True):
            outer_table, outer_rows = outer.open()
            grids = side_by_side(inner_table, outer_table, (inner_rows, outer_rows))
            link = _containment(*grids, (names[0], name), table, matcher)
            if link and link.member.relation != "overlapping":
                best = link
                break
            if link and (best is None or link.member.different_rows < best.member.different_rows):
                best = link
        if best:
            links.append((tables[0], best))
    return links


def _names_settle_columns(inner: Grid, outer: Grid, pairs: dict[int, int]) -> bool:
    """Whether most of the inner table's columns are paired, and its others can't be in the outer one."""
    own = set(range(inner.width)).difference(pairs)
    if not own:
        return True
    if len(pairs) <= max(len(own), 2):
        return False
    known = {"", *(value for column in outer.read for value in column.values)}
    return not any(known.issuperset(inner.read[column].values) for column in own)


def _containment(inner: Grid, outer: Grid, names: tuple[str, str], to: int, matcher: Matcher) -> Link | None:
    pairs = same_names(inner.names, outer.names)
    # A lake of small slices has very many such pairs, and their text settles nearly all far sooner.
    is_short = outer.row_count <= _FEW_ROWS and not outer.table.sampled_from
    if is_short and _names_settle_columns(inner, outer, pairs):
        columns = [outer.columns[column] for column in pairs.values()]
        rows = Counter(zip(*(inner.columns[column] for column in pairs), strict=True))
        missing = (rows - Counter(zip(*columns, strict=True))).total()
        if missing and inner.height - missing >= PROBE_ROWS:
            return None
        if not missing:
            hashes = row_hashes(inner.texts[:, list(pairs)]), row_hashes(outer.texts[:, list(pairs.values())])
            if not is_no_accident(*hashes, row_bits(columns)):
                return None
            if len(pairs) < inner.width:
                return Link(Member(names[0], "overlapping", names[1], inner.row_count), to)
            called = "it", names[1]
            found = [own_rows(outer.height - inner.height, 1, called)] if outer.height > inner.height else []
            found += layout_differences(inner, outer, pairs, called)
            return Link(Member(names[0], "contained", names[1], inner.row_count, differences=found), to)
    overlap = find_overlap(inner, outer, matcher)
    if overlap.left_is_inside:
        return link_of(overlap, names, to)
    if overlap.rows_identify and 2 * overlap.shared_rows > inner.row_count:
        own = 0 if overlap.may_be_part else inner.row_count - overlap.shared_rows
        return Link(
            Member(names[0], "overlapping", names[1], inner.row_count, own, (), overlap.estimated), to
        )
    return None
