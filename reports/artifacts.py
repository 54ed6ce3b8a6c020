"""The files that go to MLflow with a run or a board. They hold no corpus text."""

from collections.abc import Iterable
from pathlib import Path

from twinbench.reports.figures.plot import Plot
from twinbench.reports.figures.series import series_of
from twinbench.reports.leaderboard import render_boards
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tasks import view_of
from twinbench.results.boards import Board, build_boards
from twinbench.results.store import StoredRun


def run_plots(run: StoredRun) -> list[Plot]:
    """One run's curves, from its record alone."""
    [board] = build_boards([run])
    return view_of(board.task.name).curves(BoardSet([board]).title(board), series_of(board, board.rows))


def comparison_plots(board: Board) -> list[Plot]:
    """A board's figures, but for those that are costly or quote the corpus."""
    plots = view_of(board.task.name).board_plots(BoardSet([board]), board)
    return [plot for plot in plots if not (plot.costly or plot.quotes_corpus)]


def write_run_artifacts(run: StoredRun, folder: Path) -> None:
    """Fill an empty folder with a run's figures."""
    _save(run_plots(run), folder)


def write_board_artifacts(board: Board, folder: Path) -> None:
    """Fill an empty folder with a board's figures, and with the board as CSV and as Markdown."""
    _save(comparison_plots(board), folder)
    (folder / "leaderboard.csv").write_text(render_boards([board], "csv"), encoding="utf-8")
    (folder / "leaderboard.md").write_text(render_boards([board], "markdown"), encoding="utf-8")


def _save(plots: Iterable[Plot], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for plot in plots:
        for extension, content in plot.render(["png"]).items():
            (folder / f"{plot.name}.{extension}").write_bytes(content)
