"""Everything that a set of runs gives: its sheets, and the figures that can be drawn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinbench.reports.figures.style import Plot, save
from twinbench.reports.figures.venn import PAPERS_METHODS
from twinbench.reports.papers.sps import sps_sheets
from twinbench.reports.papers.tabsim import tabsim_sheets
from twinbench.reports.tables.catalogue import DEFAULT_OUT, Catalogue
from twinbench.reports.tables.diagnostics import breakdown_sheets, shuffle_sheets
from twinbench.reports.tables.leakage import leakage_sheets
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tasks import plans
from twinbench.reports.tasks.view import VIEWS
from twinbench.results.boards import build_boards
from twinbench.results.store import StoredRun


@dataclass(frozen=True)
class Contents:
    catalogue: Catalogue
    sheets: dict[str, list[Sheet]]  # by topic
    board_plots: dict[str, list[Plot]]  # by the board's slug
    paper_plots: list[Plot]
    leakage_plots: list[Plot]

    @property
    def plots(self) -> list[Plot]:
        of_boards = (plot for plots in self.board_plots.values() for plot in plots)
        return [*self.paper_plots, *self.leakage_plots, *of_boards]


def gather(
    runs: Iterable[StoredRun], venn: Sequence[str] = PAPERS_METHODS, out: Path = DEFAULT_OUT
) -> Contents:
    """From the records alone."""
    catalogue = Catalogue(build_boards(runs), out)
    board_plots = {}
    for board in catalogue.boards:
        slug, plots = catalogue.slug(board), VIEWS[board.task.name].plots(catalogue, board, venn)
        board_plots[slug] = [replace(plot, name=f"{slug}-{plot.name}") for plot in plots]
    sheets = {
        "paper-tables": tabsim_sheets(catalogue) + sps_sheets(catalogue),
        "leakage": leakage_sheets(catalogue),
        "shuffle": shuffle_sheets(catalogue),
        "breakdown": breakdown_sheets(catalogue),
    }
    paper_plots, leakage_plots = plans.paper_panels(catalogue, venn), plans.leakage_plots(catalogue)
    return Contents(catalogue, sheets, board_plots, paper_plots, leakage_plots)


def draw_all(plots: Iterable[Plot], folder: Path, formats: Sequence[str]) -> set[str]:
    """The names of those that had something to show."""
    drawn = set()
    for plot in plots:
        if figure := plot.draw():
            save(figure, folder, plot.name, formats)
            drawn.add(plot.name)
    return drawn
