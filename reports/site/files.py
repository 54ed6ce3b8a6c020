"""The files that the page links to."""

from collections.abc import Sequence
from dataclasses import replace

from twinbench.reports.figures.plot import Plot
from twinbench.reports.site.contents import Contents
from twinbench.reports.tables.boards import board_sheet, shown_metrics
from twinbench.reports.tables.formats import BY_EXTENSION
from twinbench.reports.tables.standings import standing_sheet


def figure_files(plot: Plot, under: str = "") -> dict[str, bytes]:
    """A plot's PNG and PDF, by their paths in `under`. Empty if it has nothing to show."""
    return {f"{under}{plot.name}.{kind}": content for kind, content in plot.render(("png", "pdf")).items()}


def sheet_files(contents: Contents, extensions: Sequence[str]) -> dict[str, str]:
    """Every standing, board and other sheet in each format, by its path from the page.

    A board's CSV has all its metrics. Its other formats have the headline ones, and come again with all.
    """
    board_set = contents.board_set
    sheets = [
        *map(standing_sheet, contents.standings),
        *(sheet for topic in contents.topics for sheet in topic.sheets),
    ]
    wanted = [(sheet, extension) for sheet in sheets for extension in extensions]
    for board in board_set.boards:
        headline = board_sheet(board_set, board)
        whole = board_sheet(board_set, board, shown_metrics(board, headline=False), intervals=True)
        for extension in extensions:
            if extension == "csv":
                wanted.append((whole, extension))
            else:
                wanted += [
                    (headline, extension),
                    (replace(whole, name=f"{whole.name}-all-metrics"), extension),
                ]
    return {f"tables/{sheet.name}.{extension}": BY_EXTENSION[extension](sheet) for sheet, extension in wanted}
