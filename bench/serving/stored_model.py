"""A fitted method that can be saved and opened again, whatever its task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from twinbench.core import state
from twinbench.core.contracts import Method
from twinbench.core.errors import UserError
from twinbench.core.task import Fold
from twinbench.serving.mlflow_files import Signature, write_mlflow_files
from twinbench.serving.model_folder import (
    ModelRecord,
    model_lock,
    require_room_for_model,
    saved_record,
    write_model,
)
from twinbench.serving.training_tables import TrainingTables

if TYPE_CHECKING:
    from twinbench.running.corpora import LoadedDataset

MethodT = TypeVar("MethodT", bound=Method)


class Seen(NamedTuple):
    """How many of a corpus's tested items a model was trained on. `kind` names them, as in "tables"."""

    seen: int
    tested: int
    kind: str

    @property
    def share(self) -> float:
        """The share of the tested items that were seen."""
        return self.seen / max(self.tested, 1)


@dataclass(frozen=True)
class Model(Generic[MethodT]):
    """A fitted method with its record. Each task has a subclass that puts it to use."""

    # What it is a model of, and the command that uses it: for the message when it is asked something else.
    subject: ClassVar[str]
    command: ClassVar[str]
    signature: ClassVar[Signature | None] = None  # of `answer_rows`, if MLflow can serve it

    record: ModelRecord
    method: MethodT
    # None for a model of questions, and for one that was saved without them.
    training_tables: TrainingTables | None = field(default=None, kw_only=True, repr=False)

    @classmethod
    def training_corpus(cls, corpus: Any, folder: Path) -> Any:
        """The first step of `train`: what to fit a model on that will replace the one in `folder`, if any."""
        _require_no_added_examples(folder)
        return corpus

    @classmethod
    def trained(cls, record: ModelRecord, method: MethodT, corpus: Any, fold: Fold) -> Self:
        """The last step of `train`: the model of a method that was just fitted on `fold` of `corpus`."""
        return cls(record, method)

    @classmethod
    def opened(cls, record: ModelRecord, method: MethodT, folder: Path) -> Self:
        """The last step of loading: `method` is restored, and the files in `folder` are checked."""
        return cls(record, method)

    @classmethod
    def required(cls, model: Model[Any]) -> Self:
        """`model` itself, if it is of this kind. Any other raises `UserError`."""
        if not isinstance(model, cls):
            raise model.wrong_use(cls.subject)
        return model

    def examples_seen(self, corpus: Any, folds: Sequence[Fold]) -> Seen | None:
        """For `run --model`: the test items that are among its examples. None if it keeps no examples."""
        return None

    def with_examples(
        self, name: str, dataset: LoadedDataset, split: str, folds: list[Fold]
    ) -> tuple[LoadedDataset, list[Fold]]:
        """For `run --model`: the dataset and its folds, with any examples that the model answers from."""
        return dataset, folds

    def wrong_use(self, subject: str) -> UserError:
        """The error for taking this for a model of `subject`."""
        return UserError(
            f"'{self.record.method}' is a model of {self.subject}, not of {subject}. "
            f"Use `twinbench {self.command}`."
        )

    def answer_rows(self, rows: Sequence[Mapping[str, str]], **parameters: int) -> list[dict[str, Any]]:
        """What MLflow serves: an answer, as JSON values, for each row of the columns in `signature`."""
        raise self.wrong_use("requests")

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        """Write the model to `folder`, in one step. If that fails or is interrupted, what was there stays.

        Args:
            folder: It must be new or empty, but see `overwrite`.
            overwrite: Replace the model that is there. Examples that anyone added to it are kept. Other
                files may stand beside it only where it is this very model, as after `add`.
        """
        folder = Path(folder).expanduser()
        self._require_room(folder, overwrite)  # before the lock, which is a file in the folder
        folder.mkdir(parents=True, exist_ok=True)
        with model_lock(folder):
            self._require_room(folder, overwrite)
            self._replace(folder)
            write_mlflow_files(folder, self.signature)

    def _require_room(self, folder: Path, overwrite: bool) -> None:
        saved = saved_record(folder)
        if not (overwrite and saved and saved.has_same_training(self.record)):
            require_room_for_model(folder, overwrite)

    def _replace(self, folder: Path) -> None:
        """Replace the model in `folder`. The caller holds the folder's lock."""
        _require_no_added_examples(folder)
        write_model(folder, self.record, self._write_files)

    def _write_files(self, folder: Path) -> None:
        state.write_state(self.method.state(), folder)
        if self.training_tables:
            self.training_tables.write(folder)


def refuse_to_lose_examples(folder: Path, count: int) -> None:
    """Raise `UserError` if replacing the model in `folder` would lose any examples that were added to it."""
    if count:
        raise UserError(
            f"Examples were added to the model in {folder} ({count:,}), and the new model can't take them "
            "on. Name a new folder for --model."
        )


def _require_no_added_examples(folder: Path) -> None:
    saved = saved_record(folder)
    if saved is None:
        return
    refuse_to_lose_examples(folder, saved.added_examples)
    if saved.format_version == 2 and saved.constituents:  # it took examples, but its record has no count
        raise UserError(
            f"Examples may have been added to the model in {folder}, and the new model can't take them on. "
            "Name a new folder for --model."
        )
