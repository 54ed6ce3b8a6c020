"""Whether indexed tables are still in their source as the index holds them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from twinbench.core.errors import UserError
from twinbench.core.sequences import sample
from twinbench.core.table import Table
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import NoTableError
from twinbench.datasets.sources.contract import Entry, OutOfReach, Source
from twinbench.datasets.sources.selection import Selection
from twinbench.serving.index.scanning import ReadSettings
from twinbench.serving.index.snapshot import Snapshot

_COMPARED_TABLES = 21


@dataclass(frozen=True)
class SourceCheck:
    """What has become of some indexed tables.

    Attributes:
        changed: By name, for each table that isn't as it was indexed: `deleted`, `edited` or `unreadable`.
        unchecked: If the whole source is gone or out of reach, the reason. Nothing is known then.
    """

    changed: dict[str, str] = field(default_factory=dict)
    unchecked: str | None = None


def check_sources(snapshot: Snapshot, names: Iterable[str] | None = None) -> SourceCheck:
    """Check the tables with these names, or all. Only entries with a new stamp, or with none, are read."""
    by_path = defaultdict(list)
    for name in (name for _, name in snapshot.all_names()) if names is None else names:
        origin = snapshot.origin(name)
        by_path[origin.path].append((name, origin))
    settings = ReadSettings(snapshot.record.encoding, snapshot.record.recipe.max_rows)
    changed = {}
    try:
        listing = snapshot.source.listing(_selection(snapshot, by_path))
        for path, members in by_path.items():
            entry = listing.entries.get(path)
            if entry is not None and entry.stamp() == members[0][1].stamp:
                continue
            if entry is not None:
                tables = _tables_now(entry, settings)
            else:
                tables = None if listing.hiding(path) else {}
            for name, origin in members:
                if tables is None:
                    changed[name] = "unreadable"
                elif (table := _called(name, tables)) is None:
                    changed[name] = "deleted"
                elif not _is_same(table, snapshot.table(origin.position)):
                    changed[name] = "edited"
    except UserError as error:
        return SourceCheck(unchecked=str(error))
    return SourceCheck(changed)


def holds_same_tables(source: Source, settings: ReadSettings, snapshot: Snapshot) -> bool:
    """Whether a source is the indexed one, moved or copied: it has most of a sample of its tables."""
    positions = sample(range(snapshot.record.size), _COMPARED_TABLES)
    paths = {position: snapshot.origin(snapshot.names(position)[0]).path for position in positions}
    entries = source.listing(_selection(snapshot, set(paths.values()))).entries
    bodies = {
        path: {hash(table.rows) for table in (_tables_now(entry, settings) or {}).values()}
        for path, entry in entries.items()
    }
    same = 0
    for position, path in paths.items():
        same += hash(snapshot.table(position).rows) in bodies.get(path, ())
    return 2 * same > len(positions)


def _selection(snapshot: Snapshot, paths: Collection[str]) -> Selection:
    """Only these entries, with the index's patterns, which also choose among the tables inside an entry."""
    return Selection(snapshot.record.include, snapshot.record.exclude, only=paths)


def _tables_now(entry: Entry, settings: ReadSettings) -> dict[str, Table] | None:
    """The entry's tables by name, or None if it can't be read."""
    try:
        with guessed_encodings():  # the update has named them
            return settings.tables(entry, [])
    except NoTableError:
        return {}
    except OutOfReach:
        raise
    except (UserError, OSError):
        return None


def _called(name: str, tables: dict[str, Table]) -> Table | None:
    """The table with this name, if any. One that is named for its sheet is also found by its number."""
    if name not in tables and "#" in name:
        with suppress(ValueError, IndexError):
            return list(tables.values())[int(name.rpartition("#")[2]) - 1]
    return tables.get(name)


def _is_same(now: Table, stored: Table) -> bool:
    return now == stored and now.row_count == stored.row_count and now.exact_digest == stored.exact_digest
