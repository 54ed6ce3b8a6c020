"""Figures of stored results. The two sets offered here hold no text of the corpus, so they can be shared."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from twinbench.reports.figures.series import Series
from twinbench.reports.figures.style import Plot
from twinbench.reports.figures.venn import PAPERS_METHODS
from twinbench.reports.tables.catalogue import Catalogue
from twinbench.results.boards import Board
from twinbench.results.store import StoredRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from twinbench.reports.tasks.view import View


def run_figures(run: StoredRun) -> dict[str, Figure]:
    """One run's curves, from its record alone."""
    result = run.result
    title = f"{result.dataset.name}, {result.split} split"
    return _drawn(_view(result.task).curves(title, [Series(result.method.label, [result])]))


def comparison_figures(board: Board) -> dict[str, Figure]:
    """The Venn diagrams show the paper's methods if two of them ran, and otherwise the best three."""
    methods = list(dict.fromkeys(row.result.method.name for row in board.rows if not row.published))
    papers = [method for method in PAPERS_METHODS if method in methods]
    plots = _view(board.task.name).plots(Catalogue([board]), board, papers if papers[1:] else methods[:3])
    return _drawn(plot for plot in plots if not plot.reads_examples)


def _view(task: str) -> View:
    from twinbench.reports.tasks.view import VIEWS

    return VIEWS[task]


def _drawn(plots: Iterable[Plot]) -> dict[str, Figure]:
    return {plot.name: figure for plot in plots if (figure := plot.draw())}
