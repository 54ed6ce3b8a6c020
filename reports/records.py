"""Moved to `twinbench.reports.published`."""

from twinbench.reports.published import published_runs

__all__ = ["published_runs"]
