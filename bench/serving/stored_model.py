"""A fitted method as a folder: its record, and how it is saved and checked, whatever its task."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field

from twinbench.core import state
from twinbench.core.contracts import Method
from twinbench.core.errors import UserError
from twinbench.core.files import atomic_folder, is_draft
from twinbench.core.hashing import file_digest
from twinbench.core.record import Record
from twinbench.core.task import Fold

if TYPE_CHECKING:
    from twinbench.serving.answers import Comparison

FORMAT_VERSION = 2
MODEL_FILE = "model.json"

MethodT = TypeVar("MethodT", bound=Method)


class ModelRecord(Record):
    """What `model.json` holds. Format 1 had no `method_version`: every method was then at its first."""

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
    files: dict[str, str] = Field(default_factory=dict)  # SHA-256 by name


@dataclass(frozen=True)
class Model(Generic[MethodT]):
    """A fitted method with its record. Each task has a subclass that puts it to use."""

    # What it is a model of, and the command that uses it: for the message when it is asked something else.
    subject: ClassVar[str]
    command: ClassVar[str]

    record: ModelRecord
    method: MethodT

    @classmethod
    def trained(cls, record: ModelRecord, method: MethodT, corpus: Any, fold: Fold) -> Self:
        """The last step of `train`: the model of a method that was just fitted on `fold` of `corpus`."""
        return cls(record, method)

    @classmethod
    def opened(cls, record: ModelRecord, method: MethodT, folder: Path) -> Self:
        """The last step of loading: `method` is restored, and the files in `record.files` are checked."""
        return cls(record, method)

    def write_own_files(self, folder: Path) -> None:
        """Write what the model keeps beside its method's state, as plain files. They get checksums too."""

    def compare(self, first: Any, second: Any, *, encoding: str | None = None) -> Comparison:
        """Score two tables. Only a model of tables can."""
        raise self.wrong_use("tables")

    def match(self, question: Any, *args: Any, **options: Any) -> Any:
        """Answer a question. Only a model of questions can."""
        raise self.wrong_use("questions")

    def wrong_use(self, subject: str) -> UserError:
        """The error for taking this for a model of `subject`."""
        return UserError(
            f"'{self.record.method}' is a model of {self.subject}, not of {subject}. "
            f"Use `twinbench {self.command}`."
        )

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write the model to `folder`. If writing fails, what was there stays.

        The folder must be new or empty, or with `overwrite` hold a model and nothing else. Where
        that is this very model, as after `add`, other files may stand beside it, and stay.
        """
        folder = Path(folder).expanduser()
        replaced = (overwrite and self._own_files(folder)) or require_room_for_model(folder, overwrite)
        with atomic_folder(folder) as draft:
            state.write_state(self.method.state(), draft)
            self.write_own_files(draft)
            files = {file.name: file_digest(file) for file in sorted(draft.iterdir())}
            record = self.record.model_copy(update={"files": files, "format_version": FORMAT_VERSION})
            (draft / MODEL_FILE).write_text(record.model_dump_json(indent=2), encoding="utf-8")
        for name in replaced - {*files, MODEL_FILE}:
            (folder / name).unlink(missing_ok=True)

    def _own_files(self, folder: Path) -> set[str]:
        """Those of this very model, if the folder holds it."""
        try:
            saved = read_model_record(folder)
        except UserError:
            return set()
        changing = {"files", "format_version"}
        same = saved.model_dump(exclude=changing) == self.record.model_dump(exclude=changing)
        return set(saved.files) if same else set()


def require_room_for_model(folder: Path, overwrite: bool) -> set[str]:
    """Refuse a folder that holds anything but a model that may be overwritten. Returns that model's files."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a new folder for --model.")
    present = {file.name for file in folder.iterdir() if not is_draft(file)} if folder.exists() else set()
    if not present:
        return present
    try:
        own = {MODEL_FILE, *read_model_record(folder).files}
    except UserError:
        own = set()
    if not present <= own:
        raise UserError(f"{folder} holds files that aren't a model's. Name a new folder for --model.")
    if not overwrite:
        raise UserError(f"{folder} already holds a model. Name a new folder, or replace it with --force.")
    return present


def read_model_record(folder: Path) -> ModelRecord:
    """The record of a saved model, of any format version up to this one."""
    try:
        content = json.loads((folder / MODEL_FILE).read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise UserError(f"The model in {folder} is from a newer twinbench. Upgrade to load it.")
        record = ModelRecord.model_validate(content)
        if any(Path(name).name != name for name in record.files):
            raise ValueError("a model's files stand in its own folder")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"{folder} holds no readable {MODEL_FILE}. Make a model with `twinbench train`."
        ) from error
    return record


def is_intact(folder: Path, record: ModelRecord) -> bool:
    """Whether `folder` holds the very files that `record` lists, and no state that it doesn't list."""
    names = {*record.files, state.VALUES_FILE, state.ARRAYS_FILE, state.OBJECTS_FILE}
    return record.files == {name: file_digest(folder / name) for name in names if (folder / name).is_file()}
