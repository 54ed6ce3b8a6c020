"""A heat map of each method's drop under each perturbation."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from twinbench.reports.figures.plot import Plot
from twinbench.reports.figures.style import CHARACTER, FAINT, INK, LINE, WIDTH, finish, plain
from twinbench.reports.tables import robustness as sheet
from twinbench.reports.tables.marks import tagged
from twinbench.reports.tables.wording import ABSENT, percent
from twinbench.results.robustness import Drop, Robustness
from twinbench.results.statistics import ALPHA

CAPTION = (
    "How many points each method loses when every table is changed, with the paired 95% interval. "
    "After its name stands its score on the unchanged tables."
)
_NOTE = (
    "Each name is followed by its unchanged score. Red is a drop and blue a gain, in points. "
    "A cell is left white if its 95% interval includes zero."
)
_SIGNS = f"{sheet.NOT_RUN} Nothing that the method reads is changed.   {ABSENT} Not run on all these boards."
ROW_HEIGHT = 0.31  # inches
LONGEST_NAME = 26  # characters a line
NAME_POINTS_AN_INCH = 13  # of a column's width, at which the longest word of a perturbation's name fits
SMALLEST_RANGE = 0.1  # of the colours, so that a drop of a point never looks alarming


def heat_map_plot(of_task: Sequence[Robustness]) -> Plot:
    """The plot of one task's heat map, with a key that changes whenever a drop does."""
    plot = Plot(f"robustness-{of_task[0].task.name}", "Robustness", CAPTION, partial(draw, of_task))
    rows = [row for each in of_task for method in each.methods for row in method.rows]
    shown = [
        (sheet.boards_title(each), name, sheet.drop_text(drop), sheet.margin_text(drop))
        for each in of_task
        for method in each.methods
        for name, drop in method.drops.items()
    ]
    return plot.showing(rows, shown)


def draw(of_task: Sequence[Robustness]) -> Figure:
    """Draw a panel for each set of boards, all on one scale of colours."""
    names = sheet.perturbations_shown(of_task)
    largest = max(abs(drop.drop) for each in of_task for line in each.methods for drop in line.drops.values())
    scale = Normalize(-max(largest, SMALLEST_RANGE), max(largest, SMALLEST_RANGE))
    labels = [_labels(each) for each in of_task]
    left = 0.3 + CHARACTER * max(len(line) for each in labels for line in "\n".join(each).splitlines())
    headings = [plain(sheet.boards_title(each), int((WIDTH - left) / CHARACTER) - 6) for each in of_task]

    # Between two panels stand the upper one's column names and the lower one's heading.
    gap = LINE * (3.3 + max(len(heading.splitlines()) for heading in headings))
    name_size = min(7.5, NAME_POINTS_AN_INCH * (WIDTH - left) / len(names))
    heights = [ROW_HEIGHT * len(each.methods) for each in of_task]
    figure = Figure(figsize=(WIDTH, sum(heights) + gap * (len(heights) - 1)))
    grid = figure.add_gridspec(len(heights), height_ratios=heights, hspace=gap / np.mean(heights))
    for position, each in enumerate(of_task):
        axes = figure.add_subplot(grid[position])
        axes.set_title(headings[position], size=9)
        axes.set_yticks(range(len(each.methods)), labels[position])
        _draw_cells(axes, each, names, scale)
        axes.set_xticks(range(len(names)), [_on_two_lines(name) for name in names], size=name_size)
    return finish(figure, sheet.title(of_task), notes=[_NOTE, _SIGNS], left=left)


def _labels(robustness: Robustness) -> list[str]:
    names = [tagged(each.label, sheet.method_tags(robustness, each)) for each in robustness.methods]
    return [
        f"{plain(name, LONGEST_NAME, lines=2)}  {percent(method.score)}"
        for name, method in zip(names, robustness.methods, strict=True)
    ]


def _draw_cells(axes: Axes, robustness: Robustness, names: Sequence[str], scale: Normalize) -> None:
    drops = [[method.drops.get(name) for name in names] for method in robustness.methods]
    shades = np.array([[drop.drop if drop and drop.p < ALPHA else np.nan for drop in row] for row in drops])
    colours = colormaps["RdBu_r"].with_extremes(bad="white")
    edges = np.arange(len(names) + 1) - 0.5, np.arange(len(drops) + 1) - 0.5
    axes.grid(False)
    axes.pcolormesh(*edges, shades, cmap=colours, norm=scale, edgecolors="#e4e4e4", linewidth=0.5)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    for (row, column), shade in np.ndenumerate(shades):
        is_dark = abs(scale(np.nan_to_num(shade)) - 0.5) > 0.3
        _write(axes, column, row, drops[row][column], "white" if is_dark else INK)


def _on_two_lines(name: str) -> str:
    return name.replace("transposed", "trans-posed").replace("-", "-\n")


def _write(axes: Axes, column: int, row: int, drop: Drop | None, colour: str) -> None:
    text = partial(axes.text, column, ha="center", va="center")
    if drop is None or not drop.measured:
        text(row, sheet.NOT_RUN if drop else ABSENT, color=FAINT)
    else:
        text(row - 0.14, sheet.drop_text(drop), color=colour, size=8.5)
        text(row + 0.27, sheet.margin_text(drop), color=colour, size=6)
