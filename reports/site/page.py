"""Fills the page's templates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import jinja2

from twinbench.core.wording import counted
from twinbench.reports.figures.palette import look
from twinbench.reports.site import GENERATOR, cards
from twinbench.reports.site.contents import Contents
from twinbench.reports.site.error_browser import error_data
from twinbench.reports.site.rankings import board_ranking, standing_ranking
from twinbench.reports.tables.board_set import Missing
from twinbench.reports.tables.marks import board_marks
from twinbench.reports.tasks import view_of
from twinbench.reports.tasks.view import PAPERS


@dataclass(frozen=True)
class Attachments:
    """What a user's own report has, and the published page hasn't."""

    trec: Mapping[str, Sequence[str]]  # paths from the page, by the board's slug
    missing: Sequence[Missing]
    problems: Sequence[str]


def render_page(
    contents: Contents, figure_folder: str, figures: Collection[str], attachments: Attachments | None = None
) -> str:
    """`figures` names the plots that are in `figure_folder`. Without attachments, no corpus text is shown."""
    board_set = contents.board_set
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("twinbench.reports.site"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "attachments": attachments,
        "board_set": board_set,
        "figure_folder": figure_folder,
        "drawn": {
            p.name for p in contents.plots if p.name in figures and (attachments or not p.quotes_corpus)
        },
        "method_anchor": cards.method_anchor,
        "run_facts": cards.run_facts,
        **{
            each.__name__: each
            for each in (board_marks, board_ranking, standing_ranking, counted, look, view_of, zip)
        },
    }
    results = [run.result for board in board_set.boards for row in board.rows for run in row.runs]
    topics = [topic for topic in contents.topics if topic.sheets]
    return environment.get_template("page.html").render(
        generator=GENERATOR,
        contents=contents,
        tasks=list(dict.fromkeys(board.task for board in board_set.boards)),
        papers=[topic for topic in topics if topic.name == PAPERS],
        findings=[topic for topic in topics if topic.name != PAPERS],
        datasets=cards.dataset_entries(board_set),
        methods=cards.method_entries(board_set),
        errors=error_data(board_set) if attachments else None,
        runs=len(results),
        newest=max((result.created for result in results), default=None),
    )
