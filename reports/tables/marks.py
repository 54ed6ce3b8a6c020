"""What a reader must know of a board, a row or a latency. Every format takes its marks from here."""

from collections import Counter
from collections.abc import Iterable, Sequence

from twinbench.reports.published import PublishedRun
from twinbench.results.boards import Board
from twinbench.results.rows import Row

ROW_MARKS = {
    "quoted": "Quoted: predictions that the corpus's authors published, which twinbench only judged.",
    "external": "External: another program's predictions, which twinbench only judged.",
    "tuned on test": "Tuned on test: a point of a sweep on this corpus, so its score is optimistic.",
    "self-reported": "Self-reported: submitted, and not yet run again by the maintainers.",
    "rerun here": "Rerun here: submitted, and then run again by the maintainers.",
}
LATENCY_MARKS = {
    "*": "Timed while other jobs ran, so not ranked.",
    "‡": "Timed on another machine, so not ranked.",
}


def board_marks(board: Board) -> dict[str, str]:
    """Each mark, with the sentence that explains it."""
    marks, card = {}, board.dataset.card
    if board.leaks:
        marks["leaks"] = f"This split leaks: training has seen {board.leakage:.1%} of what it tests."
    if board.outdated:
        marks["earlier protocol"] = (
            f"Judged by protocol {board.protocol}. New runs follow {board.task.protocol}, and can't join it."
        )
    if card.synthetic:
        marks["synthetic labels"] = "The labels are synthetic."
    if board.is_development:
        marks["development"] = "This corpus is for designing methods, not for reporting them."
    return marks


def is_self_reported(row: Row) -> bool:
    """Whether any of its seeds rests on a submitter's word."""
    return any(isinstance(run, PublishedRun) and run.self_reported for run in row.runs)


def row_marks(row: Row) -> list[str]:
    """Keys of ROW_MARKS."""
    first, marks = row.runs[0], []
    if row.result.source != "run":
        marks.append(str(row.result.source))
    if row.tuned_on_test:
        marks.append("tuned on test")
    if isinstance(first, PublishedRun) and (first.card or is_self_reported(row)):
        marks.append("self-reported" if is_self_reported(row) else "rerun here")
    return marks


def row_tags(row: Row, among: Iterable[Row]) -> list[str]:
    """The marks that its label doesn't already hold, and `published` if it stands among a user's rows."""
    mixed = row.published and not all(each.published for each in among)
    tags = [mark for mark in row_marks(row) if f"({mark})" not in row.label]
    return [*tags, "published"] if mixed else tags


def row_label(board: Board, row: Row) -> str:
    """Its label, with its tags."""
    return tagged(row.label, row_tags(row, board.rows))


def tagged(text: str, tags: Iterable[str]) -> str:
    """Such as `pmc [leaks]`."""
    return f"{text} [{joined}]" if (joined := ", ".join(tags)) else text


def latency_marks(board: Board) -> dict[Row, str]:
    """For each row a key of LATENCY_MARKS, or nothing if its latency can be compared with the others'."""
    timed = [
        row
        for row in board.rows
        if board.task.latency_metric in row.metrics and not (row.latency_contended or is_self_reported(row))
    ]
    machines = Counter(_machine(row) for row in [row for row in timed if not row.published] or timed)
    usual = max(machines, key=machines.__getitem__, default=None)
    return {
        row: "*" if row.latency_contended else "" if row in timed and _machine(row) == usual else "‡"
        for row in board.rows
    }


def mark_notes(rows: Sequence[Row], latency: Iterable[str] = ()) -> list[str]:
    """The sentences that explain these rows' marks, and these marks of latency."""
    used = {mark for row in rows for mark in row_marks(row)}.union(latency)
    return [note for mark, note in ROW_MARKS.items() if mark in used] + [
        f"{mark} {note}" for mark, note in LATENCY_MARKS.items() if mark in used
    ]


def _machine(row: Row) -> tuple[str, str]:
    return row.result.environment.processor, row.result.environment.device
