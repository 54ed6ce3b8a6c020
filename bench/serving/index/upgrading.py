"""Making an old index searchable from the tables that it holds, without its source."""

from __future__ import annotations

import shutil
from contextlib import closing
from pathlib import Path

from twinbench.core.progress import notice
from twinbench.core.registry import MethodReference
from twinbench.serving.index.building import SnapshotWriter
from twinbench.serving.index.catalogue import CATALOGUE_FILE, Catalogue, connect
from twinbench.serving.index.choosing import MethodChoice
from twinbench.serving.index.folders import OwnFolders
from twinbench.serving.index.migration import copy_old_index
from twinbench.serving.index.opening import ReadOnlyCatalogue, is_writable, open_for_update
from twinbench.serving.index.pool import WorkerPool
from twinbench.serving.index.snapshot import Snapshot


def upgraded(
    index: Path, old: ReadOnlyCatalogue, method: MethodReference | None, device: str
) -> ReadOnlyCatalogue:
    """The catalogue of an old index in today's format: in its own folder if possible, or else in a copy."""
    if is_writable(index):
        old.close()
        with open_for_update(index) as catalogue:
            _write_retriever_files(index, index, catalogue, method, device)
        notice(f"{index} was from an earlier release, and has been migrated.")
        return ReadOnlyCatalogue(index)
    folder = old.private_folder()
    with closing(connect(folder / CATALOGUE_FILE)) as connection:
        catalogue = Catalogue(connection)
        copy_old_index(index, old.connection, catalogue)
        _write_retriever_files(index, folder, catalogue, method, device)
    old.switch_to(connect(folder / CATALOGUE_FILE), folder)
    notice(
        f"{index} is from an earlier release, and isn't yours to write, so a temporary copy was migrated. "
        "A search or an update by its owner migrates it for good."
    )
    return old


def _write_retriever_files(
    index: Path, folder: Path, catalogue: Catalogue, method: MethodReference | None, device: str
) -> None:
    """Write the retriever's files into `folder`, with the model that `index` has stored."""
    before = Snapshot(index, catalogue.connection)
    if before.record.vectors:
        return  # another command has migrated it meanwhile
    recipe = before.record.recipe
    model = recipe.load(index, method, device)
    if recipe.model and folder != index:
        name = Path(recipe.model).name
        shutil.copytree(index / name, folder / name)
    catalogue.drop_damaged()
    choice = MethodChoice(folder, OwnFolders(folder, catalogue.connection), method, device)
    with WorkerPool(None if device == "cpu" else 1) as pool:
        SnapshotWriter(folder, catalogue, before, choice, pool).publish(before.record, model)
