"""What one line or point of a figure stands for: a method and config, over its seeds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.reports.figures.palette import MARKERS, look
from twinbench.reports.tables.catalogue import plainest_row, row_label
from twinbench.results.boards import Board
from twinbench.results.record import Result
from twinbench.results.rows import Row

MOST_SERIES = 13


@dataclass(frozen=True)
class Series:
    label: str
    results: Sequence[Result]
    variant: int = 0  # among the rows of its method in one figure

    @property
    def method(self) -> str:
        return self.results[0].method.name

    def metric(self, name: str) -> float:
        return float(np.mean([result.metrics[name] for result in self.results]))

    def curve(self, name: str, column: str) -> Floats:
        """NaN where some seed leaves it undefined."""
        seeds = np.array(
            [getattr(getattr(result.curves, name), column) for result in self.results], dtype=float
        )
        mean: Floats = seeds.mean(axis=0)
        return mean

    def point_style(self) -> dict[str, Any]:
        """Further rows of a method keep its colour, and get hollow markers of other shapes."""
        own = look(self.method)
        marker = MARKERS[(self.variant - 1) % len(MARKERS)] if self.variant else own.marker
        return {
            "color": own.colour,
            "marker": marker,
            "markersize": 8 if marker == "*" else 5,
            "markerfacecolor": "white" if self.variant else own.colour,
            "linestyle": "none",
        }

    def line_style(self, place: int) -> dict[str, Any]:
        """`place` staggers the markers, so that lines which coincide can still be seen."""
        dashes = look(self.method).dashes
        return self.point_style() | {
            "linestyle": (0, dashes) if dashes else "solid",
            "markevery": (0.02 + 0.027 * (place % 7), 0.2),
        }


def drawn_rows(board: Board) -> list[Row]:
    """Every row of a short board; of a long one, each method at its defaults."""
    if len(board.rows) <= MOST_SERIES:
        return board.rows
    return [row for row in board.rows if row is plainest_row(board, row.result.method.name)]


def series_of(board: Board, rows: Sequence[Row]) -> list[Series]:
    variants: Counter[str] = Counter()
    series = []
    for row in rows:
        method = row.result.method.name
        further = row is not plainest_row(board, method)
        variants[method] += further
        results = [run.result for run in row.runs]
        series.append(Series(row_label(board, row), results, variants[method] if further else 0))
    return series
