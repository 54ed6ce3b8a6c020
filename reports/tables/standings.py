"""A task's overall standing as a sheet, with the sentence that says who leads."""

from collections.abc import Sequence
from statistics import fmean

from twinbench.reports.tables.boards import RANK_NOTE, metric_cells, rank_cell, with_interval
from twinbench.reports.tables.marks import board_marks, latency_marks, mark_notes, row_tags, tagged
from twinbench.reports.tables.sheet import Cell, Section, Sheet
from twinbench.reports.tables.wording import listed, p_text, percent
from twinbench.results.rows import Row
from twinbench.results.standing import Contender, Standing


def verdict(standing: Standing) -> str:
    """One sentence: who leads, and whether the lead is significant. It names every method that may tie."""
    corpora = [board.dataset.name for board in standing.boards]
    if not standing.contenders:
        return f"No method has an overall score, since none has an untuned row on {listed(corpora)} alike."

    def names(contenders: Sequence[Contender]) -> str:
        return listed([_name(standing, each.rows).full_text for each in contenders])

    first, *others = standing.contenders
    title = standing.task.metric(standing.track.main_metric).title
    score = f"{'mean ' * bool(corpora[1:])}{title} {percent(first.score)}"
    if not others:
        return f"{names([first])} ({score}) is the only method on {listed(corpora)}."
    top = [each for each in standing.contenders if each.rank == 1]
    close = [each for each in standing.leaders if each.rank > 1]
    if top[1:]:
        rest = f", and {names(close)} may be as good" if close else ""
        return f"{names(top)} tie for the lead ({score}){rest}."
    if close:
        return (
            f"{names(top)} has the highest score ({score}), but its lead isn't significant: "
            f"{names(close)} may be as good."
        )
    kind = "ranked method" if standing.incomplete else "method"
    lead = standing.versus(first, others[0])
    return (
        f"{names(top)} leads ({score}), significantly ahead of every other {kind}: it is "
        f"{percent(lead.difference)} points above {names(others[:1])} ({p_text(lead.p)})."
    )


def standing_rows(standing: Standing) -> list[Sequence[Row | None]]:
    """Each method's row on each board: the contenders, then the methods that lack a board."""
    return [*(each.rows for each in standing.contenders), *standing.incomplete]


def standing_sheet(standing: Standing) -> Sheet:
    """Methods by corpora, with the mean, the rank's interval and the cost."""
    task, boards, lines = standing.task, standing.boards, standing_rows(standing)
    main, latency = task.metric(standing.track.main_metric), task.metric(task.latency_metric)
    unmarked, no_mean = [""] * len(lines), [Cell()] * len(standing.incomplete)
    means = metric_cells(main, [each.score for each in standing.contenders], [""] * len(standing.contenders))
    costs = _costs(standing, lines)
    columns = [
        [rank_cell(each.rank, each.rank_interval) for each in standing.contenders] + no_mean,
        [_name(standing, rows) for rows in lines],
        [*map(with_interval, means, (each.interval for each in standing.contenders)), *no_mean],
        *(
            metric_cells(main, [row and row.metrics[main.name] for row in column], unmarked)
            for column in zip(*lines, strict=True)
        ),
        metric_cells(latency, [cost for cost, _ in costs], [mark for _, mark in costs]),
    ]
    marks = {mark: note for board in boards for mark, note in board_marks(board).items()}
    notes = [
        *marks.values(),
        f"{main.title} in percent. The mean counts each corpus alike, and has a 95% interval.",
        RANK_NOTE,
        *(["A method that lacks a corpus gets no mean."] if standing.incomplete else []),
        *mark_notes([row for rows in lines for row in rows if row], (mark for _, mark in costs)),
    ]
    headings = ["Rank", "Method", f"Mean {main.title}", *(b.dataset.name for b in boards), latency.title]
    rows = [Section("", list(zip(*columns, strict=True)))]
    title = tagged(f"{standing.track.title}, overall", marks)
    return Sheet(
        f"overall-{standing.track.name}", title, headings, rows, notes, 2, list(marks), verdict(standing)
    )


def _name(standing: Standing, rows: Sequence[Row | None]) -> Cell:
    present, everyone = list(filter(None, rows)), [row for board in standing.boards for row in board.rows]
    tags = list(dict.fromkeys(tag for row in present for tag in row_tags(row, everyone)))
    # One board on a submitter's word makes the mean self-reported.
    kept = [tag for tag in tags if tag != "rerun here" or "self-reported" not in tags]
    return Cell(present[0].label, tags=kept)


def _costs(standing: Standing, lines: Sequence[Sequence[Row | None]]) -> list[tuple[float | None, str]]:
    """Each method's mean latency, with the mark of any board on which it can't be compared."""
    name = standing.task.latency_metric
    marks = {row: mark for board in standing.boards for row, mark in latency_marks(board).items()}
    costs: list[tuple[float | None, str]] = []
    for line in lines:
        rows = [row for row in line if row and name in row.metrics]
        if len(rows) == len(line):
            costs.append((fmean(row.metrics[name] for row in rows), max(marks[row] for row in rows)))
        else:
            costs.append((None, ""))
    return costs
