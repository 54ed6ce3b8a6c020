"""Draws the text task, which differs from search in its queries and in the paper beside it."""

from twinbench.core.excerpt import Excerpt
from twinbench.core.mistakes import Side
from twinbench.reports.papers.target import target_sheets
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tasks.search import SearchView
from twinbench.reports.tasks.view import PAPERS, Topic, Venn


class TextView(SearchView):
    """Shows a query as its text, and adds TARGET's figures."""

    def topics(self, board_set: BoardSet, venn: Venn) -> list[Topic]:
        """TARGET's figures beside ours, and the topics of the search task."""
        return [Topic(PAPERS, target_sheets(board_set)), *super().topics(board_set, venn)]

    def shown_query(self, query: Excerpt) -> tuple[str, Side]:
        """The query's text, which the corpus holds as a caption."""
        return query.caption, Side("" if query.id == query.caption else query.id, query.caption)


VIEW = TextView()
