"""Getting a model: from its folder, or from a method that needs no training."""

from __future__ import annotations

from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from twinbench.core import registry, state
from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.core.options import build_config, config_class
from twinbench.core.registry import MethodReference
from twinbench.running.machine import resolve_device
from twinbench.serving.stored_model import Model, ModelRecord, is_intact, read_model_record

# By task. Each loads on first use, so that no command waits for another task's imports.
_MODEL_CLASSES = {
    "tables": "twinbench.serving.table_model:TableModel",
    "patterns": "twinbench.serving.pattern_model:PatternModel",
}


def model_class(task: str) -> type[Model[Any]]:
    """The class that puts the methods of `task` to use."""
    found: type[Model[Any]] = resolve_name(_MODEL_CLASSES[task])
    return found


def untrained_model(device: str = "cpu") -> Model[Any]:
    """`minilm`, which needs no training. It has no threshold."""
    cls = registry.find_method("minilm").cls
    config = config_class(cls)()
    record = ModelRecord(
        twinbench=metadata.version("twinbench"),
        method="minilm",
        method_version=cls.version,
        config=config.model_dump(mode="json"),
        seed=0,
    )
    return model_class(cls.task)(record, cls.create(config, use_context(0, device)))


def load_model(folder: str | Path, method: MethodReference | None = None, device: str = "cpu") -> Model[Any]:
    """Open a model that `train` saved. It runs no code that the folder holds or names.

    Args:
        folder: The model's folder.
        method: For a model trained with a file of yours: that class again, or "FILE.py:Class".
        device: cpu, cuda, cuda:N, mps or auto.

    Returns:
        A model of tables, which has `compare`, or of questions, which has `match`.
    """
    folder = Path(folder)
    record = read_model_record(folder)
    if not is_intact(folder, record):
        raise UserError(
            f"The files in {folder} aren't those that were saved. Copy the model again, or train it again."
        )
    if method is None and ".py:" in record.method:
        raise UserError(
            f"{folder} was trained with {record.method}, and loading a model runs no code by itself. "
            "If you trust that file, name it with --method."
        )
    found = registry.find_method(method or record.method)
    if found.argument.rpartition(":")[2] != record.method.rpartition(":")[2]:
        raise UserError(f"{folder} was trained with {record.method}, not {found.name}. Correct --method.")
    if record.method_version > found.cls.version:
        raise UserError(f"{folder} is from a newer version of {found.name}. Upgrade to load it.")
    fitted = found.cls(build_config(config_class(found.cls), record.config), use_context(record.seed, device))
    fitted.restore(state.read_state(folder))
    return model_class(fitted.task).opened(record, fitted, folder)


def use_context(seed: int, device: str) -> Context:
    """The context of a method in use. What users compare or index is theirs: it stays out of the cache."""
    return Context(seed=seed, device=resolve_device(device), use_cache=False)
