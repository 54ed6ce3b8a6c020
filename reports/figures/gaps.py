"""Each method's score under two or more conditions: by threshold, by split, and by kind of query."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from twinbench.reports.figures.series import series_of
from twinbench.reports.figures.style import CHARACTER, INK, finish, panels, plain
from twinbench.reports.tables.leakage import PROTOCOLS, SplitComparison
from twinbench.results.boards import Board
from twinbench.results.rows import Row

THRESHOLD_CAPTION = "The same F1 at the paper's fixed threshold, and at one chosen on training data."
LEAKAGE_CAPTION = (
    "The disjoint split has less training data than the others, so compare it with the filled markers, "
    "which trained on as few pairs."
)
KINDS_CAPTION = "The queries were cut from the lake's own tables, so their labels are synthetic."
_SPLIT_MARKERS = {"disjoint": "o", "authors": "s", "random": "^"}


class Mark(NamedTuple):
    """How one condition is drawn."""

    shape: str
    filled: bool = True


def thresholds(title: str, board: Board, rows: Sequence[Row]) -> Figure:
    """Draw F1 at the fixed and at the chosen threshold."""
    marks = {"Fixed threshold": Mark("o", filled=False), "Chosen on training data": Mark("o")}
    scores = [dict(zip(marks, map(row.value, ("fixed_macro_f1", "f1")), strict=True)) for row in rows]
    return dots(title, board, rows, scores, marks)


def leakage(title: str, comparison: SplitComparison) -> Figure:
    """Draw F1 on the disjoint and on the leaky splits."""
    marks = {name: Mark(_SPLIT_MARKERS[split], same_size) for name, (split, same_size) in PROTOCOLS.items()}
    rows = [protocols["Disjoint"] for protocols in comparison.methods]
    scores = [{name: row.metrics["f1"] for name, row in each.items()} for each in comparison.methods]
    return dots(f"Leaky against disjoint splits: {title}", comparison.disjoint, rows, scores, marks)


def dots(
    title: str,
    board: Board,
    rows: Sequence[Row],
    scores: Sequence[Mapping[str, float | None]],
    marks: Mapping[str, Mark],
) -> Figure:
    """Draw a line for each row, with a dot for each of its `scores`, on the main metric's scale."""
    series = series_of(board, rows)
    labels = [plain(each.label, 30, 2) for each in series]
    figure, [[axes]] = panels(
        height=0.3 + (0.32 if any("\n" in each for each in labels) else 0.23) * len(rows)
    )
    for position, (each, values) in enumerate(zip(series, scores, strict=True)):
        colour, known = each.look.colour, {name: 100 * v for name, v in values.items() if v is not None}
        axes.plot(list(known.values()), [position] * len(known), color=colour, alpha=0.45)
        # The first condition is drawn last, so that it shows where two coincide.
        for name, value in reversed(known.items()):
            axes.plot(value, position, label=name, **_style(marks[name], colour))
    axes.set_yticks(range(len(rows)), labels)
    axes.set(xlabel=f"{board.task.metric(board.main_metric).title} (%)", ylim=(len(rows) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    used = [name for name in marks if any(name in values for values in scores)]
    legend = [(Line2D([], [], **_style(marks[name], INK)), name) for name in used]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    return finish(figure, title, legend, left=0.3 + CHARACTER * longest)


def _style(mark: Mark, colour: str) -> dict[str, Any]:
    """Markers differ in size and filled ones have a white edge, so that all show at the same score."""
    size = (5.5 if mark.shape == "o" else 7) if mark.filled else 9.5
    return {
        "color": colour,
        "linestyle": "none",
        "marker": mark.shape,
        "markersize": size,
        "markeredgecolor": "white" if mark.filled else colour,
        "markeredgewidth": 0.6 if mark.filled else 1,
        "markerfacecolor": colour if mark.filled else "white",
        "zorder": 3 + mark.filled,
    }
