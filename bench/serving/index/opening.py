"""Finding the current snapshot of an index, of any format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.serving.index.catalogue import CATALOGUE_FILE, connect, format_version, index_errors
from twinbench.serving.index.snapshot import Snapshot, SnapshotRecord


def open_catalogue(index: Path) -> sqlite3.Connection:
    """Of an index that exists."""
    if not (index / CATALOGUE_FILE).is_file():
        raise UserError(f"{index} holds no index. Make one with `twinbench index FOLDER --index {index}`.")
    return connect(index)


def current_record(connection: sqlite3.Connection) -> str | None:
    """As text, which changes with each update that changes anything. None until the first has finished."""
    row = connection.execute("SELECT record FROM snapshot").fetchone() if format_version(connection) else None
    return str(row[0]) if row else None


def current_snapshot(index: Path, connection: sqlite3.Connection) -> Snapshot:
    """What searches see now. Call it in a transaction, for as long as positions must keep their meaning."""
    record = current_record(connection)
    if record is None:
        raise UserError(f"The index in {index} was never finished. Run `twinbench index` again.")
    try:
        if format_version(connection) == 1:
            from twinbench.serving.index.version_1 import Version1

            return Version1(index, connection, record)
        return Snapshot(index, connection, SnapshotRecord.model_validate_json(record))
    except (ValueError, KeyError) as error:
        raise UserError(f"The catalogue in {index} is damaged. Index into a new folder.") from error


@contextmanager
def open_snapshot(index: Path) -> Iterator[Snapshot]:
    """The tables and names of an index of any format, as they are now. The index isn't written to."""
    with index_errors(index), closing(open_catalogue(index)) as connection, connection:
        connection.execute("BEGIN")
        yield current_snapshot(index, connection)
