"""One module a task, named for it, whose `MODEL` puts its methods to use."""

from importlib import import_module
from typing import Any

from twinbench.serving.stored_model import Model


def model_class(task: str) -> type[Model[Any]]:
    """That of a name from `task_names()`. It loads now, so that no command waits for another task's."""
    found: type[Model[Any]] = import_module(f"{__name__}.{task}").MODEL
    return found
