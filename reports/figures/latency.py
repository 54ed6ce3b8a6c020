"""Quality against latency, with the Pareto front."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from twinbench.reports.figures.series import series_of
from twinbench.reports.figures.style import FAINT, panels, plain, side_legend
from twinbench.reports.tables.boards import LATENCY_MARKS, latency_mark
from twinbench.reports.tables.wording import metric_title
from twinbench.results.boards import Board
from twinbench.results.rows import Row

CAPTION = (
    "Batched, from raw text, with 95% intervals. None shown is both faster and better than one on the front."
)


def pareto_front(board: Board, rows: Sequence[Row]) -> list[Row]:
    """The fastest first. A latency that can't be ranked is neither on the front nor keeps another off it."""
    quality, latency = board.task.main_metric, board.task.latency_metric
    front: list[Row] = []
    ranked = [row for row in rows if not latency_mark(board, row)]
    for row in sorted(ranked, key=lambda row: (row.metrics[latency], -row.metrics[quality])):
        if not front or row.metrics[quality] > front[-1].metrics[quality]:
            front.append(row)
    return front


def quality_against_latency(title: str, board: Board, rows: Sequence[Row]) -> Figure | None:
    quality, latency = board.task.main_metric, board.task.latency_metric
    timed = [row for row in rows if row.metrics.get(latency, 0) > 0]
    if not timed:
        return None
    figure, [[axes]] = panels(1, 1, 7, max(4.2, 0.2 * len(timed) + 1))
    handles, labels, marks = [], [], [latency_mark(board, row) for row in timed]
    for row, series, mark in zip(timed, series_of(board, timed), marks, strict=True):
        style = series.point_style()
        style.update(alpha=0.5 if mark else 1, zorder=3, markersize=1.4 * style["markersize"])
        low, high = row.intervals[quality]
        axes.vlines(row.metrics[latency], 100 * low, 100 * high, color=style["color"], alpha=0.35, lw=1)
        handles += axes.plot(row.metrics[latency], 100 * row.metrics[quality], **style)
        labels.append(plain(series.label, 28) + mark)
    latencies = [row.metrics[latency] for row in timed]
    left, right = min(latencies) / 3.2, max(latencies) * 3.2  # at least a decade, so that a tick is labelled
    if front := pareto_front(board, timed):
        across = [*(row.metrics[latency] for row in front), right]
        up = [100 * row.metrics[quality] for row in (*front, front[-1])]
        handles += axes.step(across, up, where="post", color=FAINT, linestyle="dashed", lw=1, label="front")
        labels.append("Pareto front")
    notes = [f"{mark} {meaning}" for mark, meaning in LATENCY_MARKS.items() if mark in marks]
    axes.set(xscale="log", xlim=(left, right), ylabel=f"{metric_title(quality)} (%)")
    axes.set_xlabel("\n".join([f"{metric_title(latency)} (logarithmic)", *notes]))
    axes.xaxis.set(
        major_formatter=FuncFormatter(lambda ms, _: f"{ms:f}".rstrip("0").rstrip(".")),
        minor_formatter=NullFormatter(),
    )
    axes.set_title(plain(title, 42), fontweight="bold")
    side_legend(axes, handles, labels)
    return figure
