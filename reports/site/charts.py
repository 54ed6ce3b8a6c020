"""The data of the page's charts of quality against cost. `templates/chart.js` draws them."""

from collections.abc import Sequence
from typing import Any

from twinbench.core.metric import Metric
from twinbench.reports.figures import cost
from twinbench.reports.figures.palette import look
from twinbench.reports.site.leaders import FAST_MS, best_fast
from twinbench.reports.site.rankings import Ranking
from twinbench.reports.tables.marks import mark_notes
from twinbench.reports.tables.wording import amount, percent
from twinbench.results.boards import Board
from twinbench.results.standing import Standing

Chart = dict[str, Any]


def board_chart(board: Board, ranking: Ranking) -> Chart | None:
    """The chart of a board's ranked rows and the user's own. None if no row was timed."""
    rows = [line.row for line in ranking.lines if line.is_own or line.row.parent is None]
    latency = board.task.metric(board.task.latency_metric)
    points = cost.board_points(board, rows, latency.name)
    return _chart(ranking, points, latency)


def standing_chart(standing: Standing, ranking: Ranking) -> Chart | None:
    """The chart of mean score against mean latency. None if no method was timed on every board."""
    return _chart(ranking, cost.standing_points(standing), standing.task.metric(standing.task.latency_metric))


def _chart(ranking: Ranking, timed: Sequence[cost.Point], latency: Metric) -> Chart | None:
    if not timed:
        return None
    points, left_out = cost.split_by_scale(timed)
    front, fast = cost.pareto_front(points), best_fast(points)
    positions = {line.row: position for position, line in enumerate(ranking.lines)}

    def described(point: cost.Point) -> dict[str, object]:
        position = positions[point.row]
        is_own = ranking.lines[position].is_own
        low, high = map(percent, point.interval)
        return {
            "line": position,
            "label": point.row.label + (" (yours)" if is_own else ""),
            "colour": look(point.row.key.name).colour,
            "score": percent(point.score),
            "low": low,
            "high": high,
            "cost": amount(point.cost),
            "mark": point.mark,
            "front": point in front,
            "stressed": is_own or position == 0 or point is fast,
        }

    notes = [*mark_notes([], (point.mark for point in points)), cost.left_out_note(left_out)]
    return {
        "quality": ranking.headings[0].title,
        "cost": latency.title,
        "fast": FAST_MS,
        "points": list(map(described, points)),
        "note": " ".join(notes).strip(),
    }
