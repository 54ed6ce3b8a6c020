"""Boards and standings as the page shows them: sortable, with whiskers, and with every pair compared."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from twinbench.core.metric import Metric
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.boards import board_sheet, shown_metrics
from twinbench.reports.tables.marks import YOUR_RERUN, YOURS
from twinbench.reports.tables.sheet import Cell, Sheet
from twinbench.reports.tables.standings import standing_sheet
from twinbench.reports.tables.verdicts import significance
from twinbench.reports.tables.wording import p_text
from twinbench.results.boards import Board
from twinbench.results.rows import Row
from twinbench.results.standing import Standing
from twinbench.results.statistics import Difference

T = TypeVar("T")


@dataclass(frozen=True)
class Heading:
    """A column after the rank and the name.

    Attributes:
        shown: Whether it is shown always, where there is room, or only when all metrics are asked for.
    """

    title: str
    metric: Metric | None
    shown: Literal["always", "room", "asked"]


@dataclass(frozen=True)
class Line:
    """A row of the table.

    Attributes:
        rows: Its row on a board, or on each board of a standing.
        whisker: Where its interval starts, its score stands and its interval ends, in percent of a bar.
        may_lead: Whether the paired test can't tell it from the first.
    """

    rows: Sequence[Row]
    cells: Sequence[Cell]
    whisker: tuple[int, ...]
    may_lead: bool

    @property
    def row(self) -> Row:
        """Its row on the board, or on a standing's first board."""
        return self.rows[0]

    @property
    def is_own(self) -> bool:
        """Whether it is the user's, among published rows."""
        return not {YOURS, YOUR_RERUN}.isdisjoint(self.cells[1].tags)

    @property
    def classes(self) -> list[str]:
        """Its CSS classes, which the filters read too. A trait that isn't stated passes no filter."""
        found = {
            "variant": self.cells[1].indented,
            "own": self.is_own,
            "no-labels": all(row.traits.needs_labels is False for row in self.rows),
            "no-transformer": all(row.traits.transformer is False for row in self.rows),
        }
        return [name for name, holds in found.items() if holds]


@dataclass(frozen=True)
class Ranking:
    """A board or a standing.

    Attributes:
        versus: `pairs[i][j]` compares line i with line j, for j < i. It holds the difference and its
            interval in tenths of a point, and a position in `verdicts`.
    """

    sheet: Sheet
    headings: list[Heading]
    lines: list[Line]
    versus: dict[str, Any]


def board_ranking(board_set: BoardSet, board: Board) -> Ranking:
    """A board's table, with every metric that it has."""
    metrics = shown_metrics(board, headline=False)
    sheet = board_sheet(board_set, board, metrics)
    headings = _headings(sheet, metrics, board.task.latency_metric)
    lines = _lines(sheet, [[row] for row in board.rows], board.leaders)
    return Ranking(sheet, headings, lines, _versus(board.rows, board.versus))


def standing_ranking(standing: Standing) -> Ranking:
    """A standing's table, with a column for each corpus."""
    sheet, task = standing_sheet(standing), standing.task
    metrics = [task.metric(standing.track.main_metric), task.metric(task.latency_metric)]
    headings = _headings(sheet, metrics, task.latency_metric)
    lines = _lines(sheet, [each.rows for each in standing.lines], [each.rows[0] for each in standing.leaders])
    return Ranking(sheet, headings, lines, _versus(standing.lines, standing.versus))


def _headings(sheet: Sheet, metrics: Sequence[Metric], latency: str) -> list[Heading]:
    """The main metric is the first of `metrics`, and has the first column."""
    main, *others = sheet.columns[2:]
    by_title = {metric.title: metric for metric in metrics}
    headings = [Heading(main, metrics[0], "always")]
    for title in others:
        metric = by_title.get(title)
        if metric and metric.name == latency:
            headings.append(Heading(title, metric, "always"))
        else:
            headings.append(Heading(title, metric, "asked" if metric and not metric.headline else "room"))
    return headings


def _lines(sheet: Sheet, rows: Sequence[Sequence[Row]], leaders: Collection[Row]) -> list[Line]:
    cells = sheet.sections[0].rows
    whiskers = _whiskers([each[2] for each in cells], [each[0] for each in rows])
    return [
        Line(of_line, its_cells, whisker, of_line[0] in leaders)
        for of_line, its_cells, whisker in zip(rows, cells, whiskers, strict=True)
    ]


def _whiskers(scores: Sequence[Cell], rows: Sequence[Row]) -> list[tuple[int, ...]]:
    """Each line's whisker, on a scale that spans the methods. A control beyond that scale gets none."""
    spans = [(float(each.extras["low"]), float(each.text), float(each.extras["high"])) for each in scores]
    of_methods = [span for span, row in zip(spans, rows, strict=True) if not row.traits.control] or spans
    ends = [end for span in of_methods for end in span]
    least, most = min(ends, default=0), max(ends, default=0)
    return [
        tuple(round(100 * (end - least) / (most - least or 1)) for end in span)
        if least <= min(span) and max(span) <= most
        else ()
        for span in spans
    ]


def _versus(items: Sequence[T], compare: Callable[[T, T], Difference]) -> dict[str, Any]:
    verdicts: dict[str, int] = {}

    def pair(found: Difference) -> list[int]:
        verdict = f"{p_text(found.p)}: {significance(found)}"
        tenths = [round(1000 * each) for each in (found.difference, *found.interval)]
        return [*tenths, verdicts.setdefault(verdict, len(verdicts))]

    pairs = [
        [pair(compare(item, other)) for other in items[:position]] for position, item in enumerate(items)
    ]
    return {"pairs": pairs, "verdicts": list(verdicts)}
