"""Draws the search task."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from urllib.parse import quote

from twinbench.core.excerpt import Excerpt
from twinbench.core.mistakes import Mistake, Panel, Side
from twinbench.core.wording import counted
from twinbench.reports.figures import gaps, ranking
from twinbench.reports.figures.lines import few_lines
from twinbench.reports.figures.plot import Plot
from twinbench.reports.figures.series import Series, drawn_rows
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.breakdowns import breakdown_sheets
from twinbench.reports.tables.wording import percent
from twinbench.reports.tasks.trec import RankedLists
from twinbench.reports.tasks.view import Topic, Venn, View
from twinbench.results.boards import Board
from twinbench.results.record import Result
from twinbench.results.store import StoredRun
from twinbench.tasks import AnyTask
from twinbench.tasks.search.metrics import DEPTH
from twinbench.tasks.search.record import RankedTable, SearchAudit, SearchDetails, SearchExamples

_BY_KIND = "NDCG@10 by kind of query"


class SearchView(View):
    """Adds precision and recall against k, the cost of indexing, and scores by kind of query."""

    references: tuple[str, ...] = ("tabsim", "bm25", "constant")

    def costs(self, task: AnyTask) -> dict[str, tuple[str, str]]:
        """The time to answer a query, and the time to index a table."""
        return {
            "latency": ("ms_per_query", "Quality against the cost of a query"),
            "indexing": ("ms_per_table", "Quality against the cost of indexing"),
        }

    def curves(self, title: str, series: Sequence[Series]) -> list[Plot]:
        """Precision and recall against k."""
        draw = partial(ranking.against_k, title, few_lines(series, self.references))
        return [Plot("precision-recall", "Precision and recall against k", ranking.CAPTION, draw)]

    def analyses(self, board_set: BoardSet, board: Board, venn: Venn) -> list[Plot]:
        """Scores by kind of query, where the corpus has several kinds."""
        rows = drawn_rows(board)
        if not (names := _by_kind(rows[0].result)):
            return []
        kinds = dict(zip(names, map(gaps.Mark, cycle("os^DvP"), cycle([True, False])), strict=False))
        scores = [
            {kind: sum(_by_kind(run.result)[kind] for run in row.runs) / len(row.runs) for kind in kinds}
            for row in rows
        ]
        draw = partial(gaps.dots, board_set.title(board), board, rows, scores, kinds)
        return [Plot("kinds", _BY_KIND, gaps.KINDS_CAPTION if board.dataset.card.synthetic else "", draw)]

    def topics(self, board_set: BoardSet, venn: Venn) -> list[Topic]:
        """The scores by kind of query, as a sheet for each board."""
        topics = []
        for board in board_set.boards:
            details: SearchDetails = board.rows[0].result.details
            sizes = "; ".join(f"{each.queries:,}" for each in details.kinds.values())
            note = f"In percent. Queries, kind by kind: {sizes}."
            sheets = breakdown_sheets(board_set, board, "kinds", _BY_KIND, _by_kind, note)
            topics.append(Topic("breakdown", sheets, board=board_set.slug(board)))
        return topics

    def corpus_note(self, audit: SearchAudit) -> str:
        """The lake's size, and the floor of the main metric."""
        median = audit.relevant_per_query.median
        return (
            f"{counted(audit.tables, 'table')} and {counted(audit.queries, 'query', 'queries')}. A query has "
            f"a median of {median:g} relevant table{'s' * (median != 1)}. A random order scores NDCG@10 "
            f"{percent(audit.chance['ndcg_at_10'])}."
        )

    def mistakes(self, run: StoredRun) -> list[Mistake]:
        """A query beside its wrong hits and its missed ones."""
        examples: SearchExamples = run.examples()
        mistakes = []
        for error in examples.errors:
            summary, query = self.shown_query(error.query)
            facts = f"NDCG@10 {percent(error.ndcg_at_10)}, {counted(error.relevant, 'relevant table')}"
            panels = [
                Panel("Query", [(query, "")]),
                Panel("Wrong hits", [_ranked(each) for each in error.wrong]),
                Panel("Missed", [_ranked(each) for each in error.missed]),
            ]
            mistakes.append(Mistake(error.kind.capitalize() or "Query", summary, facts, panels))
        return mistakes

    def shown_query(self, query: Excerpt) -> tuple[str, Side]:
        """A query's line in the list of errors, and what is shown once that entry is opened."""
        return query.id, Side.of(query)

    def ranked_lists(self, run: StoredRun) -> RankedLists:
        """Each query's first hits, and all its relevant tables."""
        lists = run.predictions()
        lists = lists.assign(**{side: lists[side].astype(str).map(quote) for side in ("query", "candidate")})
        return RankedLists(judgments=lists[lists["grade"] > 0], hits=lists.dropna(subset="rank"))


def _by_kind(result: Result) -> dict[str, float]:
    details: SearchDetails = result.details
    return {kind: each.metrics["ndcg_at_10"] for kind, each in details.kinds.items()}


def _ranked(hit: RankedTable) -> tuple[Side, str]:
    found = f"Not among the first {DEPTH}" if hit.rank is None else f"Rank {hit.rank}, score {hit.score:.3f}"
    return Side.of(hit.table), found + (f"; grade {hit.grade:g}" if hit.grade else "")


VIEW = SearchView()
