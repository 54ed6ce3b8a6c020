"""Copying the tables of an index of format 1 or 2 into a catalogue of today's. The old one is only read."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_digest

from twinbench.core.errors import UserError
from twinbench.core.progress import notice
from twinbench.core.table import Table
from twinbench.core.wording import counted
from twinbench.serving.index.catalogue import (
    Catalogue,
    Packed,
    StoredEntry,
    as_text,
    format_version,
    published_record,
)
from twinbench.serving.index.choosing import copy_purpose
from twinbench.serving.index.folders import OwnFolders
from twinbench.serving.index.recipe import Recipe, is_whole_model
from twinbench.serving.index.snapshot import SnapshotRecord
from twinbench.serving.model_folder import read_model_record

# By format: each name that searches saw, with its table's key, and its file and stamp where they are known.
# An interrupted update may have moved on from those, and the file is then read again.
_NAMES = {
    1: "SELECT name, key, path, stamp FROM names LEFT JOIN found USING (name, key) "
    "LEFT JOIN files USING (model, path)",
    2: "SELECT name, key, path, stamp FROM entries LEFT JOIN members USING (name, key) "
    "LEFT JOIN stamps USING (path)",
}


def copy_old_index(index: Path, old: sqlite3.Connection, catalogue: Catalogue) -> None:
    """Publish the old index's tables, names and recipe in `catalogue`, as yet without a retriever's files.

    What an interrupted migration left in `catalogue` is kept, and spares that work.
    """
    version, folders = format_version(old), OwnFolders(index, catalogue.connection)
    with old:
        old.execute("BEGIN")
        text = published_record(old)
        if version == 2:
            for name, purpose in old.execute("SELECT name, purpose FROM folders"):
                folders.note(name, purpose if name.startswith("model-") else None)
        if text is None:
            return
        try:
            record = _record_of_format_1(index, text) if version == 1 else SnapshotRecord(**json.loads(text))
        except (ValueError, KeyError) as error:
            raise UserError(f"The catalogue in {index} is damaged. Index into a new folder.") from error
        catalogue.forget_entries(catalogue.entries())
        with catalogue.connection:
            new_keys = _copy_tables(old, catalogue)
            if version == 2:
                _copy_readings(index, record, old, catalogue, new_keys)
    folders.note(record.vectors)
    if record.recipe.trained:
        model = index / Path(str(record.recipe.model)).name
        folders.note(model.name, copy_purpose(model) if is_whole_model(model) else None)
    keys = catalogue.lake_keys()
    record = SnapshotRecord(
        source=record.source, recipe=record.recipe, size=len(keys), encoding=record.encoding
    )
    catalogue.publish(record.model_dump_json(), keys, "", np.zeros(0, np.int64))


def _record_of_format_1(index: Path, text: str) -> SnapshotRecord:
    """Format 1 held whole tables, and found 50 candidates with `minilm` for a method that scores pairs."""
    fields = json.loads(text)
    recipe = Recipe(method="minilm", first_stage="minilm", candidates=50, max_rows=None)
    if fields["model"] != "untrained":
        try:
            method = read_model_record(index / Path(fields["model"]).name).method
        except UserError:
            method = "its model"  # which is found damaged on loading
        recipe = recipe.model_copy(update={"method": method, "model": fields["model"], "trained": True})
    return SnapshotRecord(source=fields["source"], recipe=recipe, vectors=fields["vectors"])


def _copy_tables(old: sqlite3.Connection, catalogue: Catalogue) -> dict[int, int]:
    """Copy the tables with their names, and return the new key for each old one."""
    version = format_version(old)
    new_keys: dict[int, int] = {}
    members: dict[str, dict[str, int]] = defaultdict(dict)
    entries: dict[str, StoredEntry] = {}
    damaged = set()
    for stored_name, key, stored_path, stamp in old.execute(_NAMES[version]).fetchall():
        name = as_text(stored_name)
        path = as_text(stored_path) if stored_path else name.partition("#")[0]
        if key not in new_keys:
            table = _table_of_format_1(old, key) if version == 1 else _table_of_format_2(old, key)
            if table is None:
                damaged.add(name)
                continue
            new_keys[key] = catalogue.add_table(table)
        members[path][name] = new_keys[key]
        # A stamp began with the file's size and times. Without settings, the next update reads it again.
        entries[path] = StoredEntry(" ".join((stamp or "").split()[:3]), settings="")
    for path, keys in members.items():
        catalogue.set_entry(path, entries[path], keys)
    if damaged:
        tables = counted(len(damaged), "damaged table")
        notice(f"The index has {tables}, which `twinbench index` reads again.")
    return new_keys


def _table_of_format_1(old: sqlite3.Connection, key: int) -> Packed | None:
    row = old.execute("SELECT content FROM contents WHERE key = ?", (key,)).fetchone()
    try:
        caption, rows = json.loads(zlib.decompress(row[0]))
    except (TypeError, ValueError, zlib.error):
        return None
    return Packed.of(Table.of(rows, caption))


def _table_of_format_2(old: sqlite3.Connection, key: int) -> Packed | None:
    row = old.execute("SELECT digest, packed FROM tables WHERE key = ?", (key,)).fetchone()
    return Packed(*row) if row and row[0] == xxh3_128_digest(row[1] or b"") else None


def _copy_readings(
    index: Path,
    record: SnapshotRecord,
    old: sqlite3.Connection,
    catalogue: Catalogue,
    new_keys: dict[int, int],
) -> None:
    """Copy the readings under today's name for their reader. They serve again if the method is unchanged."""
    try:
        reader = record.recipe.reader(index, record.provenance)
    except UserError:  # the model is damaged
        return
    rows = old.execute("SELECT key, checksum, reading FROM readings WHERE reader = ?", (record.reader,))
    catalogue.connection.executemany(
        "INSERT OR IGNORE INTO readings VALUES (?, ?, ?, ?)",
        ((reader, new_keys[key], checksum, reading) for key, checksum, reading in rows if key in new_keys),
    )
