"""A task's overall standing as a sheet."""

from collections import defaultdict
from collections.abc import Sequence

from twinbench.core.perturbations import NO_CAPTIONS
from twinbench.reports.tables.boards import (
    RANK_NOTE,
    RERUN_NOTE,
    difference_cell,
    metric_cells,
    name_cell,
    rank_cell,
    with_interval,
)
from twinbench.reports.tables.marks import (
    DESIGNED,
    board_marks,
    chosen_notes,
    line_tags,
    mark_notes,
    mean_latencies,
    tagged,
)
from twinbench.reports.tables.sheet import Cell, Extras, Section, Sheet
from twinbench.reports.tables.verdicts import standing_verdict
from twinbench.reports.tables.wording import listed
from twinbench.results.boards import Board
from twinbench.results.corpus_facts import source_corpus
from twinbench.results.rows import is_own
from twinbench.results.standing import Contender, Standing

VERSUS_PUBLISHED = "vs published"
WITHOUT_CAPTIONS = "Without captions"
OUTCOME_NOTE = (
    "A method wins a board if it is significantly ahead of every other ranked row there, and loses if any "
    "is significantly ahead of it."
)


def standing_sheet(standing: Standing) -> Sheet:
    """Methods by corpora, with the mean, the rank's interval and the cost. Its rows are `standing.lines`."""
    columns = _columns(standing)
    marks = {mark: note for board in standing.boards for mark, note in board_marks(board).items()}
    signs = [sign for _, column in columns for cell in column for sign in cell.mark]
    notes = missing_boards(standing)
    if standing.contenders:
        notes += [*marks.values(), *_notes(standing, signs)]
    headings = [heading for heading, _ in columns]
    rows = [Section("", list(zip(*(cells for _, cells in columns), strict=True)))]
    name, title = f"overall-{standing.track.name}", tagged(f"{standing.track.title}, overall", marks)
    return Sheet(name, title, headings, rows, notes, 2, list(marks), standing_verdict(standing))


def missing_boards(standing: Standing) -> list[str]:
    """Sentences that tell a user which of their rows have no overall score, and which boards they lack."""
    present = {row.key for rows in standing.incomplete for row in rows if row}
    present |= {each.rows[0].key for each in standing.lines}
    lacking = [(next(filter(None, rows)), [row is None for row in rows]) for rows in standing.incomplete]
    for board in standing.uncounted:
        elsewhere = [row for row in board.rows if row.key not in present and not row.variant_of]
        lacking += [(row, [True] * len(standing.boards)) for row in elsewhere]

    labels = defaultdict(list)
    for row, absent in lacking:
        if is_own(row):
            boards = [board for board, lacks in zip(standing.boards, absent, strict=True) if lacks]
            labels[listed([_board_to_run(board) for board in boards])].append(row.label)
    return [
        f"Your {listed(names)} {'have' if names[1:] else 'has'} no overall score, for lack of {corpora}."
        for corpora, names in labels.items()
    ]


def _board_to_run(board: Board) -> str:
    """A board's corpus for a message, with its split where `--split` has to name it."""
    needs_split = board.track.name != board.task.name
    return f"{board.dataset.name} (--split {board.split})" if needs_split else board.dataset.name


def _columns(standing: Standing) -> list[tuple[str, list[Cell]]]:
    task, lines = standing.task, standing.lines
    main, latency = task.metric(standing.track.main_metric), task.metric(task.latency_metric)

    def scores(values: Sequence[float | None]) -> list[Cell]:
        return metric_cells(main, values, [""] * len(lines))

    ranks = [Cell("") if each.rerun_of else rank_cell(each.rank, each.rank_interval) for each in lines]
    means = map(with_interval, scores([each.score for each in lines]), [each.interval for each in lines])
    columns = [
        ("Rank", ranks),
        ("Method", [_name_cell(standing, each) for each in lines]),
        (f"Mean {main.title}", list(means)),
    ]
    if standing.reruns:
        found = [standing.versus(each, each.rerun_of) if each.rerun_of else None for each in lines]
        columns.append((VERSUS_PUBLISHED, list(map(difference_cell, found))))
    if _has_captions(standing):
        columns.append((WITHOUT_CAPTIONS, scores([each.without_captions for each in lines])))
    for position, board in enumerate(standing.boards):
        columns.append(
            (board.dataset.name, scores([each.rows[position].metrics[main.name] for each in lines]))
        )
    costs = mean_latencies(standing, lines)
    columns.append((latency.title, metric_cells(latency, [cost for cost, _ in costs], [m for _, m in costs])))
    return columns


def _has_captions(standing: Standing) -> bool:
    """Whether any of its corpora has captions. If none has, a mean without them would be the same."""
    return any(board.has_captions for board in standing.boards)


def _name_cell(standing: Standing, line: Contender) -> Cell:
    read_captions = standing.read_captions(line) if _has_captions(standing) else None
    designed = bool(standing.designed_on(line))
    under: Extras = {"rerun of": line.rerun_of.label} if line.rerun_of else {}
    return name_cell(line.label, line_tags(standing, line), read_captions, designed, under)


def _notes(standing: Standing, signs: Sequence[str]) -> list[str]:
    lines, title = standing.lines, standing.task.metric(standing.track.main_metric).title
    notes = [f"{title} in percent. The mean counts each source corpus once, and has a 95% interval."]
    counted = {source_corpus(board.dataset): board.dataset.name for board in standing.boards}
    others = {board.dataset.name: counted[source_corpus(board.dataset)] for board in standing.uncounted}
    notes += [
        f"{name} isn't counted, since {stand_in} has the same source." for name, stand_in in others.items()
    ]
    notes += [*chosen_notes([row for each in lines for row in each.rows]), RANK_NOTE]
    if standing.boards[1:] and standing.contenders[1:]:
        notes.append(OUTCOME_NOTE)
    if standing.reruns:
        notes.append(RERUN_NOTE)
    if any(row and row.published for rows in standing.incomplete for row in rows):
        notes.append("A method that lacks one of these boards is shown only on the boards that it has.")
    if _has_captions(standing):
        notes.append(f"{WITHOUT_CAPTIONS}: the same mean, with every table's caption removed.")
        if any(each.without_captions is None for each in lines):
            corpora = [board.dataset.name for board in standing.boards if board.has_captions is not False]
            notes[-1] += f" It needs runs with --perturb {NO_CAPTIONS} on {listed(corpora)}."
    notes += mark_notes([row for each in lines for row in each.rows], signs)
    if DESIGNED in signs:
        notes.append(_unseen_boards(standing))
    return notes


def _unseen_boards(standing: Standing) -> str:
    seen = {corpus for each in standing.lines for corpus in standing.designed_on(each)}
    unseen = [board.dataset.name for board in standing.boards if board.dataset.name not in seen]
    if unseen:
        return f"None of these designs has seen {listed(unseen, 'or')}."
    return "Some design has seen each of these boards."
