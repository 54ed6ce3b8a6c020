"""What the column task adds to the view that its declaration gives."""

from twinbench.core.wording import counted
from twinbench.reports.papers.magneto import magneto_sheets
from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.wording import percent
from twinbench.reports.tasks.view import PAPERS, Topic, Venn, View
from twinbench.tasks.columns.record import ColumnAudit


class ColumnView(View):
    """Adds Magneto's figures, and the level of chance."""

    references = ("magneto", "column-constant")

    def topics(self, board_set: BoardSet, venn: Venn) -> list[Topic]:
        """Magneto's figures beside ours."""
        return [Topic(PAPERS, magneto_sheets(board_set))]

    def corpus_note(self, audit: ColumnAudit) -> str:
        """The corpus's size, and the floor of the main metric."""
        return (
            f"{counted(audit.table_pairs, 'table pair')}. True matches: {audit.matches:,}, including "
            f"{audit.matches_with_equal_names:,} with equal names. A random order has a recall at truth of "
            f"{percent(audit.chance['recall_at_truth'])}."
        )


VIEW = ColumnView()
