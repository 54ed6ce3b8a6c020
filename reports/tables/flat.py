"""Boards and standings as the flat, unrounded records of `leaderboard --format csv`."""

from collections.abc import Iterator

from twinbench.reports.tables.marks import board_marks, is_self_reported, latency_marks, row_marks
from twinbench.reports.tables.standings import standing_rows
from twinbench.results.boards import Board
from twinbench.results.standing import Standing


def flat_records(item: Board | Standing) -> list[dict[str, object]]:
    """One a row, with a key for each metric and each end of its interval."""
    return list(_board_records(item) if isinstance(item, Board) else _standing_records(item))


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
    task, main_metric = standing.task, standing.track.main_metric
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
        record |= {"metric": main_metric, "published": present[0].published, "marks": "; ".join(marks)}
        yield record | {
            f"score: {board.dataset.name}": row and row.metrics[main_metric]
            for board, row in zip(standing.boards, rows, strict=True)
        }
