"""Figures of stored results. Nothing here knows which task gets which: `reports/tasks/` says that."""
