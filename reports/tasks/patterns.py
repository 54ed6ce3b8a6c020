"""Draws the pattern task."""

from collections.abc import Sequence
from functools import partial

from twinbench.core.mistakes import Mistake, Panel, Side
from twinbench.reports.figures import questions, rejection
from twinbench.reports.figures.lines import few_lines
from twinbench.reports.figures.plot import Plot
from twinbench.reports.figures.series import Series
from twinbench.reports.papers.dail_sql import dail_sql_sheets
from twinbench.reports.papers.sps import sps_sheets
from twinbench.reports.tables.board_set import BoardSet, plainest_row
from twinbench.reports.tables.breakdowns import breakdown_sheets
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tasks.view import PAPERS, Topic, Venn, View
from twinbench.results.boards import Board
from twinbench.results.record import Result
from twinbench.results.store import StoredRun
from twinbench.tasks.patterns.record import PatternAudit, PatternDetails, PatternExamples

# What the signs in a pattern mean. Each kind of pattern is known by a part that only it has.
_SIGNS = {
    "select": " In them, _ is a column, ? a value, and - a clause that is absent.",
    "=": " The last three count the conditions with each operator.",
}


class PatternView(View):
    """Adds rejection, question vectors, breakdowns of accuracy, and the SPS and DAIL-SQL papers."""

    references = ("sps", "majority")
    first_paper = ("sps", "SPS")

    def curves(self, title: str, series: Sequence[Series]) -> list[Plot]:
        """Risk against coverage, and the SPS paper's two figures of β."""
        level = rejection.BASELINES if {each.method for each in series} - set(rejection.BASELINES) else ()
        rejecting = few_lines([each for each in series if each.method not in level], self.references)
        risk = partial(rejection.risk_against_coverage, title, few_lines(series, self.references))
        as_in_the_paper = few_lines(series, ("sps", *rejection.BASELINES))
        accuracy = partial(rejection.accuracy_against_beta, title, as_in_the_paper, level)
        rejected = partial(rejection.rejected_against_beta, title, rejecting)
        return [
            Plot("risk-coverage", "Risk against coverage", rejection.RISK_CAPTION, risk),
            Plot(
                "beta-accuracy",
                "Accuracy against β (SPS, Fig. 2)",
                rejection.ACCURACY_CAPTION,
                accuracy,
            ),
            Plot(
                "beta-rejected",
                "Rejections against β (SPS, Fig. 3)",
                rejection.REJECTED_CAPTION,
                rejected,
            ),
        ]

    def analyses(self, board_set: BoardSet, board: Board, venn: Venn) -> list[Plot]:
        """The figures of what one method sees in questions: `sps` if it ran, or else the best that can."""
        title, papers = board_set.title(board), plainest_row(board, "sps", own=True)
        rows = sorted((row for row in board.rows if not row.published), key=lambda row: row is not papers)
        return [
            Plot(
                "tsne",
                "Question vectors (SPS, Fig. 5)",
                questions.TSNE_CAPTION,
                partial(questions.tsne, title, rows),
                reads_files=True,
                costly=True,
            ),
            Plot(
                "questions",
                "Questions that share a template (SPS, Fig. 4)",
                questions.SHARED_CAPTION,
                partial(questions.shared_template, title, rows),
                reads_files=True,
                quotes_corpus=True,
            ),
        ]

    def topics(self, board_set: BoardSet, venn: Venn) -> list[Topic]:
        """The papers' figures beside ours, and accuracy broken down."""
        return [
            Topic(PAPERS, [*sps_sheets(board_set), *dail_sql_sheets(board_set)]),
            *(
                Topic("breakdown", _breakdowns(board_set, board), board=board_set.slug(board))
                for board in board_set.boards
            ),
        ]

    def corpus_note(self, audit: PatternAudit) -> str:
        """The parts of a pattern, in the order in which they are written."""
        signs = "".join(text for part, text in _SIGNS.items() if part in audit.constituents)
        return f"A pattern has these parts, written in this order: {' | '.join(audit.constituents)}.{signs}"

    def mistakes(self, run: StoredRun) -> list[Mistake]:
        """A question beside the known one that it was matched with, each with its pattern part by part."""
        examples: PatternExamples = run.examples()
        audit: PatternAudit = run.result.dataset.audit

        def panel(heading: str, text: str, pattern: str) -> Panel:
            parts = pattern.split(" | ")
            if len(parts) != len(audit.constituents):
                return Panel(heading, [(Side("", text, f"Pattern: {pattern}"), "")])
            rows = [["Part", "Value"], *map(list, zip(audit.constituents, parts, strict=True))]
            return Panel(heading, [(Side("", text, rows=rows), "")])

        return [
            Mistake(
                "Wrong pattern",
                error.question,
                f"distance {error.distance:.3f}",
                [
                    panel("Question", error.question, error.pattern),
                    panel("Nearest known question", error.nearest, error.predicted),
                ],
            )
            for error in examples.errors
        ]


def _breakdowns(board_set: BoardSet, board: Board) -> list[Sheet]:
    def by_constituent(result: Result) -> dict[str, float]:
        details: PatternDetails = result.details
        return details.accuracy_by_constituent

    def by_frequency(result: Result) -> dict[str, float]:
        details: PatternDetails = result.details
        return {name: band.accuracy for name, band in details.accuracy_by_frequency.items()}

    sizes = "; ".join(f"{e.questions:,}" for e in board.rows[0].result.details.accuracy_by_frequency.values())
    agreeing = "The share of test questions, in percent, whose nearest known question agrees in that part."
    banded = (
        f"In percent, by how often the pattern occurs in training. Test questions, band by band: {sizes}."
    )
    return [
        *breakdown_sheets(board_set, board, "constituents", "Accuracy by part", by_constituent, agreeing),
        *breakdown_sheets(board_set, board, "frequency", "Accuracy by frequency", by_frequency, banded),
    ]


VIEW = PatternView()
