"""An index's duplicates and unionable groups."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.progress import progress_bar
from twinbench.core.table import Table
from twinbench.serving.answers import Group, Groups
from twinbench.serving.index.opening import open_snapshot
from twinbench.serving.index.pool import WorkerPool, packed_batches
from twinbench.serving.relations.duplicates import near_originals, originals
from twinbench.serving.relations.fingerprints import Fingerprints
from twinbench.serving.relations.unions import union_leaders
from twinbench.tasks.search.lake import Lazy

_BATCH_TABLES, _BATCH_BYTES = 1024, 2**20


def groups(index: str | Path, *, page: str | Path | None = None, jobs: int | None = None) -> Groups:
    """Find an index's copies and near copies, and the groups of tables that could be stacked.

    It works on the tables that the index holds, whatever its method, and compares only likely pairs.
    It changes neither the index nor any indexed file.

    Args:
        index: The index's folder.
        page: An HTML file to write, which shows the groups with their aligned columns. It replaces only
            such a page.
        jobs: The number of processes. By default the cores, once the work turns out to be worth it.

    Returns:
        A list of `Group`, with `to_frame()`. A table is in at most one group of each relation.
    """
    index = Path(index).expanduser()
    if page is not None:
        from twinbench.serving.page import require_room_for_page

        require_room_for_page(Path(page).expanduser())
    with open_snapshot(index) as snapshot:
        stored, lake = snapshot.stored(), snapshot.lake()
        names: list[list[str]] = [[] for _ in range(len(stored))]
        for position, name in snapshot.all_names():
            names[position].append(name)
        prints = _fingerprints(stored, snapshot.unpack, jobs)
        with progress_bar("grouping", 2) as advance:
            original = originals(prints)
            near = near_originals(prints, original, lake, advance)
            widest = union_leaders(prints, near, advance)

        copies = np.array([len(each) for each in names])
        found = [
            (_group("duplicate", members, names, original), members)
            for members in _sets(near, np.where(prints.row_counts > 0, copies, 0))
        ] + [
            (_group("unionable", members, names, original), members)
            for members in _sets(widest, copies)
            # Copies of one table alone are listed as such, unless a header is all that they have.
            if (near[members] != near[members[0]]).any() or not prints.row_counts[members[0]]
        ]
        found.sort(key=lambda each: (each[0].relation, -len(each[0].tables), each[0].tables[0]))
        if page is not None:
            from twinbench.serving.page import write_page

            positions = {
                name: position
                for _, members in found
                for position in members.tolist()
                for name in names[position]
            }
            shown = [group for group, _ in found]
            title = snapshot.title
            write_page(
                Path(page).expanduser(), title, shown, lambda name: lake[positions[name]], int(copies.sum())
            )
    return Groups(group for group, _ in found)


def _fingerprints(stored: Lazy[bytes], unpack: Callable[[bytes], Table], jobs: int | None) -> Fingerprints:
    calls = ((each, len(each[1])) for each in enumerate(packed_batches(stored, _BATCH_TABLES, _BATCH_BYTES)))
    parts = {}
    with WorkerPool(jobs) as pool, progress_bar("reading tables", len(stored)) as advance:
        for (number, batch), part in pool.results(_of_batch, unpack, calls, len(stored)):
            parts[number] = part
            advance(len(batch))
    return Fingerprints.joined([parts.pop(number) for number in range(len(parts))])


def _of_batch(unpack: Callable[[bytes], Table], call: tuple[int, list[bytes]]) -> Fingerprints:
    return Fingerprints.of([unpack(each) for each in call[1]])


def _sets(leader: Ints, copies: Ints) -> Iterator[Ints]:
    """The positions of each leader's set, itself first, where they stand for two names or more."""
    members = np.flatnonzero(np.bincount(leader, copies)[leader] > 1)
    members = members[np.lexsort((leader[members] != members, leader[members]))]
    if len(members):
        yield from np.split(members, np.flatnonzero(np.diff(leader[members])) + 1)


def _group(relation: str, members: Ints, names: list[list[str]], original: Ints) -> Group:
    """The leader and its exact copies come first, and the others follow by name."""
    same = original[members] == original[members[0]]
    first, rest = (
        sorted(name for each in members[chosen].tolist() for name in names[each]) for chosen in (same, ~same)
    )
    return Group(relation, first + rest, exact=relation == "duplicate" and not rest)
