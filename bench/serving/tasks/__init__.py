"""A module for each task whose methods can be saved, named for it. Its `MODEL` puts them to use."""

from typing import Any

from twinbench.core.errors import UserError
from twinbench.serving.stored_model import Model
from twinbench.tasks import module_for


def model_class(task: str) -> type[Model[Any]]:
    """That of a name from `task_names()`. It loads now, so that no command waits for another task's."""
    module = module_for(task, __name__)
    if module is None:
        raise UserError(
            f"A method for {task} makes no model and no index. `twinbench list` shows each method's task."
        )
    found: type[Model[Any]] = module.MODEL
    return found
