"""The main metric against an option that was swept."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from twinbench.core.hashing import digest
from twinbench.core.options import option_text
from twinbench.reports.figures.lines import MOST_LINES
from twinbench.reports.figures.palette import MARKERS, look, spare_look
from twinbench.reports.figures.style import Legend, finish, panels, plain
from twinbench.reports.tables.boards import main_interval
from twinbench.reports.tables.marks import mark_notes
from twinbench.results.boards import Board
from twinbench.results.rows import Row

CAPTION = "With 95% intervals. Each line holds the other options fixed."
LOGARITHMIC_FROM = 16  # times the least value


@dataclass(frozen=True)
class Sweep:
    """The rows of a board that differ in one option: a list for each method and setting of the others."""

    option: str
    lines: list[list[Row]]


def sweeps(board: Board) -> list[Sweep]:
    """A sweep for each option that was given two values or more."""
    found: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    # The lines keep the order in which they were asked for.
    for row in sorted(board.rows, key=lambda row: row.result.created):
        for option in row.key.swept:
            found[option][digest(row.key.name, row.key.origin, _others(row, option))].append(row)
    return [
        Sweep(key, list(lines.values())) for key, lines in found.items() if any(e[1:] for e in lines.values())
    ]


def against_option(title: str, board: Board, sweep: Sweep) -> Figure:
    """Draw a sweep. Numbers stand on a scale and are joined, and any other values stand side by side."""
    main = board.task.metric(board.main_metric)
    lines = sweep.lines if board.rows[0].chosen else _best_lines(sweep.lines, main.name)
    rows = [row for line in lines for row in line]
    values = {row: row.result.method.config[sweep.option] for row in rows}
    numeric = all(type(value) in (int, float) for value in values.values())
    names = sorted({option_text(value) for value in values.values()})
    across = {row: value if numeric else names.index(option_text(value)) for row, value in values.items()}

    figure, [[axes]] = panels()
    legend: Legend = []
    taken: set[str] = set()
    for number, (unsorted, marker) in enumerate(zip(lines, cycle(MARKERS))):
        line = sorted(unsorted, key=across.__getitem__)
        colour = look(line[0].key.name).colour
        if colour in taken:
            colour = spare_look(sweep.option, taken).colour
        taken.add(colour)
        shift = 0 if numeric else 0.4 * ((number + 0.5) / len(lines) - 0.5)
        positions = [across[row] + shift for row in line]
        low, high = zip(*((100 * end for end in main_interval(board, row)) for row in line), strict=True)
        axes.vlines(positions, low, high, color=colour, alpha=0.35, lw=1)
        scores = [100 * row.metrics[main.name] for row in line]
        [drawn] = axes.plot(positions, scores, color=colour, marker=marker, ls="solid" if numeric else "none")
        legend.append((drawn, _label(line[0], sweep.option)))

    ticks = dict(sorted((across[row], plain(option_text(values[row]), 14)) for row in rows))
    _set_ticks(axes, ticks, numeric)
    axes.set(xlabel=plain(sweep.option), ylabel=f"{main.title} (%)")
    below = 0.5 + 0.15 * max(text.count("\n") for text in ticks.values())
    notes = mark_notes(rows)
    if left_out := len(sweep.lines) - len(lines):
        notes.append(f"Not drawn: the lowest {left_out} of {len(sweep.lines)} lines.")
    return finish(figure, title, legend, notes, below=below)


def _set_ticks(axes: Axes, ticks: Mapping[float, str], numeric: bool) -> None:
    if numeric and 0 < LOGARITHMIC_FROM * min(ticks) <= max(ticks):
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    if not numeric:
        axes.set_xlim(-0.5, len(ticks) - 0.5)
    if not numeric or len(ticks) <= 10:
        axes.set_xticks(list(ticks), ticks.values())


def _best_lines(lines: list[list[Row]], metric: str) -> list[list[Row]]:
    """The lines that reach the highest scores, in the order given."""
    best = sorted(lines, key=lambda line: -max(row.metrics[metric] for row in line))[:MOST_LINES]
    return [line for line in lines if line in best]


def _others(row: Row, option: str) -> dict[str, Any]:
    return {key: value for key, value in row.result.method.shown_options.items() if key != option}


def _label(row: Row, option: str) -> str:
    others = ", ".join(f"{key}={option_text(value)}" for key, value in _others(row, option).items())
    return (row.result.method.title or row.key.name) + (f" ({others})" if others else "")
