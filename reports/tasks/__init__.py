"""The figures and sheets that are one task's own, as `VIEW` in a module named for the task.

A task without such a module is drawn from its declaration. No other report module knows a task by name.
"""

from twinbench.reports.tasks.view import View
from twinbench.tasks import module_for


def view_of(task: str) -> View:
    """The view of a name from `task_names()`."""
    module = module_for(task, __name__)
    view: View = module.VIEW if module else View()
    return view
