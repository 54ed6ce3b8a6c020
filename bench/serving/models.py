"""Getting a model: from its folder, or from a method that needs no training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twinbench.core import registry, state
from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError
from twinbench.core.options import build_config, config_class, require_known
from twinbench.core.registry import FoundMethod, MethodReference
from twinbench.core.table import Table
from twinbench.running.machine import resolve_device
from twinbench.serving.model_folder import ModelRecord, is_intact, read_model_record
from twinbench.serving.stored_model import Model
from twinbench.serving.tasks import model_class
from twinbench.serving.training_tables import TRAINING_TABLES_FILE, TrainingTables

if TYPE_CHECKING:
    from twinbench.serving.tasks.tables import TableModel


def untrained_model(
    device: str = "cpu", *, method: MethodReference = "sketch", options: Mapping[str, object] | None = None
) -> TableModel:
    """A table method that needs no labels, ready to compare. It has no threshold, and so gives no verdict.

    Args:
        device: cpu, cuda, cuda:N, mps or auto.
        method: A name from `twinbench list`, "FILE.py:Class", or the class.
        options: Of the method, as for `--set`.
    """
    from twinbench.serving.tasks.tables import UntrainedModel, require_no_training

    require_no_training(registry.find_method(method))
    model = prepared_model(method, options or {}, device)
    return UntrainedModel(model.record, model.method)


def prepared_model(method: MethodReference, options: Mapping[str, object], device: str) -> Model[Any]:
    """A method of tables or of search, prepared and not fitted."""
    from twinbench.tasks.search.contract import Retriever
    from twinbench.tasks.tables.contract import TableMethod

    found = registry.find_method(method)
    kind, config = model_class(found.cls.task), checked_config(found, options)
    if not issubclass(found.cls, TableMethod | Retriever):
        raise UserError(
            f"'{found.name}' is a method for {kind.subject}. `twinbench list` shows those for tables."
        )
    record = ModelRecord(
        twinbench=metadata.version("twinbench"),
        method=found.argument,
        method_version=found.cls.version,
        config=stored_config(config),
        seed=0,
    )
    context = use_context(0, device)
    prepared = found.cls.create(config, replace(context, unlabelled_tables=_unlabelled_tables))
    prepared.context = context
    return kind(record, prepared)


def checked_config(method: FoundMethod, options: Mapping[str, object]) -> Config:
    """A method's config. An option that it doesn't have is a mistake."""
    require_known(options, config_class(method.cls).model_fields, method.name)
    return build_config(config_class(method.cls), options)


def stored_config(config: Config) -> dict[str, Any]:
    """A config as a model's record holds it. A hub's encoder is named by its commit, as branches move."""
    from twinbench.methods.encoders.contract import EncoderConfig
    from twinbench.methods.encoders.identity import pinned_name

    pinned = {"encoder": pinned_name(config.encoder)} if isinstance(config, EncoderConfig) else {}
    return config.model_dump(mode="json") | pinned


def _unlabelled_tables() -> Sequence[Table]:
    from twinbench.datasets.unlabelled import unlabelled_tables

    return unlabelled_tables(())


def load_model(folder: str | Path, method: MethodReference | None = None, device: str = "cpu") -> Any:
    """Open a model that `train` saved. It runs no code that the folder holds or names.

    Args:
        folder: The model's folder.
        method: For a model trained with a file of yours: that class again, or "FILE.py:Class".
        device: cpu, cuda, cuda:N, mps or auto.

    Returns:
        A `TableModel`, which has `compare`, or a `PatternModel`, which has `match`.
    """
    folder = Path(folder).expanduser()
    while True:
        record = read_model_record(folder)
        try:
            return _opened(folder, record, method, device)
        except (UserError, FileNotFoundError):
            if read_model_record(folder) == record:  # or else somebody saved it meanwhile
                raise


def _opened(folder: Path, record: ModelRecord, method: MethodReference | None, device: str) -> Model[Any]:
    if not is_intact(folder, record):
        raise UserError(
            f"The files in {folder} aren't those that were saved. Copy the model again, or train it again."
        )
    require_named(record.method, method, f"{folder} was trained")
    found = registry.find_method(method or record.method)
    if class_name(found.argument) != class_name(record.method):
        raise UserError(f"{folder} was trained with {record.method}, not {found.name}. Correct --method.")
    if record.method_version > found.cls.version:
        raise UserError(f"{folder} is from a newer version of {found.name}. Upgrade to load it.")
    fitted = found.cls(build_config(config_class(found.cls), record.config), use_context(record.seed, device))
    fitted.restore(state.read_state(folder / record.subfolder))
    model = model_class(fitted.task).opened(record, fitted, folder)
    if TRAINING_TABLES_FILE in record.files:
        return replace(model, training_tables=TrainingTables.read(folder / record.subfolder))
    return model


def require_named(stored: str, method: MethodReference | None, made: str) -> None:
    """Code in a user's file runs only if the user names it, never because a stored record does."""
    if method is None and ".py:" in stored:
        raise UserError(
            f"{made} with {stored}, and opening it runs no code by itself. "
            "If you trust that file, name it with --method."
        )


def class_name(argument: str) -> str:
    """What identifies a method wherever its file has moved: its registered name, or its class's."""
    return argument.rpartition(":")[2]


def use_context(seed: int, device: str) -> Context:
    """The context of a method in use. What users compare or index is theirs: it stays out of the cache."""
    return Context(seed=seed, device=resolve_device(device), use_cache=False)
