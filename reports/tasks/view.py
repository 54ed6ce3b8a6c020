"""All that reports do differently for each task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from twinbench.reports.figures.series import Series
from twinbench.reports.figures.style import Plot
from twinbench.reports.tables.catalogue import Catalogue
from twinbench.reports.tasks import mistakes, plans
from twinbench.results.boards import Board


@dataclass(frozen=True)
class View:
    title: str
    legend: str  # explains a board's columns
    curves: Callable[[str, Sequence[Series]], list[Plot]]
    plots: Callable[[Catalogue, Board, Sequence[str]], list[Plot]]  # given the methods for Venn diagrams
    mistakes: Callable[[Mapping[str, Any]], list[mistakes.Mistake]]


VIEWS = {
    "tables": View(
        "Table similarity",
        "F1 is macro-averaged, at a threshold chosen on training data. Fixed F1 is the TabSim paper's, at "
        "its fixed threshold. AUC and NDCG need no threshold.",
        plans.table_curves,
        plans.table_board,
        mistakes.table_mistakes,
    ),
    "patterns": View(
        "Pattern similarity",
        "Acc. all rejects nothing, and Acc. @65% keeps the most confident 65%. AURC is the area under risk "
        "against coverage: lower is better. β is chosen on dev.",
        plans.pattern_curves,
        plans.pattern_board,
        mistakes.pattern_mistakes,
    ),
}
