"""Which name in an index stands for a query's own table, so that it isn't listed as its own best hit."""

import os
from collections.abc import Callable
from pathlib import Path

from twinbench.core.table import Table
from twinbench.datasets.readers.files import COLLECTION
from twinbench.datasets.sources.references import local_path, own_spelling, shown, split_reference
from twinbench.serving.index.snapshot import Snapshot


def own_table_test(query: object, table: Table, snapshot: Snapshot) -> Callable[[str], bool]:
    """Tells whether a name in the index stands for the very table that `query` names, and not for a copy."""
    if not isinstance(query, str | os.PathLike):
        return lambda name: False
    location, part = split_reference(own_spelling(query))
    file, source = local_path(location), local_path(snapshot.record.source)
    if file is not None and source is not None:
        paths = _paths_within(source, file)
    else:
        root, url = snapshot.record.source.rstrip("/"), shown(location).rstrip("/")
        paths = {url[len(root) + 1 :]} if f"{url}/".startswith(f"{root}/") else set()
    names = set(paths)
    if "" in paths:  # the source itself: a database, an archive, or a single table
        if not part:
            return lambda name: True
        paths, names = {snapshot.title}, {part}
    names |= {f"{path}#{each}" for path in paths for each in (part, table.sheet) if each}
    if any(path.startswith(COLLECTION) for path in paths):
        names.add(part)
    # Named without a part, the file has just one table, whatever its id.
    prefixes = () if part else tuple(f"{path}#" for path in paths)
    return lambda name: name in names or name.startswith(prefixes)


def _paths_within(source: Path, file: Path) -> set[str]:
    spellings = {file.parent.resolve() / file.name, file.resolve()}
    if source in spellings:
        return {""}
    # Where the indexed folder has moved, it is any of the file's parents.
    roots = [source] if source.exists() else [root for each in spellings for root in each.parents]
    return {
        each.relative_to(root).as_posix() for each in spellings for root in roots if each.is_relative_to(root)
    }
