"""The files that go to MLflow with a run or a board. They hold no corpus text."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from twinbench.reports.figures import comparison_figures, run_figures
from twinbench.reports.figures.style import save
from twinbench.reports.leaderboard import render_boards
from twinbench.results.boards import Board
from twinbench.results.store import StoredRun


def write_run_artifacts(run: StoredRun, folder: Path) -> None:
    _save(run_figures(run), folder)


def write_board_artifacts(board: Board, folder: Path) -> None:
    _save(comparison_figures(board), folder)
    (folder / "leaderboard.csv").write_text(render_boards([board], "csv"), encoding="utf-8")
    (folder / "leaderboard.md").write_text(render_boards([board], "markdown"), encoding="utf-8")


def _save(figures: Mapping[str, Figure], folder: Path) -> None:
    for name, figure in figures.items():
        save(figure, folder, name, ["png"])
