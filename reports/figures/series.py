"""What one line or point of a figure stands for: a method and config, over its seeds."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.reports.figures.palette import BUILT_IN, Look, spare_look, variant_look
from twinbench.reports.tables.board_set import plainest_row
from twinbench.reports.tables.marks import row_label
from twinbench.results.boards import Board
from twinbench.results.record import Result
from twinbench.results.rows import Row

MOST_SERIES = 13


@dataclass(frozen=True)
class Series:
    """A row of a board, as it is drawn.

    Attributes:
        results: One for each seed.
        hollow: Whether its markers are hollow, as are those of every row of a method but its plainest.
        stressed: Whether it is drawn thicker, as a user's row among published ones is.
        own: Whether it is a user's row among published ones. Without those, whether it isn't built in.
        chosen: Whether `report --rows` chose it.
        ranked: Whether it has a rank of its own, unlike a variant or a rerun.
        board_rows: How many rows its board has.
    """

    label: str
    results: Sequence[Result]
    look: Look
    hollow: bool
    stressed: bool
    own: bool
    chosen: bool
    ranked: bool
    board_rows: int

    @property
    def method(self) -> str:
        """Its method's name."""
        return self.results[0].method.name

    def metric(self, name: str) -> float:
        """The mean over seeds; NaN if one lacks it."""
        return float(np.mean([result.metrics.get(name, np.nan) for result in self.results]))

    def curve(self, column: Callable[[Any], Sequence[float | None]]) -> Floats:
        """The mean over seeds of what `column` takes from the task's curves; NaN where one has none."""
        mean: Floats = np.array([column(result.curves) for result in self.results], dtype=float).mean(axis=0)
        return mean

    def point_style(self) -> dict[str, Any]:
        """The arguments of `Axes.plot` that draw it as points."""
        return {
            "color": self.look.colour,
            "marker": self.look.marker,
            "markersize": (8 if self.look.marker in "*123+" else 5) + 1.5 * self.stressed,
            "markerfacecolor": "white" if self.hollow else self.look.colour,
            "linestyle": "none",
            "zorder": 3 + self.stressed,
        }

    def line_style(self, position: int) -> dict[str, Any]:
        """Those that draw it as a line. `position` staggers the markers, so lines that coincide both show."""
        return self.point_style() | {
            "linestyle": (0, self.look.dashes) if self.look.dashes else "solid",
            "linewidth": 2.4 if self.stressed else 1.4,
            "markevery": (0.02 + 0.027 * (position % 7), 0.2),
        }


def drawn_rows(board: Board) -> list[Row]:
    """The rows of a figure of points.

    A short board has all its rows drawn. A long one keeps each method's plainest row, its ranked rows and
    the user's rows among published ones, but no other point of a sweep.
    """
    if len(board.rows) <= MOST_SERIES or board.rows[0].chosen:
        return board.rows
    mixed = any(row.published for row in board.rows)
    return [
        row
        for row in board.rows
        if row is plainest_row(board, row.result.method.name)
        or (not row.key.swept and (row.parent is None or (mixed and not row.published)))
    ]


def series_of(board: Board, rows: Sequence[Row]) -> list[Series]:
    """A series for each of `rows`, in their order. Outside methods whose colours would clash get others."""
    looks = _looks(sorted({row.result.method.name for row in board.rows}))
    mixed = any(row.published for row in board.rows)
    variants: Counter[str] = Counter()
    series = []
    for row in rows:
        method = row.result.method.name
        is_variant = row is not plainest_row(board, method)
        yours = mixed and not row.published
        series.append(
            Series(
                label=row_label(board, row),
                results=[run.result for run in row.runs],
                look=variant_look(looks[method], variants[method]) if is_variant else looks[method],
                hollow=is_variant,
                stressed=yours,
                own=yours if mixed else method not in BUILT_IN and row.result.source != "quoted",
                chosen=row.chosen,
                ranked=row.parent is None,
                board_rows=len(board.rows),
            )
        )
        variants[method] += is_variant
    return series


def _looks(methods: Sequence[str]) -> dict[str, Look]:
    looks: dict[str, Look] = {}
    for method in methods:
        looks[method] = BUILT_IN.get(method) or spare_look(method, {each.colour for each in looks.values()})
    return looks
