"""One module a task, named for it, whose `VIEW` draws it. No other report module knows a task by name."""

from importlib import import_module

from twinbench.reports.tasks.view import View


def view_of(task: str) -> View:
    """The view of a name from `task_names()`."""
    view: View = import_module(f"{__name__}.{task}").VIEW
    return view
