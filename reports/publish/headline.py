"""The README's one table: the best methods of every standing, and the papers' own."""

from collections.abc import Sequence
from dataclasses import replace

from twinbench.reports.tables.marks import mark_notes
from twinbench.reports.tables.sheet import Cell, Section, Sheet
from twinbench.reports.tables.standings import standing_sheet
from twinbench.reports.tasks import view_of
from twinbench.results.standing import Contender, Standing

TOP = 3
_NOTE = (
    "A score is a mean over the task's corpora, in percent. In brackets are the scores and the ranks that "
    "the data allow, at 95%. The time is for one pair, column, query or question."
)


def headline_sheet(standings: Sequence[Standing]) -> Sheet:
    """The best lines of each standing, with the same cells as in that standing's own sheet."""
    rows = [row for standing in standings for row in _rows(standing)]
    shown = [
        row
        for standing in standings
        for line in standing.lines
        if _is_shown(standing, line)
        for row in line.rows
    ]
    notes = [_NOTE, *mark_notes(shown, (cell.mark for row in rows for cell in row))]
    columns = ["Task", "Rank", "Method", "Score", "ms"]
    return Sheet("headline", "The best methods", columns, [Section("", rows)], notes, text_columns=3)


def _is_shown(standing: Standing, line: Contender) -> bool:
    return line.rank <= TOP or bool(_paper_note(standing, line))


def _paper_note(standing: Standing, line: Contender) -> str:
    """The words after the method of the paper that a task began with, in that task's first standing."""
    method, paper = view_of(standing.task.name).first_paper or ("", "")
    is_papers = line.label == method and standing.track.name == standing.task.name
    return f"(the {paper} paper)" if is_papers else ""


def _rows(standing: Standing) -> list[list[Cell]]:
    track, [section] = standing.track, standing_sheet(standing).sections
    rows = []
    for line, (rank, name, score, *_, latency) in zip(standing.lines, section.rows, strict=True):
        if _is_shown(standing, line):
            shown_name = replace(name, detail=_paper_note(standing, line))
            rows.append([Cell(""), rank, shown_name, score, replace(latency, bold=False)])
    if rows:
        rows[0][0] = Cell(track.title, detail=f"({standing.task.metric(track.main_metric).title})")
    return rows
