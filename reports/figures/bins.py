"""Each method's score against the tables' rows, columns and share of numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from twinbench.reports.figures.lines import few_lines, legend_of, not_drawn_notes
from twinbench.reports.figures.series import Series, series_of
from twinbench.reports.figures.style import finish, panels
from twinbench.results.boards import Board
from twinbench.results.breakdowns import BinScore, scores_by_row
from twinbench.results.rows import Row

TITLE = "Scores by size, width and share of numbers"
CAPTION = "The test items are divided into up to three bins by each property of their tables."
_INTERVALS = "Vertical lines are 95% intervals. Long ones are cut off at the panel's edge."
_AXES = {"rows": "Rows", "columns": "Columns", "numbers": "Cells that are numbers"}
_SPREAD = 0.36  # of a bin's width, over which the methods stand side by side


def by_bin(title: str, board: Board) -> Figure | None:
    """Draw a panel for each property, with lines for the user's rows and the best others.

    Returns None if the board has no breakdown.
    """
    scores = scores_by_row(board)
    if not scores:
        return None
    series = few_lines(series_of(board, _without_low_controls(scores)))
    by_run = {row.result.id: line for row, line in scores.items()}
    lines = [by_run[each.results[0].id] for each in series]

    properties = list(dict.fromkeys(each.by for each in lines[0]))
    figure, [axes_row] = panels(1, len(properties), 2.6, sharey=True)
    for axes, by in zip(axes_row, properties, strict=True):
        _panel(axes, series, [[each for each in line if each.by == by] for line in lines])
        axes.set_xlabel(_AXES[by])
    figure.align_xlabels()

    # The scores set the scale, since a small bin's interval can reach from 0 to 100.
    shown = [100 * each.score for line in lines for each in line]
    axes_row[0].set_ylim(max(min(shown) - 10, -1), min(max(shown) + 10, 101))
    axes_row[0].set_ylabel(f"{board.task.metric(board.main_metric).title} (%)")
    notes = [board.task.binned_by, _INTERVALS, *not_drawn_notes(series)]
    return finish(figure, title, legend_of(axes_row[0], series), notes, below=0.65, gap=0.08)


def _without_low_controls(scores: Mapping[Row, Sequence[BinScore]]) -> list[Row]:
    """The rows, but for the controls that lie below every method and would squeeze the others together."""
    methods = [row for row in scores if not row.traits.control]
    if len(methods) < 2:
        return list(scores)
    lowest = min(each.score for row in methods for each in scores[row])
    return [row for row, line in scores.items() if row.chosen or any(each.score >= lowest for each in line)]


def _panel(axes: Axes, series: Sequence[Series], lines: Sequence[Sequence[BinScore]]) -> None:
    ticks = np.arange(len(lines[0]))
    for position, (each, line) in enumerate(zip(series, lines, strict=True)):
        places = ticks + _SPREAD * ((position + 0.5) / len(series) - 0.5)
        style: dict[str, Any] = each.line_style(position) | {"markevery": 1}
        axes.plot(places, [100 * point.score for point in line], **style)
        low, high = 100 * np.array([point.interval for point in line]).T
        axes.vlines(places, low, high, color=each.look.colour, linewidth=0.8, alpha=0.5)
    spans = [point.span for point in lines[0]]
    if max(map(len, spans)) > 7:
        spans = [span.replace("–", "–\n") for span in spans]
    axes.set_xticks(ticks, spans, size=8)
    axes.set_xlim(-0.4, len(ticks) - 0.6)
    axes.grid(axis="x", visible=False)
