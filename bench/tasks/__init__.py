"""The tasks, by name. Each loads on first use."""

from importlib import import_module
from typing import Any

from twinbench.core.task import Task

_TASKS = {"tables": "twinbench.tasks.tables.task", "patterns": "twinbench.tasks.patterns.task"}


def get_task(name: str) -> Task[Any, Any, Any]:
    task: Task[Any, Any, Any] = import_module(_TASKS[name]).TASK
    return task


def task_names() -> list[str]:
    return list(_TASKS)
