"""A saved model's folder: its record, its lock, and how its files are replaced in one step.

`model.json` names a subfolder that holds the model's files. A save fills a new subfolder and then replaces
`model.json`, so a reader, or a command that is killed, finds either the old model or the new one.
"""

import json
import os
import re
import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import Field

from twinbench.core import state
from twinbench.core.errors import UserError
from twinbench.core.files import atomic_file, is_draft
from twinbench.core.hashing import file_digest
from twinbench.core.record import Record

FORMAT_VERSION = 3
MODEL_FILE = "model.json"
MLFLOW_FILES = ("MLmodel", "mlflow-environment.yaml")

_LOCK_FILE = ".lock"
_SUBFOLDER = re.compile(r"state-[0-9a-f]{32}")


class ModelRecord(Record):
    """What `model.json` holds. The defaults are what a record of an earlier format means."""

    format_version: int = FORMAT_VERSION
    twinbench: str
    method: str  # as `--method` takes it
    method_version: int = 1
    config: dict[str, Any]
    seed: int
    threshold: float | None = None  # for patterns β; None if untrained, or if the task has none
    dataset: str | None = None
    fingerprint: str | None = None
    constituents: tuple[str, ...] = ()
    added_examples: int = 0  # that came from no dataset, and so exist nowhere else
    subfolder: str = ""  # that holds `files`; before format 3 they stood beside the record
    files: dict[str, str] = Field(default_factory=dict)  # SHA-256 by name

    def has_same_training(self, other: "ModelRecord") -> bool:
        """Whether both are of one trained model, whatever was added to it since."""
        changing = {"format_version", "added_examples", "subfolder", "files"}
        return self.model_dump(exclude=changing) == other.model_dump(exclude=changing)


def read_model_record(folder: Path) -> ModelRecord:
    """The record of a saved model, of any format version up to this one."""
    try:
        content = json.loads((folder / MODEL_FILE).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"The model in {folder} is from a newer twinbench. Upgrade to load it.")
        record = ModelRecord.model_validate(content)
        if any(Path(name).name != name for name in record.files):
            raise ValueError("a model's files stand in its own folder")
        if record.subfolder and not _SUBFOLDER.fullmatch(record.subfolder):
            raise ValueError("the subfolder isn't one of ours")
    except PermissionError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{folder} holds no readable {MODEL_FILE}. Make a model with `twinbench train`."
        ) from error
    return record


def saved_record(folder: Path) -> ModelRecord | None:
    """The record of the model in `folder`, or None if it holds none that we can read."""
    try:
        return read_model_record(folder)
    except UserError:
        return None


def is_intact(folder: Path, record: ModelRecord) -> bool:
    """Whether `folder` holds the very files that `record` lists, and no state that it doesn't list."""
    names = {*record.files, state.VALUES_FILE, state.ARRAYS_FILE, state.OBJECTS_FILE}
    paths = (folder / record.subfolder / name for name in names)
    return record.files == {path.name: file_digest(path) for path in paths if path.is_file()}


def require_room_for_model(folder: Path, overwrite: bool) -> None:
    """Refuse a folder that holds anything but a model that may be overwritten."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a new folder for --model.")
    entries = folder.iterdir() if folder.exists() else []
    present = {entry.name for entry in entries if not _is_scaffolding(entry)}
    if not present:
        return
    saved = saved_record(folder)
    if saved is None or not present <= {MODEL_FILE, *_files_beside(saved)}:
        raise UserError(f"{folder} holds files that aren't a model's. Name a new folder for --model.")
    if not overwrite:
        raise UserError(f"{folder} already holds a model. Name a new folder, or replace it with --force.")


def model_lock(folder: Path) -> FileLock:
    """The lock to hold while changing a model. It lies in the folder, so it binds every user and machine."""
    return FileLock(folder.resolve() / _LOCK_FILE, mode=0o666, is_singleton=True)


def write_model(folder: Path, record: ModelRecord, write_files: Callable[[Path], None]) -> ModelRecord:
    """Replace what `folder` holds in one step. The caller holds `model_lock`.

    Args:
        folder: The model's folder, which must exist.
        record: The model's record. Its files and format are filled in here.
        write_files: Fills an empty folder with plain files.

    Returns:
        The record as it was saved.
    """
    replaced = saved_record(folder)
    subfolder = folder / f"state-{uuid.uuid4().hex}"
    try:
        subfolder.mkdir()
        copy_access(folder, subfolder)  # whoever may change the model must be able to clear this away
        write_files(subfolder)
        files = {file.name: file_digest(file) for file in sorted(subfolder.iterdir())}
        saved = record.model_copy(
            update={"format_version": FORMAT_VERSION, "subfolder": subfolder.name, "files": files}
        )
        with atomic_file(folder / MODEL_FILE) as draft:
            draft.write_text(saved.model_dump_json(indent=2), encoding="utf-8")
            for file in (*subfolder.iterdir(), draft):
                _flush(file)
                if replaced:  # a model stays as shared, or as private, as it was
                    copy_access(folder / MODEL_FILE, file)
    finally:
        _delete_unused_files(folder, replaced)
    return saved


def copy_access(original: Path, new: Path) -> None:
    """Give `new` the mode of `original`, and its group and owner as far as this user may."""
    if hasattr(os, "chown"):
        status = original.stat()
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
        with suppress(OSError):  # only root may give a file away
            os.chown(new, status.st_uid, -1)
    shutil.copymode(original, new)


def _delete_unused_files(folder: Path, replaced: ModelRecord | None) -> None:
    """Delete the files of the model that was replaced, and of any save that failed."""
    current = saved_record(folder)
    for entry in folder.iterdir():
        if _SUBFOLDER.fullmatch(entry.name) and not (current and entry.name == current.subfolder):
            shutil.rmtree(entry, ignore_errors=True)
    if replaced and not replaced.subfolder and current != replaced:
        for name in replaced.files:
            with suppress(OSError):
                (folder / name).unlink()


def _files_beside(record: ModelRecord) -> set[str]:
    return set(MLFLOW_FILES if record.subfolder else record.files)


def _is_scaffolding(entry: Path) -> bool:
    return entry.name == _LOCK_FILE or is_draft(entry) or bool(_SUBFOLDER.fullmatch(entry.name))


def _flush(file: Path) -> None:
    """Force a file to the disk, so that after a power cut the record names no file that is missing."""
    with file.open("rb") as opened:
        os.fsync(opened.fileno())
