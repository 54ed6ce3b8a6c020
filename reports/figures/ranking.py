"""Precision and recall against the number of hits."""

from collections.abc import Sequence
from operator import attrgetter

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from twinbench.reports.figures.lines import legend_of, not_drawn_notes
from twinbench.reports.figures.series import Series
from twinbench.reports.figures.style import finish, panels

CAPTION = "Precision and recall among each query's k best hits, as means over queries and seeds."
_TICKS = (1, 3, 10, 30, 100)


def against_k(title: str, series: Sequence[Series]) -> Figure:
    """Draw precision on the left, and recall on the right."""
    figure, [row] = panels(1, 2, 2.8, sharey=True)
    for axes, column in zip(row, ("precision", "recall"), strict=True):
        for position, each in enumerate(series):
            k, shares = (each.curve(attrgetter(f"by_rank.{name}")) for name in ("k", column))
            axes.plot(k, 100 * shares, **each.line_style(position))
        axes.set(xscale="log", xlabel="k (logarithmic)", title=f"{column.capitalize()} at k (%)")
        axes.set_xticks(_TICKS, map(str, _TICKS))
        axes.xaxis.set_minor_locator(NullLocator())
    row[0].set_ylim(-1, 102)
    return finish(figure, title, legend_of(row[0], series), not_drawn_notes(series), left=0.45, gap=0.1)
