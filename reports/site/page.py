"""Fills the page's templates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from twinbench.core.wording import counted
from twinbench.reports.figures.palette import look
from twinbench.reports.figures.plot import Plot
from twinbench.reports.site import GENERATOR, cards, charts, leaders, rankings
from twinbench.reports.site.contents import Contents
from twinbench.reports.site.error_browser import error_data
from twinbench.reports.site.links import Links, with_code, with_links
from twinbench.reports.site.navigation import task_views
from twinbench.reports.site.row_details import row_details
from twinbench.reports.tables.board_set import Missing
from twinbench.reports.tables.marks import (
    DESIGNED,
    LATENCY_MARKS,
    ROW_MARKS,
    TRAIT_MARKS,
    board_marks,
    chosen_notes,
)
from twinbench.reports.tasks import view_of
from twinbench.reports.tasks.view import PAPERS, ROBUSTNESS

_TEMPLATE_FUNCTIONS = (
    board_marks,
    cards.method_anchor,
    charts.board_chart,
    charts.standing_chart,
    counted,
    leaders.leaders_of,
    look,
    rankings.board_ranking,
    view_of,
)


@dataclass(frozen=True)
class Attachments:
    """What a user's own report has, and the published page hasn't."""

    trec: Mapping[str, Sequence[str]]  # paths from the page, by the board's slug
    missing: Sequence[Missing]
    problems: Sequence[str]


def render_page(
    contents: Contents,
    figure_folder: str,
    figures: Collection[str],
    attachments: Attachments | None = None,
    repository: Path | None = None,
) -> str:
    """The page's HTML.

    Args:
        contents: What the page shows.
        figure_folder: The path from the page to the figures.
        figures: The names of the plots that are there.
        attachments: What a user's own report adds. Without it, no text of a corpus is shown.
        repository: The repository's root, if the page lies in `docs/leaderboard` and links to its files.
    """

    def drawn(plots: Sequence[Plot]) -> list[Plot]:
        return [plot for plot in plots if plot.name in figures and (attachments or not plot.quotes_corpus)]

    board_set = contents.board_set
    topics = [replace(topic, plots=drawn(topic.plots)) for topic in contents.topics]
    topics = [topic for topic in topics if topic.sheets or topic.plots]
    rows = [row for board in board_set.boards for row in board.rows]
    environment = _environment()
    environment.globals |= {
        "attachments": attachments,
        "board_set": board_set,
        "board_plots": {name: drawn(plots) for name, plots in contents.board_plots.items()},
        "boards": board_set.boards,
        "chosen_notes": list(dict.fromkeys(chosen_notes(rows))),
        "errors": error_data(board_set) if attachments else None,
        "figure_folder": figure_folder,
        "links": Links(repository),
        "methods": cards.method_entries(board_set),
        "datasets": cards.dataset_entries(board_set),
        "papers": [topic for topic in topics if topic.name == PAPERS],
        "standing_rankings": {each.track: rankings.standing_ranking(each) for each in contents.standings},
        "tasks": task_views(replace(contents, topics=topics)),
        "topics": topics,
    }
    return environment.get_template("page.html").render(
        generator=GENERATOR,
        findings=[topic for topic in topics if topic.name not in (PAPERS, ROBUSTNESS) and not topic.board],
        row_details=row_details(board_set),
        newest=max((run.result.created for row in rows for run in row.runs), default=None),
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("twinbench.reports.site"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"with_code": with_code, "with_links": with_links}
    environment.globals |= {function.__name__: function for function in _TEMPLATE_FUNCTIONS}
    environment.globals |= {
        "designed_mark": DESIGNED,
        "fast_ms": leaders.FAST_MS,
        "meanings": ROW_MARKS | TRAIT_MARKS | LATENCY_MARKS,
    }
    return environment
