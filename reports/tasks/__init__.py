"""One module a task, which draws it."""
