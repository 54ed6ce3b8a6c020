"""Chooses the rows that a figure of curves draws. More than eight lines can't be told apart."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from twinbench.reports.figures.series import Series
from twinbench.reports.figures.style import Legend

MOST_LINES = 8
MOST_OWN_FIRST = 6  # so that the best row and one to compare with are always there


def few_lines(series: Sequence[Series], references: Sequence[str] = ()) -> list[Series]:
    """At most eight of a board's series, in the same order, unless `--rows` chose them all.

    The user's own come first, then the best row, the `references`, and the next best. Variants come last.

    Args:
        series: In the board's order.
        references: The methods that a reader expects, such as the paper's and a control.
    """
    if len(series) <= MOST_LINES or all(each.chosen for each in series):
        return list(series)
    positions = sorted(range(len(series)), key=lambda position: not series[position].ranked)
    own = [position for position in positions if series[position].own]
    expected = [
        position
        for method in references
        for position in [each for each in positions if series[each].method == method][:1]
    ]
    wanted = dict.fromkeys([*own[:MOST_OWN_FIRST], positions[0], *expected, *own, *positions])
    return [series[position] for position in sorted(list(wanted)[:MOST_LINES])]


def legend_of(axes: Axes, series: Sequence[Series]) -> Legend:
    """The legend of a panel that has one line for each series, in the same order."""
    return [(line, each.label) for line, each in zip(axes.lines, series, strict=True)]


def not_drawn_notes(series: Sequence[Series]) -> list[str]:
    """A line for the foot of a figure, if it doesn't draw every row of its board."""
    rows = series[0].board_rows
    return [f"Not drawn: {rows - len(series)} of the board's {rows} rows."] if len(series) < rows else []
