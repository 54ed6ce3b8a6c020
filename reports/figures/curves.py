"""Any task's curve, drawn from what its `Curve` declares."""

from collections.abc import Sequence
from operator import attrgetter

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from twinbench.core.record import Curve
from twinbench.reports.figures.lines import legend_of, not_drawn_notes
from twinbench.reports.figures.series import Series
from twinbench.reports.figures.style import finish, panels


def draw(title: str, series: Sequence[Series], name: str) -> Figure:
    """Draw a panel for each list of shares in the curve called `name`, against its first list."""
    curve: Curve = getattr(series[0].results[0].curves, name)
    fields = type(curve).model_fields
    horizontal, *vertical = fields
    is_count = fields[horizontal].annotation == list[int]
    figure, [row] = panels(1, len(vertical), sharey=True)
    for axes, column in zip(row, vertical, strict=True):
        for position, each in enumerate(series):
            across = each.curve(attrgetter(f"{name}.{horizontal}"))
            shares = each.curve(attrgetter(f"{name}.{column}"))
            axes.plot(across if is_count else 100 * across, 100 * shares, **each.line_style(position))
        axes.set_xlabel(f"{fields[horizontal].title}{'' if is_count else ' (%)'}")
        if is_count:
            _tick_counts(axes, getattr(curve, horizontal))
        axes.set(title=f"{fields[column].title} (%)", ylim=(-1, 102))
    return finish(figure, title, legend_of(row[0], series), not_drawn_notes(series), left=0.45, gap=0.1)


def _tick_counts(axes: Axes, counts: Sequence[int]) -> None:
    """Put ticks at round whole numbers, and at the first count, which would otherwise be taken for 0."""
    axes.locator_params("x", integer=True)
    axes.set_xticks([counts[0], *(tick for tick in axes.get_xticks() if counts[0] < tick <= counts[-1])])
