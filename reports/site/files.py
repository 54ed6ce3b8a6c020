"""The files that the page links to."""

from collections.abc import Sequence

from twinbench.reports.figures.plot import Plot
from twinbench.reports.site.contents import Contents
from twinbench.reports.tables.boards import board_sheet
from twinbench.reports.tables.formats import BY_EXTENSION
from twinbench.reports.tables.standings import standing_sheet


def figure_files(plot: Plot, under: str = "") -> dict[str, bytes]:
    """Its PNG and its PDF, by name; or neither."""
    return {f"{under}{plot.name}.{kind}": content for kind, content in plot.render(("png", "pdf")).items()}


def sheet_files(contents: Contents, extensions: Sequence[str]) -> dict[str, str]:
    """Every standing, board and other sheet in each format, by its path from the page."""
    sheets = [
        *map(standing_sheet, contents.standings),
        *(board_sheet(contents.board_set, board, intervals=True) for board in contents.board_set.boards),
        *(sheet for topic in contents.topics for sheet in topic.sheets),
    ]
    return {
        f"tables/{sheet.name}.{kind}": BY_EXTENSION[kind](sheet) for sheet in sheets for kind in extensions
    }
