"""An overall standing: the mean of the main metric over a track's boards that don't leak."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.task import Track
from twinbench.results import statistics
from twinbench.results.boards import Board, ranks_by_score
from twinbench.results.rows import Row, RowKey
from twinbench.tasks import AnyTask, task_names


@dataclass(frozen=True)
class Contender:
    """A method that stands on every board of a standing.

    Attributes:
        rows: Its row on each of those boards, in their order.
        score: The mean of the main metric, each board counting alike.
        interval: Its 95% interval.
        rank: Its position by score, from 1.
        rank_interval: The best and the worst rank that the data allow, at 95% for all at once.
        latency: The mean of the task's latency metric, if every board measured it undisturbed.
    """

    rows: list[Row]
    score: float
    interval: tuple[float, float]
    rank: int
    rank_interval: tuple[int, int]
    latency: float | None

    @property
    def label(self) -> str:
        """Its name on the boards."""
        return self.rows[0].label


@dataclass(frozen=True)
class Standing:
    """One task's methods by its corpora.

    Attributes:
        task: Its declaration.
        boards: One a corpus.
        contenders: The best first.
        incomplete: For each method that some board lacks, its row or None on each. These get no mean.
    """

    task: AnyTask
    boards: list[Board]
    contenders: list[Contender]
    incomplete: list[list[Row | None]]

    @property
    def track(self) -> Track:
        """Its name, title and main metric. A task has several where its splits ask different things."""
        return self.boards[0].track

    @property
    def leaders(self) -> list[Contender]:
        """All that may be the best: one alone if its lead is significant."""
        return [each for each in self.contenders if each.rank_interval[0] == 1]

    def versus(self, first: Contender, second: Contender) -> statistics.Difference:
        """The first's score less the second's."""
        first_values, second_values = (_resampled(self.track, each.rows) for each in (first, second))
        return statistics.difference(first_values, second_values, _groups(self.boards))

    def records(self) -> list[dict[str, Any]]:
        """A plain dict a contender, for JSON or a data frame."""
        return [
            {
                "task": self.task.name,
                "method": each.rows[0].result.method.name,
                "label": each.label,
                "score": each.score,
                "interval": each.interval,
                "rank": each.rank,
                "rank_interval": each.rank_interval,
                "metric": self.track.main_metric,
                "scores": {
                    board.dataset.name: row.metrics[self.track.main_metric]
                    for board, row in zip(self.boards, each.rows, strict=True)
                },
                self.task.latency_metric: each.latency,
                "published": each.rows[0].published,
                "standing": self.track.name,
            }
            for each in self.contenders
        ]


def build_standings(boards: Sequence[Board]) -> list[Standing]:
    """A standing for each track that has a board without a leak. A task's first track comes first."""
    by_track = defaultdict(list)
    for board in boards:
        if not board.leaks:
            by_track[board.track].append(board)
    standings = [_standing(_counted(each)) for each in by_track.values()]
    tasks = task_names()
    return sorted(
        standings, key=lambda each: (tasks.index(each.task.name), each.track.name != each.task.name)
    )


def _counted(boards: list[Board]) -> list[Board]:
    """One a corpus. Demos, perturbed or development corpora and old protocols are a last resort."""
    for preferred in (
        lambda board: not board.outdated,
        lambda board: not board.dataset.perturbation,
        lambda board: any(row.published for row in board.rows),
        lambda board: not board.is_development,
        lambda board: board.dataset.name != board.task.demo,
    ):
        boards = list(filter(preferred, boards)) or boards
    by_corpus = defaultdict(list)
    for board in boards:
        by_corpus[board.dataset.name].append(board)
    return [min(each, key=_precedence) for each in by_corpus.values()]


def _precedence(board: Board) -> tuple[int, float]:
    """The default split, and the corpus as it last was."""
    return board.task.splits.index(board.split), -board.last_wanted.timestamp()


def _standing(boards: list[Board]) -> Standing:
    task, track, groups = boards[0].task, boards[0].track, _groups(boards)
    by_method: dict[RowKey, list[Row | None]] = defaultdict(lambda: [None] * len(boards))
    # A rival on one board is a variant on another that has its parent, and has run on both.
    rivals = {row.key for board in boards for row in board.rivals}
    for position, board in enumerate(boards):
        for row in board.rows:
            if row.key in rivals and not row.tuned_on_test:
                by_method[row.key][position] = row

    def score(rows: Sequence[Row]) -> float:
        return float(np.mean([row.metrics[track.main_metric] for row in rows]))

    complete = [list(filter(None, rows)) for rows in by_method.values() if all(rows)]
    complete.sort(key=lambda rows: (-score(rows), rows[0].label))
    resampled = [_resampled(track, rows) for rows in complete]
    ranks = ranks_by_score(list(map(score, complete)))
    intervals = statistics.rank_intervals(resampled, groups)
    contenders = [
        Contender(
            rows, score(rows), statistics.interval(values, groups), rank, interval, _latency(task, rows)
        )
        for rows, values, rank, interval in zip(complete, resampled, ranks, intervals, strict=True)
    ]
    return Standing(task, boards, contenders, [rows for rows in by_method.values() if not all(rows)])


def _resampled(track: Track, rows: Sequence[Row]) -> Floats:
    mean: Floats = np.mean([row.resampled[track.main_metric] for row in rows], axis=0)
    return mean


def _groups(boards: Sequence[Board]) -> int:
    """The fewest of any board, which errs on the side of caution."""
    return min(board.groups for board in boards)


def _latency(task: AnyTask, rows: Sequence[Row]) -> float | None:
    if any(row.latency_contended or task.latency_metric not in row.metrics for row in rows):
        return None
    return float(np.mean([row.metrics[task.latency_metric] for row in rows]))
