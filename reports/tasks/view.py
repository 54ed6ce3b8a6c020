"""What a task gives to the page, the figures and MLflow, beyond what its declaration says."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Self

from twinbench.core.excerpt import Excerpt
from twinbench.reports.figures import cost, sweep
from twinbench.reports.figures.plot import Plot
from twinbench.reports.figures.series import Series, drawn_rows, series_of
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tables.wording import slug
from twinbench.reports.tasks.trec import RankedLists
from twinbench.results.boards import Board
from twinbench.results.store import StoredRun

Venn = Sequence[str] | None  # the methods that a user named for Venn diagrams


@dataclass(frozen=True)
class Side:
    """A table or a question in the error browser."""

    name: str
    text: str
    note: str = ""
    rows: list[list[str]] = field(default_factory=list)

    @classmethod
    def of(cls, table: Excerpt) -> Self:
        """Its note says how much of the table is shown."""
        (height, width), shown = table.shape, (len(table.rows), len(table.rows[0]))
        cut = "" if shown == table.shape else f"; the first {shown[0]} × {shown[1]} are shown"
        return cls(table.id, table.caption, f"{height} rows × {width} columns{cut}", table.rows)


@dataclass(frozen=True)
class Column:
    """Sides that stand under one heading, each with what the method made of it."""

    heading: str
    sides: Sequence[tuple[Side, str]]


@dataclass(frozen=True)
class Mistake:
    """One entry of the error browser: a line that opens into columns, side by side."""

    kind: str
    summary: str
    facts: str
    columns: Sequence[Column]


@dataclass(frozen=True)
class Topic:
    """Sheets and figures that belong together, and to no one board."""

    name: str  # of its block in the docs
    sheets: Sequence[Sheet]
    plots: Sequence[Plot] = ()


PAPERS = "paper-tables"  # the topic that has a view of its own on the page


class View(ABC):
    """Draws one task.

    Attributes:
        question: What the task asks, for the page.
        splits: What each split is, for the page.
        errors: What the error browser lists.
        costs: The times that quality is drawn against: {figure's name: (metric, figure's title)}.
    """

    question: ClassVar[str]
    splits: ClassVar[Mapping[str, str]] = {}
    errors: ClassVar[str]
    costs: ClassVar[Mapping[str, tuple[str, str]]]

    @abstractmethod
    def curves(self, title: str, series: Sequence[Series]) -> list[Plot]:
        """The figures that one run's record is enough for."""

    @abstractmethod
    def mistakes(self, run: StoredRun) -> list[Mistake]:
        """Its worst errors, from its examples."""

    def analyses(self, board_set: BoardSet, board: Board, venn: Venn) -> list[Plot]:
        """A board's figures besides its curves, costs and sweeps."""
        return []

    def topics(self, board_set: BoardSet, venn: Venn) -> list[Topic]:
        """From a set of this task's boards alone. Its plots have their keys."""
        return []

    def ranked_lists(self, run: StoredRun) -> RankedLists | None:
        """For TREC files, where the run has such lists."""
        return None

    def key(self, audit: Any) -> str:
        """What else a reader needs in order to read the corpus's items."""
        return ""

    def board_plots(self, board_set: BoardSet, board: Board, venn: Venn = None) -> list[Plot]:
        """All of a board's figures, with their keys. Their names don't hold the board's."""
        title, rows = board_set.title(board), drawn_rows(board)
        plots = [
            *(
                Plot(
                    f"sweep-{slug(each.option)}",
                    f"Sweep of {each.option}",
                    sweep.CAPTION,
                    partial(sweep.against_option, title, board, each),
                )
                for each in sweep.sweeps(board)
            ),
            *self.curves(title, series_of(board, rows)),
            *(
                Plot(
                    name,
                    heading,
                    cost.CAPTION,
                    partial(cost.quality_against_cost, title, board, rows, metric),
                )
                for name, (metric, heading) in self.costs.items()
            ),
            *self.analyses(board_set, board, venn),
        ]
        return [plot.showing(board.rows, title, plot.reads_files and venn) for plot in plots]
