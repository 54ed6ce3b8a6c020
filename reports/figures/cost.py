"""Quality against a cost, with the Pareto front. The page's charts show the same points."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from twinbench.reports.figures.series import series_of
from twinbench.reports.figures.style import FAINT, Legend, finish, panels
from twinbench.reports.tables.boards import main_interval
from twinbench.reports.tables.marks import latency_marks, mark_notes, mean_latencies
from twinbench.reports.tables.wording import amount, percent
from twinbench.results.boards import Board
from twinbench.results.rows import Row
from twinbench.results.standing import Standing

CAPTION = "No method that is drawn is both quicker and better than one on the Pareto front."
_MARGIN = 3.2  # on either side of the costs: the axis then spans a decade, and so has a labelled tick


@dataclass(frozen=True)
class Point:
    """A method's score and its cost, on a board or over a standing's boards.

    Attributes:
        row: Its row. In a standing, that on the first board.
        mark: A key of LATENCY_MARKS if its cost can't be compared with the others'.
    """

    row: Row
    score: float
    interval: tuple[float, float]
    cost: float
    mark: str


def board_points(board: Board, rows: Sequence[Row], cost: str) -> list[Point]:
    """A point for each of the rows that has the time named `cost`."""
    marks = latency_marks(board)
    return [
        Point(row, row.metrics[board.main_metric], main_interval(board, row), row.metrics[cost], marks[row])
        for row in rows
        if row.metrics.get(cost, 0) > 0
    ]


def standing_points(standing: Standing) -> list[Point]:
    """Mean score and mean latency, best first, for the methods that were timed on every board."""
    latencies = mean_latencies(standing, standing.contenders)
    return [
        Point(contender.rows[0], contender.score, contender.interval, latency, mark)
        for contender, (latency, mark) in zip(standing.contenders, latencies, strict=True)
        if latency
    ]


def split_by_scale(points: Sequence[Point]) -> tuple[list[Point], list[Point]]:
    """The points to draw, and the controls that would stretch an axis beyond what the methods need."""
    methods = [point for point in points if not point.row.traits.control]
    if not methods:
        return list(points), []
    quickest, slowest = min(point.cost for point in methods), max(point.cost for point in methods)
    lowest, highest = min(point.interval[0] for point in methods), max(point.interval[1] for point in methods)
    controls = [point for point in points if point.row.traits.control]
    outside = [
        point
        for point in controls
        if not (quickest <= point.cost <= slowest and lowest <= point.score <= highest)
    ]
    return [point for point in points if point not in outside], outside


def left_out_note(controls: Sequence[Point]) -> str:
    """A sentence with the figures of the controls that aren't drawn; empty if there are none."""
    figures = [
        f"{each.row.label} {percent(each.score)} at {amount(each.cost)}\N{NO-BREAK SPACE}ms"
        for each in controls
    ]
    return f"Controls not drawn: {', '.join(figures)}." if controls else ""


def pareto_front(points: Sequence[Point]) -> list[Point]:
    """The points that no other beats in both cost and score, quickest first. Marked times play no part."""
    front: list[Point] = []
    for point in sorted(points, key=lambda point: (point.cost, -point.score)):
        if not point.mark and (not front or point.score > front[-1].score):
            front.append(point)
    return front


def quality_against_cost(title: str, board: Board, rows: Sequence[Row], cost: str) -> Figure | None:
    """Draw the main metric against the time named `cost`. Returns None if no row has that time."""
    points, left_out = split_by_scale(board_points(board, rows, cost))
    if not points:
        return None
    figure, [[axes]] = panels()
    legend: Legend = []
    drawn = series_of(board, [point.row for point in points])
    for position, (point, series) in enumerate(zip(points, drawn, strict=True)):
        style = series.point_style()
        style.update(alpha=0.6 if point.mark else 1, markersize=1.4 * style["markersize"])
        # Where points coincide, the higher row lies on top, so that no variant hides its method.
        style["zorder"] -= position / len(points)
        interval = [100 * end for end in point.interval]
        axes.plot([point.cost] * 2, interval, color=style["color"], alpha=0.35, lw=1)
        [marker] = axes.plot(point.cost, 100 * point.score, **style)
        legend.append((marker, series.label + point.mark))

    costs = [point.cost for point in points]
    left, right = min(costs) / _MARGIN, max(costs) * _MARGIN
    if front := pareto_front(points):
        across = [*(point.cost for point in front), right]
        up = [100 * point.score for point in (*front, front[-1])]
        [steps] = axes.step(across, up, where="post", color=FAINT, ls="dashed", lw=1)
        legend.append((steps, "Pareto front"))

    axes.set(xscale="log", xlim=(left, right), ylabel=f"{board.task.metric(board.main_metric).title} (%)")
    time = board.task.metric(cost)
    axes.set_xlabel(f"{time.title} (logarithmic)")
    axes.xaxis.set(
        major_formatter=FuncFormatter(lambda ms, _: f"{ms:.7f}".rstrip("0").rstrip(".")),
        minor_locator=NullLocator(),
    )
    notes = ["Vertical lines are 95% intervals.", f"{time.title}: {time.meaning}"]
    notes += mark_notes([], (point.mark for point in points))
    if left_out:
        notes.append(left_out_note(left_out))
    return finish(figure, title, legend, notes)
