"""What a task gives to the page, the figures and MLflow, beyond what its declaration says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from twinbench.core.mistakes import Mistake, Mistakes
from twinbench.reports.figures import bins, cost, curves, sweep
from twinbench.reports.figures.lines import few_lines
from twinbench.reports.figures.plot import Plot
from twinbench.reports.figures.series import Series, drawn_rows, series_of
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tables.wording import slug
from twinbench.reports.tasks.trec import RankedLists
from twinbench.results.boards import Board
from twinbench.results.store import StoredRun
from twinbench.tasks import AnyTask

Venn = Sequence[str] | None  # the methods that a user named for Venn diagrams


@dataclass(frozen=True)
class Topic:
    """Sheets and figures that belong together.

    Attributes:
        name: The kind of topic. Several tasks and boards may have one of the same name.
        board: The slug of the board under which the page shows it, if it is about one board.
        task: The name of the task that it is about. gather() fills it in.
        heading: Its heading, if it has a section on its task's page of the manual.
        opening: The sentences that open that section.
    """

    name: str
    sheets: Sequence[Sheet]
    plots: Sequence[Plot] = ()
    board: str = ""
    task: str = ""
    heading: str = ""
    opening: str = ""


# The topics that have views of their own on the page.
PAPERS, ROBUSTNESS = "paper-tables", "robustness"


class View:
    """Draws a task from its declaration alone. A subclass adds the figures and sheets of one task."""

    # The methods that a figure of curves keeps when it can't draw every row: the paper's, and a control.
    references: tuple[str, ...] = ()
    # The method of the task's first paper, which the README always shows, and that paper's short name.
    first_paper: tuple[str, str] | None = None

    def curves(self, title: str, series: Sequence[Series]) -> list[Plot]:
        """The figures that can be drawn from a single run's record. By default, each curve has one."""
        plots = []
        for name, curve in series[0].results[0].curves:
            draw = partial(curves.draw, title, few_lines(series, self.references), name)
            plots.append(Plot(name.replace("_", "-"), curve.title, curve.caption, draw))
        return plots

    def costs(self, task: AnyTask) -> dict[str, tuple[str, str]]:
        """For each figure of quality against a time, by its name: that time's metric, and its title."""
        return {"latency": (task.latency_metric, "Quality against latency")}

    def mistakes(self, run: StoredRun) -> list[Mistake]:
        """A run's worst errors, for the error browser. By default, its examples are `Mistakes` already."""
        examples: Mistakes = run.examples()
        return examples.errors

    def analyses(self, board_set: BoardSet, board: Board, venn: Venn) -> list[Plot]:
        """A board's figures besides its curves, costs and sweeps."""
        return []

    def topics(self, board_set: BoardSet, venn: Venn) -> list[Topic]:
        """The task's own topics, from a set of its boards. Their plots must have keys, from showing()."""
        return []

    def ranked_lists(self, run: StoredRun) -> RankedLists | None:
        """A run's rankings for its TREC files, or None if it has none."""
        return None

    def corpus_note(self, audit: Any) -> str:
        """Sentences about a corpus, from its audit, that help a reader to understand its board."""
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
            *self.curves(title, series_of(board, board.rows)),
            *(
                Plot(
                    name,
                    heading,
                    cost.CAPTION,
                    partial(cost.quality_against_cost, title, board, rows, metric),
                )
                for name, (metric, heading) in self.costs(board.task).items()
            ),
            *self.analyses(board_set, board, venn),
        ]
        if any(row.result.breakdowns for row in board.rows):
            draw = partial(bins.by_bin, title, board)
            plots.append(Plot("breakdown", bins.TITLE, bins.CAPTION, draw, costly=True))
        return [plot.showing(board.rows, title, plot.reads_files and venn) for plot in plots]
