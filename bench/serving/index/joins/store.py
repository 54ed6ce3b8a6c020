"""Where an index keeps its `ColumnIndex`, and how that follows the index's updates.

It is made at the first search for joins, since that reads every long table again. It is a cache: one that is
missing, damaged or of another version is made anew.
"""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np
from filelock import FileLock
from xxhash import xxh3_64_hexdigest

from twinbench.core.arrays import Bools
from twinbench.core.files import atomic_folder
from twinbench.core.progress import notice
from twinbench.serving.index.freshness import check_sources
from twinbench.serving.index.joins import JOINS_FOLDER
from twinbench.serving.index.opening import is_writable
from twinbench.serving.index.snapshot import Snapshot
from twinbench.serving.joins.column_index import ColumnIndex, Kept, write_column_index

_VERSION = 2
_OWN_NAME = re.compile(r"columns-v\d+-[0-9a-f]{16}-[0-9a-f]{8}")


def current_column_index(snapshot: Snapshot) -> ColumnIndex:
    """The columns of the snapshot's tables. Only tables that an earlier call didn't read are read."""
    state = _state(snapshot)
    own = snapshot.index / JOINS_FOLDER
    for found in _stored([own], state):
        if not _can_be_completed(found, snapshot).any():
            return found

    home = own if is_writable(snapshot.index) else Path(_temporary_home(snapshot.index.resolve()).name)
    home.mkdir(exist_ok=True)
    with FileLock(home / ".lock"):
        previous = next(_stored([home, own]), None)
        if previous and state in previous.folder.name and not _can_be_completed(previous, snapshot).any():
            return previous  # an earlier call or another process has made it
        return _rewritten(home, state, snapshot, previous)


def forget_dropped_tables(snapshot: Snapshot) -> None:
    """After an update: leave no trace of the values of tables that the index no longer holds."""
    home = snapshot.index / JOINS_FOLDER
    with FileLock(home / ".lock"):
        previous = next(_stored([home]), None)
        is_kept = np.isin(previous.columns["key"], snapshot.keys) if previous else np.zeros(0, bool)
        if previous is None or not is_kept.any():
            _delete_others(home, None)
        elif not is_kept.all():
            with atomic_folder(folder := _new_folder(home, "0" * 16)) as draft:
                write_column_index(draft, [], Kept(previous, is_kept, 0))
            _delete_others(home, folder)


@cache
def _temporary_home(index: Path) -> TemporaryDirectory[str]:
    """A folder for the join values of a read-only index, which is deleted when the program ends.

    If it lasted, no update of the index could erase a dropped table's values from it.
    """
    notice(
        f"{index} isn't yours to write, so the values for joins are read for this run only. "
        "One `search --join` by its owner stores them for everyone."
    )
    return TemporaryDirectory(prefix="twinbench-joins-")


def _rewritten(home: Path, state: str, snapshot: Snapshot, previous: ColumnIndex | None) -> ColumnIndex:
    from twinbench.serving.index.joins.reading import lake_columns

    digests = _digests(snapshot)
    due = dict(enumerate(digests.values()))
    kept = None
    if previous:
        pairs = zip(previous.columns["key"].tolist(), previous.columns["digest"].tolist(), strict=True)
        is_kept = np.array([digests.get(key) == each for key, each in pairs], bool)
        is_kept &= ~_can_be_completed(previous, snapshot)
        if is_kept.any():
            missing = np.flatnonzero(~np.isin(snapshot.keys, previous.columns["key"][is_kept]))
            due = {position: due[position] for position in missing.tolist()}
            kept = Kept(previous, is_kept, sum(len(snapshot.table(position).header) for position in due))
    with atomic_folder(folder := _new_folder(home, state)) as draft:
        write_column_index(draft, lake_columns(snapshot, due), kept)
    _delete_others(home, folder)
    return ColumnIndex(folder)


def _can_be_completed(index: ColumnIndex, snapshot: Snapshot) -> Bools:
    """The columns that came from a sample, although their source now holds the indexed table again."""
    partial = np.unique(index.columns["key"][index.columns["is_partial"]])
    positions = np.flatnonzero(np.isin(snapshot.keys, partial)).tolist()
    names = {int(snapshot.keys[position]): snapshot.names(position) for position in positions}
    if not names:
        return np.zeros(len(index.columns), bool)
    check = check_sources(snapshot, [name for each in names.values() for name in each])
    readable = [key for key in names if not check.unchecked and set(names[key]) - check.changed.keys()]
    return np.isin(index.columns["key"], readable)


def _digests(snapshot: Snapshot) -> dict[int, int]:
    """The start of each table's digest by its key, in the order of the tables' positions."""
    stored = dict(snapshot.connection.execute("SELECT key, digest FROM tables"))
    return {key: int.from_bytes(stored.get(key, b"")[:8]) for key in snapshot.keys.tolist()}


def _state(snapshot: Snapshot) -> str:
    """A hash that changes whenever the index's tables do."""
    return xxh3_64_hexdigest(snapshot.record.vectors.encode() + snapshot.keys.tobytes())


def _stored(homes: list[Path], state: str = "*") -> Iterator[ColumnIndex]:
    for home in homes:
        for folder in sorted(home.glob(f"columns-v{_VERSION}-{state}-*")):
            with suppress(OSError, EOFError, ValueError):
                yield ColumnIndex(folder)


def _new_folder(home: Path, state: str) -> Path:
    return home / f"columns-v{_VERSION}-{state}-{uuid4().hex[:8]}"


def _delete_others(home: Path, kept: Path | None) -> None:
    for folder in home.iterdir():
        if folder != kept and _OWN_NAME.fullmatch(folder.name):
            shutil.rmtree(folder, ignore_errors=True)
