"""The only list of the tasks' names. A task is imported when it is first used."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, TypeAlias

from twinbench.core.task import Task

AnyTask: TypeAlias = Task[Any, Any, Any]

_NAMES = ("tables", "columns", "search", "text", "patterns")


def get_task(name: str) -> AnyTask:
    """The task of a name from task_names()."""
    task: AnyTask = import_module(f"{__name__}.{name}.task").TASK
    return task


def task_names() -> list[str]:
    """The name of every task, in the order in which boards are shown."""
    return list(_NAMES)


def module_for(task: str, package: str) -> ModuleType | None:
    """The module of `package` that is named for a task, or else for the task that it is a subclass of."""
    for cls in type(get_task(task)).__mro__:
        if "name" in vars(cls) and find_spec(module := f"{package}.{vars(cls)['name']}"):
            return import_module(module)
    return None
