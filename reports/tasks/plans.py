"""Which figures a run, a board and a whole report get."""

from collections.abc import Sequence
from functools import partial

from twinbench.reports.figures import gaps, latency, questions, rejection, roc, venn
from twinbench.reports.figures.series import Series, drawn_rows, series_of
from twinbench.reports.figures.style import Plot
from twinbench.reports.papers.tabsim import COMPETITORS, CORPORA
from twinbench.reports.tables.catalogue import Catalogue, find_row, plainest_row
from twinbench.reports.tables.leakage import comparisons
from twinbench.reports.tables.wording import slug
from twinbench.results.boards import Board
from twinbench.results.rows import Row

_ROC, _VENN = "ROC curves (TabSim, Fig. 3)", "Shared errors (TabSim, Fig. 4)"


def table_curves(title: str, series: Sequence[Series]) -> list[Plot]:
    return [Plot("roc", _ROC, roc.CAPTION, partial(roc.roc, title, series))]


def pattern_curves(title: str, series: Sequence[Series]) -> list[Plot]:
    methods = {each.method for each in series}
    level = rejection.BASELINES if methods - set(rejection.BASELINES) else ()
    rejecting = [each for each in series if each.method not in level]
    return [
        Plot(
            "beta-accuracy",
            "Accuracy against β (SPS, Fig. 2)",
            rejection.ACCURACY_CAPTION,
            partial(rejection.accuracy_against_beta, title, series, level),
        ),
        Plot(
            "beta-rejected",
            "Rejections against β (SPS, Fig. 3)",
            rejection.REJECTED_CAPTION,
            partial(rejection.rejected_against_beta, title, rejecting),
        ),
        Plot(
            "risk-coverage",
            "Risk against coverage",
            rejection.RISK_CAPTION,
            partial(rejection.risk_against_coverage, title, series),
        ),
    ]


def table_board(catalogue: Catalogue, board: Board, venn_methods: Sequence[str]) -> list[Plot]:
    title, rows = catalogue.title(board), drawn_rows(board)
    absent = [method for method in venn_methods if not plainest_row(board, method)]
    catalogue.want_on(board, "Venn diagrams", absent)
    return [
        *table_curves(title, series_of(board, rows)),
        _latency(title, board),
        Plot("venn", _VENN, venn.CAPTION, partial(venn.venn, {title: _rows_of(board, venn_methods)})),
        Plot(
            "thresholds",
            "Fixed against chosen threshold",
            gaps.THRESHOLD_CAPTION,
            partial(gaps.thresholds, title, board, rows),
        ),
    ]


def pattern_board(catalogue: Catalogue, board: Board, venn_methods: Sequence[str]) -> list[Plot]:
    title = catalogue.title(board)
    absent = [method for method in ("sps", "accept-all", "embeddings") if not plainest_row(board, method)]
    catalogue.want_on(board, "The SPS paper's figures", absent)
    papers = plainest_row(board, "sps")
    papers_first = sorted((row for row in board.rows if not row.published), key=lambda row: row is not papers)
    return [
        *pattern_curves(title, series_of(board, drawn_rows(board))),
        _latency(title, board),
        Plot(
            "tsne",
            "Question vectors (SPS, Fig. 5)",
            questions.TSNE_CAPTION,
            partial(questions.tsne, title, papers_first),
            reads_examples=True,
        ),
        Plot(
            "questions",
            "Questions that share a template (SPS, Fig. 4)",
            questions.SHARED_CAPTION,
            partial(questions.shared_template, title, papers_first),
            reads_examples=True,
            quotes_corpus=True,
        ),
    ]


def paper_panels(catalogue: Catalogue, venn_methods: Sequence[str]) -> list[Plot]:
    """The TabSim paper's two figures as it prints them: its methods, and a panel for each corpus."""
    curves, errors = {}, {}
    for dataset, split in CORPORA.items():
        if board := catalogue.built_in(dataset, split):
            if rows := [row for method in COMPETITORS if (row := find_row(board, method))]:
                curves[catalogue.title(board)] = series_of(board, rows)
            errors[catalogue.title(board)] = _rows_of(board, venn_methods)
    plots = [Plot("roc", _ROC, roc.CAPTION, partial(roc.roc_panels, curves))] if curves else []
    return [*plots, Plot("venn", _VENN, venn.CAPTION, partial(venn.venn, errors))]


def leakage_plots(catalogue: Catalogue) -> list[Plot]:
    return [
        Plot(
            f"leakage-{slug(title)}",
            f"Leaky against disjoint: {title}",
            gaps.LEAKAGE_CAPTION,
            partial(gaps.leakage, title, comparison),
        )
        for comparison in comparisons(catalogue)
        for title in [catalogue.corpus_title(comparison.disjoint)]
    ]


def _latency(title: str, board: Board) -> Plot:
    draw = partial(latency.quality_against_latency, title, board, drawn_rows(board))
    return Plot("latency", "Quality against latency", latency.CAPTION, draw)


def _rows_of(board: Board, methods: Sequence[str]) -> list[Row]:
    return [row for method in methods if (row := plainest_row(board, method))]
