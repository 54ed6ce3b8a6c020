"""Quality against a cost, with the Pareto front."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from twinbench.reports.figures.series import series_of
from twinbench.reports.figures.style import FAINT, finish, panels
from twinbench.reports.tables.boards import main_interval
from twinbench.reports.tables.marks import latency_marks, mark_notes
from twinbench.results.boards import Board
from twinbench.results.rows import Row

CAPTION = "With 95% intervals. None shown is both quicker and better than one on the front."


def pareto_front(board: Board, rows: Sequence[Row], cost: str) -> list[Row]:
    """The quickest first. A time that can't be ranked is neither on the front nor keeps another off it."""
    quality, marks = board.main_metric, latency_marks(board)
    front: list[Row] = []
    for row in sorted(rows, key=lambda row: (row.metrics[cost], -row.metrics[quality])):
        if not marks[row] and (not front or row.metrics[quality] > front[-1].metrics[quality]):
            front.append(row)
    return front


def quality_against_cost(title: str, board: Board, rows: Sequence[Row], cost: str) -> Figure | None:
    """The main metric against the time named `cost`, for the rows that have one."""
    quality, marks = board.main_metric, latency_marks(board)
    timed = [row for row in rows if row.metrics.get(cost, 0) > 0]
    if not timed:
        return None
    figure, [[axes]] = panels()
    legend: list[tuple[Artist, str]] = []
    for row, series in zip(timed, series_of(board, timed), strict=True):
        style = series.point_style()
        style.update(alpha=0.6 if marks[row] else 1, markersize=1.4 * style["markersize"])
        low, high = main_interval(board, row)
        axes.plot([row.metrics[cost]] * 2, [100 * low, 100 * high], color=style["color"], alpha=0.35, lw=1)
        [point] = axes.plot(row.metrics[cost], 100 * row.metrics[quality], **style)
        legend.append((point, series.label + marks[row]))
    costs = [row.metrics[cost] for row in timed]
    left, right = min(costs) / 3.2, max(costs) * 3.2  # at least a decade, so that a tick is labelled
    if front := pareto_front(board, timed, cost):
        across = [*(row.metrics[cost] for row in front), right]
        up = [100 * row.metrics[quality] for row in (*front, front[-1])]
        legend.append(
            (axes.step(across, up, where="post", color=FAINT, ls="dashed", lw=1)[0], "Pareto front")
        )
    axes.set(xscale="log", xlim=(left, right), ylabel=f"{board.task.metric(quality).title} (%)")
    axes.set_xlabel(f"{board.task.metric(cost).title} (logarithmic)")
    axes.xaxis.set(
        major_formatter=FuncFormatter(lambda ms, _: f"{ms:.7f}".rstrip("0").rstrip(".")),
        minor_locator=NullLocator(),
    )
    return finish(figure, title, legend, mark_notes([], (marks[row] for row in timed)))
