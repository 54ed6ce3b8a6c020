"""Draws the table task."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

from twinbench.core.mistakes import Mistake, Panel, Side
from twinbench.reports.figures import gaps, roc
from twinbench.reports.figures.lines import few_lines
from twinbench.reports.figures.plot import Plot
from twinbench.reports.figures.series import Series, drawn_rows, series_of
from twinbench.reports.figures.venn import CAPTION as VENN_CAPTION
from twinbench.reports.figures.venn import venn as draw_venn
from twinbench.reports.papers.tabsim import COMPETITORS, CORPORA, papers_board, tabsim_sheets
from twinbench.reports.tables.board_set import BoardSet, find_row, plainest_row
from twinbench.reports.tables.breakdowns import shuffle_sheets
from twinbench.reports.tables.leakage import comparisons, leakage_sheets
from twinbench.reports.tables.marks import board_marks, tagged
from twinbench.reports.tables.wording import slug
from twinbench.reports.tasks.trec import RankedLists
from twinbench.reports.tasks.view import PAPERS, Topic, Venn, View
from twinbench.results.boards import Board
from twinbench.results.rows import Row
from twinbench.results.store import StoredRun
from twinbench.tasks.tables.record import TableExamples

PAPERS_VENN = ("tabsim", "lr", "cosine")
_ROC, _VENN = "ROC curves (TabSim, Fig. 3)", "Venn diagrams of errors (TabSim, Fig. 4)"
_ON_LEAKAGE = (
    "On a split that leaks, a method can score by remembering what it was trained on. `memory` does "
    "nothing else."
)
_ON_SHUFFLING = "TabSim reads only the first rows and columns, so a shuffle also changes what it reads."


class TableView(View):
    """Adds ROC curves, shared errors, thresholds, leakage and the TabSim paper's tables."""

    references = ("tabsim", "constant")
    first_paper = ("tabsim", "TabSim")

    def curves(self, title: str, series: Sequence[Series]) -> list[Plot]:
        """The ROC curve."""
        return [Plot("roc", _ROC, roc.CAPTION, partial(roc.roc, title, few_lines(series, self.references)))]

    def analyses(self, board_set: BoardSet, board: Board, venn: Venn) -> list[Plot]:
        """Shared errors, and what the choice of threshold is worth."""
        title = board_set.title(board)
        board_set.want_on(
            board, "Venn diagrams", [name for name in venn or () if not _own_rows(board, [name])]
        )
        errors = partial(draw_venn, {title: _venn_rows(board, venn)})
        thresholds = partial(gaps.thresholds, title, board, drawn_rows(board))
        return [
            Plot("venn", _VENN, VENN_CAPTION, errors, reads_files=True),
            Plot(
                "thresholds", "Fixed against chosen threshold", gaps.THRESHOLD_CAPTION, thresholds, minor=True
            ),
        ]

    def topics(self, board_set: BoardSet, venn: Venn) -> list[Topic]:
        """The paper's tables and figures, leakage, and the effect of order."""
        papers = Topic(PAPERS, tabsim_sheets(board_set), _paper_plots(board_set, venn))
        leakage, shuffle = leakage_sheets(board_set), shuffle_sheets(board_set)
        return [
            papers,
            Topic("leakage", leakage, _leakage_plots(board_set), heading="Leakage", opening=_ON_LEAKAGE),
            Topic("shuffle", shuffle, heading="Shuffled rows and columns", opening=_ON_SHUFFLING),
        ]

    def mistakes(self, run: StoredRun) -> list[Mistake]:
        """The wrongly judged pairs, each with both its tables."""
        examples: TableExamples = run.examples()
        return [
            Mistake(
                "False negative" if error.label else "False positive",
                f"{error.query.id} and {error.candidate.id}",
                f"score {error.score:.3f}, threshold {error.threshold:.3f}, grade {error.grade:g}",
                [
                    Panel("Query", [(Side.of(error.query), "")]),
                    Panel("Candidate", [(Side.of(error.candidate), "")]),
                ],
            )
            for error in examples.errors
        ]

    def ranked_lists(self, run: StoredRun) -> RankedLists | None:
        """Each query's candidates, unless the split cuts the lists up."""
        if "ndcg_at_5" not in run.metrics:
            return None
        judged = run.predictions()
        queries, candidates = (judged[side].astype(str).map(quote) for side in ("query", "candidate"))
        # Each fold has its own model, so scores from two folds don't make one list.
        in_one_fold = judged.groupby("query")["fold"].transform("nunique") == 1
        queries = queries.where(in_one_fold, queries + "@" + judged["fold"].astype(str))
        lists = judged.assign(query=queries, candidate=candidates)
        # As in our NDCG: trec_eval would count a list with nothing relevant as 0.
        lists = lists[lists.groupby("query")["grade"].transform("max") > 0]
        lists = lists.sort_values(["query", "score", "grade"], ascending=[True, False, False], kind="stable")
        lists = lists.drop_duplicates(["query", "candidate"])
        return RankedLists(judgments=lists, hits=lists)


def _own_rows(board: Board, methods: Sequence[str]) -> list[Row]:
    """The user's rows of these methods. Published rows are left out, since they have no predictions."""
    rows = (plainest_row(board, method, own=True) for method in methods)
    return [row for row in rows if row]


def _venn_rows(board: Board, venn: Venn) -> list[Row]:
    """The rows asked for. By default, the paper's methods if two of them ran, or else the best three."""
    rows = _own_rows(board, venn or PAPERS_VENN)
    best = list(dict.fromkeys(row.key.name for row in board.rows if not row.published))[:3]
    return rows if venn or rows[1:] else _own_rows(board, best)


def _paper_plots(board_set: BoardSet, venn: Venn) -> list[Plot]:
    """The paper's two figures as it prints them: its methods, and a panel for each corpus."""
    curves, errors, shown = {}, {}, []
    for board in filter(None, (papers_board(board_set, corpus) for corpus in CORPORA)):
        title = board_set.title(board)
        if rows := [row for method in COMPETITORS if (row := find_row(board, method))]:
            curves[title] = series_of(board, rows)
        errors[title] = _own_rows(board, venn or PAPERS_VENN)
        shown += [*rows, *errors[title]]
    plots = [Plot("roc", _ROC, roc.CAPTION, partial(roc.roc_panels, curves))] if curves else []
    plots.append(Plot("venn", _VENN, VENN_CAPTION, partial(draw_venn, errors), reads_files=True))
    return [plot.showing(shown, list(errors), venn) for plot in plots]


def _leakage_plots(board_set: BoardSet) -> list[Plot]:
    plots = []
    for each in comparisons(board_set):
        corpus = board_set.corpus_title(each.disjoint)
        title = tagged(corpus, board_marks(each.disjoint))
        draw = partial(gaps.leakage, title, each)
        plot = Plot(
            f"leakage-{slug(corpus)}", f"Leaky against disjoint: {corpus}", gaps.LEAKAGE_CAPTION, draw
        )
        plots.append(plot.showing((row for rows in each.methods for row in rows.values()), title))
    return plots


VIEW = TableView()
