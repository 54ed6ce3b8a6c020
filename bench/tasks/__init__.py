"""The tasks: the one list of their names. Each loads on first use."""

from importlib import import_module
from typing import Any, TypeAlias

from twinbench.core.task import Task

AnyTask: TypeAlias = Task[Any, Any, Any]

_NAMES = ("tables", "search", "patterns")


def get_task(name: str) -> AnyTask:
    """The task of a name from task_names()."""
    task: AnyTask = import_module(f"{__name__}.{name}.task").TASK
    return task


def task_names() -> list[str]:
    """In the order in which boards are shown."""
    return list(_NAMES)
