"""Fills the page's templates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import jinja2

from twinbench.reports.figures.palette import look
from twinbench.reports.site import cards
from twinbench.reports.site.contents import Contents
from twinbench.reports.site.error_browser import error_data
from twinbench.reports.tables.boards import board_sheet, shown_metrics
from twinbench.reports.tables.catalogue import Catalogue, Missing
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tables.wording import METRIC_TITLES, direction, metric_title
from twinbench.reports.tasks.view import VIEWS
from twinbench.results.boards import Board

GENERATOR = '<meta name="generator" content="twinbench">'


@dataclass(frozen=True)
class Attachments:
    """What a user's own report has, and the published page hasn't."""

    trec: Mapping[str, Sequence[str]]  # file names, by the board's slug
    missing: Sequence[Missing]
    problems: Sequence[str]


@dataclass(frozen=True)
class BoardPage:
    board: Board
    slug: str
    title: str
    metrics: list[str]
    headline: list[str]  # those shown at first
    sheet: Sheet
    # For each row: where its interval starts, its score stands and its interval ends, in percent of a bar.
    whiskers: list[tuple[int, int, int]]

    @property
    def tables_seen(self) -> float:
        """The share of test tables that also occur in training, by the corpus's audit."""
        leakage = self.board.dataset.audit.model_dump().get("splits", {}).get(self.board.split, {})
        return float(leakage.get("test_tables_seen", 0))


def render_page(
    contents: Contents, figure_folder: str, figures: Collection[str], attachments: Attachments | None = None
) -> str:
    """`figures` names the plots that are in `figure_folder`. Without attachments, no corpus text is shown."""
    catalogue = contents.catalogue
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
        "figure_folder": figure_folder,
        "drawn": {
            p.name for p in contents.plots if p.name in figures and (attachments or not p.quotes_corpus)
        },
        "views": VIEWS,
        "look": look,
        "direction": direction,
        "metric_title": metric_title,
        "run_facts": cards.run_facts,
        "zip": zip,
    }
    results = [run.result for board in catalogue.boards for row in board.rows for run in row.runs]
    return environment.get_template("page.html").render(
        generator=GENERATOR,
        contents=contents,
        boards=[_board_page(catalogue, board) for board in catalogue.boards],
        datasets=cards.dataset_cards(catalogue),
        methods=cards.method_cards(catalogue),
        errors=error_data(catalogue) if attachments else None,
        runs=len(results),
        newest=max((result.created for result in results), default=None),
    )


def _board_page(catalogue: Catalogue, board: Board) -> BoardPage:
    headline = shown_metrics(board)
    order = {name: place for place, name in enumerate(METRIC_TITLES)}
    others = {name for row in board.rows for name in row.metrics} - set(headline)
    metrics = headline + sorted(others, key=lambda name: (order.get(name, len(order)), name))
    main = board.task.main_metric
    spans = [(row.intervals[main][0], row.metrics[main], row.intervals[main][1]) for row in board.rows]
    least, most = min(map(min, spans)), max(map(max, spans))

    def position(value: float) -> int:
        return round(100 * (value - least) / (most - least)) if most > least else 50

    whiskers = [(position(low), position(score), position(high)) for low, score, high in spans]
    sheet = board_sheet(catalogue, board, metrics)
    return BoardPage(board, catalogue.slug(board), catalogue.title(board), metrics, headline, sheet, whiskers)
