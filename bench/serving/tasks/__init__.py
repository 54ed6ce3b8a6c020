"""A module for each task whose methods can be saved, named for it. Its `MODEL` puts them to use."""

from typing import Any

from twinbench.core.errors import UserError
from twinbench.serving.stored_model import Model
from twinbench.tasks import get_task, module_for


def model_class(task: str) -> type[Model[Any]]:
    """The class of a task's models. It is imported only now, so that no command loads another task's."""
    module = module_for(task, __name__)
    if module is None:
        raise UserError(get_task(task).instead_of_a_model)
    found: type[Model[Any]] = module.MODEL
    return found
