"""What rejecting buys and costs: the SPS paper's Figs. 2 and 3, and risk against coverage."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter

import numpy as np
from matplotlib.figure import Figure

from twinbench.core.arrays import Floats
from twinbench.reports.figures.lines import legend_of, not_drawn_notes
from twinbench.reports.figures.series import Series
from twinbench.reports.figures.style import finish, panels

ACCURACY_CAPTION = (
    "A question is accepted if its distance is below β. Each method has its own scale of distance, so "
    "compare methods by risk against coverage. The baselines are level, since they reject nothing here. "
    "A question that has no answer is never right."
)
REJECTED_CAPTION = (
    "As shares of all questions. A rejection is wrong if the question's pattern was among the candidates."
)
RISK_CAPTION = "The share of wrong answers among the most confident questions. Lower is better."
BASELINES = ("embeddings", "accept-all", "majority", "random")
_PARTS = ("dev", "test")
_BETA = "Distance threshold, β"

# Gives the points of one line, from its series, the part and the name of the curve's column.
Points = Callable[[Series, str, str], tuple[Floats, Floats]]


def accuracy_against_beta(title: str, series: Sequence[Series], level: Sequence[str] = ()) -> Figure:
    """Draw accuracy at each β. The methods named in `level` reject nothing, like the paper's baselines."""

    def points(each: Series, part: str, column: str) -> tuple[Floats, Floats]:
        betas, values = _against_beta(each, part, column)
        if each.method in level:
            # The metric accuracy_all leaves out the questions that have no answer, and the curves count them.
            risk_of_all = _column(each, f"risk_{part}", "risk")[-1]
            return betas, np.full_like(betas, 100 * (1 - risk_of_all))
        return betas, values

    rows = {"accuracy_accepted": "Right, of accepted (%)", "accuracy_all": "Right, of all (%)"}
    return _by_part(title, series, rows, _BETA, points)


def rejected_against_beta(title: str, series: Sequence[Series]) -> Figure | None:
    """Draw the shares that are rejected at each β. Returns None if no method rejects anything."""
    rejecting = [each for each in series if _column(each, "beta_test", "rejected").any()]
    rows = {"rejected": "Rejected (%)", "wrongly_rejected": "Wrongly rejected (%)"}
    return _by_part(title, rejecting, rows, _BETA, _against_beta) if rejecting else None


def risk_against_coverage(title: str, series: Sequence[Series]) -> Figure:
    """Draw risk against coverage, which compares methods whatever their scales of distance."""

    def points(each: Series, part: str, column: str) -> tuple[Floats, Floats]:
        return 100 * _column(each, f"risk_{part}", "coverage"), 100 * _column(each, f"risk_{part}", column)

    rows = {"risk": "Risk: wrong answers (%)"}
    return _by_part(title, series, rows, "Coverage: questions answered (%)", points)


def _column(each: Series, curve: str, column: str) -> Floats:
    return each.curve(attrgetter(f"{curve}.{column}"))


def _against_beta(each: Series, part: str, column: str) -> tuple[Floats, Floats]:
    return _column(each, f"beta_{part}", "beta"), 100 * _column(each, f"beta_{part}", column)


def _by_part(
    title: str, series: Sequence[Series], rows: Mapping[str, str], across: str, points: Points
) -> Figure:
    """Draw a row of panels for each curve, with dev on the left and test on the right."""
    figure, grid = panels(len(rows), len(_PARTS), 1 + 1.5 * len(rows), sharex=True, sharey="row")
    for row, (column, label) in zip(grid, rows.items(), strict=True):
        for axes, part in zip(row, _PARTS, strict=True):
            for position, each in enumerate(series):
                axes.plot(*points(each, part, column), **each.line_style(position))
            axes.set(xlabel=across, ylabel=label, title=part.capitalize() if row is grid[0] else "")
            axes.locator_params(nbins=5)
            axes.label_outer()
    return finish(figure, title, legend_of(grid[0][0], series), not_drawn_notes(series), gap=0.08)
