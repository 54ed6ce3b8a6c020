"""Boards and standings as text: for a terminal, a spreadsheet, a README or a paper."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from twinbench.core.errors import unknown
from twinbench.reports.published import PUBLISHED, published_runs
from twinbench.reports.tables.marks import board_marks, is_self_reported, latency_marks, row_marks
from twinbench.reports.tables.sheet import Sheet
from twinbench.reports.tables.shipped import keyed_sheets, shipped_sheets
from twinbench.reports.tables.standings import standing_rows
from twinbench.reports.tables.terminal import TerminalSheet
from twinbench.reports.tables.wording import one_line
from twinbench.results.boards import Board, build_boards
from twinbench.results.standing import Standing, build_standings
from twinbench.results.store import StoredRun
from twinbench.tasks import task_names


def render_boards(items: Sequence[Board | Standing], format: str) -> str:
    """CSV is one table of every metric, as fractions. Markdown and LaTeX have a table an item."""
    from twinbench.reports.tables.formats import records_to_csv, to_latex, to_markdown

    if format == "csv":
        records = (_board_records(e) if isinstance(e, Board) else _standing_records(e) for e in items)
        return records_to_csv([record for each in records for record in each])
    renderers: dict[str, Callable[[Sheet], str]] = {"markdown": to_markdown, "latex": to_latex}
    if format not in renderers:
        raise unknown("format", format, ["csv", *renderers])
    return "\n".join(renderers[format](each.sheet) for each in keyed_sheets(items))


def terminal_tables(items: Sequence[Board | Standing]) -> list[RenderableType]:
    """A table an item, for a Rich console."""
    return [_in_terminal(each.sheet) for each in keyed_sheets(items)]


def published_tables(
    own: Sequence[StoredRun], overall: bool = False, folder: Path = PUBLISHED
) -> list[RenderableType]:
    """As terminal_tables() of every board, or standing, of a user's runs and the published ones.

    Only the corpora that `own` touches, or for standings the tasks, are ranked anew.
    """
    shipped = shipped_sheets(folder)
    tasks, corpora = {run.result.task for run in own}, {run.result.dataset.name for run in own}
    if overall:
        corpora = {each.dataset for each in shipped if each.dataset and each.task in tasks}
        kept = [each for each in shipped if not each.dataset and each.task not in tasks]
    else:
        kept = [each for each in shipped if each.dataset and each.dataset not in corpora]
    boards = build_boards([*own, *(run for name in sorted(corpora) for run in published_runs(name, folder))])
    sheets, order = [*kept, *keyed_sheets(build_standings(boards) if overall else boards)], task_names()
    sheets.sort(key=lambda each: (order.index(each.task), each.dataset or ""))
    return [_in_terminal(each.sheet) for each in sheets]


def _in_terminal(sheet: Sheet) -> RenderableType:
    return TerminalSheet(sheet) if sheet.sections[0].rows else Text(one_line(sheet.verdict))


def _board_records(board: Board) -> Iterator[dict[str, object]]:
    marks = latency_marks(board)
    for row in board.rows:
        record: dict[str, object] = {
            "dataset": board.dataset.name,
            "split": board.split,
            "fingerprint": board.dataset.fingerprint,
            "rank": row.rank,
            "method": row.label,
            "seeds": " ".join(map(str, row.seeds)),
            "published": row.published,
            "latency_contended": row.latency_contended,
            "command": row.command,
            "task": board.task.name,
            "protocol": board.protocol,
            "rank_best": row.rank_interval[0],
            "rank_worst": row.rank_interval[1],
            "leaks": board.leaks,
            "tuned_on_test": row.tuned_on_test,
            "self_reported": is_self_reported(row),
            "latency_comparable": not marks[row],
            "marks": "; ".join([*board_marks(board), *row_marks(row)]),
            "variant_of": row.parent and row.parent.label,
        }
        if row.parent:
            found = board.versus(row, row.parent)
            low, high = found.interval
            record |= {"vs_parent": found.difference, "vs_parent_low": low, "vs_parent_high": high}
            record["vs_parent_p"] = found.p
        record |= {name: row.value(name) for name in (*row.metrics, *row.intervals)}
        for name, (low, high) in row.intervals.items():
            record |= {f"{name}_low": low, f"{name}_high": high}
        yield record | {f"{name}_sd": spread for name, spread in row.spread.items()}


def _standing_records(standing: Standing) -> Iterator[dict[str, object]]:
    task = standing.task
    of_boards = [mark for board in standing.boards for mark in board_marks(board)]
    for position, rows in enumerate(standing_rows(standing)):
        present = list(filter(None, rows))
        record: dict[str, object] = {"task": task.name, "method": present[0].label}
        if position < len(standing.contenders):
            each = standing.contenders[position]
            record |= {"rank": each.rank, "rank_best": each.rank_interval[0]}
            record |= {"rank_worst": each.rank_interval[1], "score": each.score}
            record |= {"score_low": each.interval[0], "score_high": each.interval[1], "ms": each.latency}
        marks = dict.fromkeys([*of_boards, *(mark for row in present for mark in row_marks(row))])
        record |= {"metric": task.main_metric, "published": present[0].published, "marks": "; ".join(marks)}
        yield record | {
            f"score: {board.dataset.name}": row and row.metrics[task.main_metric]
            for board, row in zip(standing.boards, rows, strict=True)
        }
