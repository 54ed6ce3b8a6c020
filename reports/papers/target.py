"""TARGET's retrievers beside ours, on the boards whose settings are the same as theirs."""

from twinbench.reports.tables.board_set import BoardSet
from twinbench.reports.tables.marks import row_tags
from twinbench.reports.tables.sheet import Cell, Section, Sheet, number
from twinbench.reports.tables.wording import percent
from twinbench.results.boards import Board

_SOURCE = "Ji et al., arXiv 2505.11545 (TARGET)"
_METRIC = "recall_at_10"
_RETRIEVERS = (
    "BM25",
    "OpenAI's text-embedding-3-small",
    "stella, of 400M parameters",
    "An embedding for each row",
)
# Recall at 10 in percent, by retriever. TARGET's FeTaQA and TabFact tables have no titles.
_RECALL = {
    "fetaqa+no-captions": (8.2, 72.2, 74.1, 71.1),
    "tabfact+no-captions": (33.8, 77.9, 82.4, 84.8),
    "ottqa": (96.7, 95.0, 96.3, 95.1),
}


def target_sheets(board_set: BoardSet) -> list[Sheet]:
    """The sheet, with a section for each of those boards. There is none if no such board was run."""
    boards = [(board, figures) for name, figures in _RECALL.items() if (board := board_set.built_in(name))]
    if not boards:
        return []
    sections = [Section(board_set.title(board), _lines(board, figures)) for board, figures in boards]
    notes = [
        "The share of the queries whose table is among the ten best, in percent.",
        f"Quoted figures are from {_SOURCE}. twinbench didn't run those retrievers.",
        "Its FeTaQA and TabFact tables have no titles, so only boards without captions stand beside them.",
        "Its BM25 reads no cells, where ours does. Here, equal tables and repeated queries count once.",
    ]
    columns = ["Method", "Run by", boards[0][0].task.metric(_METRIC).title]
    return [Sheet("target", "Finding a question's table (TARGET)", columns, sections, notes, text_columns=2)]


def _lines(board: Board, figures: tuple[float, ...]) -> list[list[Cell]]:
    lines = [
        [
            Cell(row.label, tags=row_tags(row, board.rows)),
            Cell("twinbench" if row.result.source == "run" else "another program"),
            # Another program's rankings may be too short to have this metric.
            number(percent(row.metrics[_METRIC])) if _METRIC in row.metrics else Cell(),
        ]
        for row in board.rivals
    ]
    for retriever, figure in zip(_RETRIEVERS, figures, strict=True):
        lines.append([Cell(retriever), Cell("TARGET (quoted)"), number(f"{figure:.1f}")])
    return sorted(lines, key=lambda line: -(line[-1].value or 0))
