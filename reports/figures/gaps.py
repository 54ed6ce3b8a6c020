"""One method's F1 under two or more protocols: by threshold, and by split."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from twinbench.reports.figures.palette import look
from twinbench.reports.figures.style import INK, headline, panels, plain
from twinbench.reports.tables.catalogue import row_label
from twinbench.reports.tables.leakage import PROTOCOLS, Comparison
from twinbench.results.boards import Board
from twinbench.results.rows import Row

THRESHOLD_CAPTION = (
    "The paper's fixed threshold against one chosen on training data. The fixed F1 is the paper's: the "
    "harmonic mean of macro precision and macro recall. The other is the mean of the two classes' F1."
)
LEAKAGE_CAPTION = (
    "The disjoint split has less training data than the others, so compare it with the filled markers, "
    "which trained on as few pairs."
)
Mark = tuple[str, bool]  # a marker, and whether it is filled
_SPLIT_MARKERS = {"disjoint": "o", "authors": "s", "random": "^"}


def thresholds(title: str, board: Board, rows: Sequence[Row]) -> Figure:
    marks = {"Fixed threshold": ("o", False), "Chosen on training data": ("o", True)}
    scores = [dict(zip(marks, (row.metrics["fixed_f1"], row.metrics["f1"]), strict=True)) for row in rows]
    return _dots(title, board, rows, scores, marks)


def leakage(title: str, comparison: Comparison) -> Figure:
    marks = {name: (_SPLIT_MARKERS[split], same_size) for name, (split, same_size) in PROTOCOLS.items()}
    rows = [protocols["Disjoint"] for protocols in comparison.methods]
    scores = [{name: row.metrics["f1"] for name, row in each.items()} for each in comparison.methods]
    return _dots(title, comparison.disjoint, rows, scores, marks)


def _dots(
    title: str, board: Board, rows: Sequence[Row], scores: Sequence[dict[str, float]], marks: dict[str, Mark]
) -> Figure:
    figure, [[axes]] = panels(1, 1, 7, 1.7 + 0.28 * len(rows))
    for place, (row, values) in enumerate(zip(rows, scores, strict=True)):
        _dot_row(axes, place, look(row.result.method.name).colour, values, marks)
    axes.set_yticks(range(len(rows)), [plain(row_label(board, row), 30) for row in rows])
    axes.set(xlabel="F1 (%)", ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    used = [name for name in marks if any(name in values for values in scores)]
    keys = [Line2D([], [], linestyle="none", color=INK, **_marker(marks[name], INK)) for name in used]
    figure.legend(keys, used, loc="outside lower center", ncols=3, handlelength=1)
    headline(figure, title)
    return figure


def _dot_row(axes: Axes, place: int, colour: str, values: dict[str, float], marks: dict[str, Mark]) -> None:
    axes.hlines(place, 100 * min(values.values()), 100 * max(values.values()), color=colour, alpha=0.45)
    for name, value in values.items():
        filled = marks[name][1]
        style = _marker(marks[name], colour)
        axes.plot(100 * value, place, color=colour, label=name, zorder=3 + filled, **style)


def _marker(mark: Mark, colour: str) -> dict[str, Any]:
    """A hollow one is larger, so that it shows around a filled one in the same place."""
    shape, filled = mark
    return {
        "marker": shape,
        "markersize": 5.5 if filled else 8,
        "markerfacecolor": colour if filled else "white",
    }
