"""An overall standing: the mean of the main metric over a track's boards that don't leak."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.task import Track
from twinbench.results import statistics
from twinbench.results.boards import Board, Outcome, build_boards, leaks, ranks_by_score
from twinbench.results.eligibility import board_without_captions, eligible_boards, one_per_source
from twinbench.results.rows import Row, RowKey, same_method
from twinbench.results.store import StoredRun
from twinbench.tasks import AnyTask, task_names


@dataclass(frozen=True)
class Contender:
    """A method that stands on every board of a standing.

    Attributes:
        rows: Its row on each of those boards, in their order.
        score: The mean of the main metric, each board counting alike.
        interval: Its 95% interval.
        rank: Its position by score, from 1. A rerun has that of its published method.
        rank_interval: The best and the worst rank that the data allow, at 95% for all at once.
        latency: The mean of the task's latency metric, if every board measured it undisturbed.
        without_captions: The same mean where it reads no captions. None if its code lacks a run for that.
        rerun_of: For a user's runs of a published method, the published contender.
    """

    rows: list[Row]
    score: float
    interval: tuple[float, float]
    rank: int
    rank_interval: tuple[int, int]
    latency: float | None
    without_captions: float | None = None
    rerun_of: Contender | None = None

    @property
    def label(self) -> str:
        """Its name on the boards."""
        return self.rows[0].label


@dataclass(frozen=True)
class Standing:
    """One task's methods by its corpora.

    Attributes:
        task: Its declaration.
        boards: One for each source corpus.
        contenders: The ranked methods, the best first.
        incomplete: For each method that some board lacks, its row or None on each. These get no mean.
        reruns: The user's runs of published contenders, which aren't ranked.
        uncounted: The boards of other corpora from the same sources as `boards`.
    """

    task: AnyTask
    boards: list[Board]
    contenders: list[Contender]
    incomplete: list[list[Row | None]]
    reruns: list[Contender] = field(default_factory=list)
    uncounted: list[Board] = field(default_factory=list)

    @property
    def track(self) -> Track:
        """Its name, title and main metric. A task has several where its splits ask different things."""
        return self.boards[0].track

    @property
    def lines(self) -> list[Contender]:
        """The contenders, each followed by its reruns."""
        lines = []
        for contender in self.contenders:
            lines += [contender, *(each for each in self.reruns if each.rerun_of is contender)]
        return lines

    @cached_property
    def leaders(self) -> list[Contender]:
        """The best contender, and each that a paired test can't tell from it."""
        best, others = self.contenders[:1], self.contenders[1:]
        return best + [each for each in others if not self.versus(best[0], each).significant]

    def versus(self, first: Contender, second: Contender) -> statistics.Difference:
        """The first's score less the second's."""
        return mean_difference(self.boards, first.rows, second.rows, self.track.main_metric)

    def outcomes(self, contender: Contender) -> dict[str, Outcome]:
        """For each board's corpus, whether the contender wins, ties or loses there: see `Board.outcome`."""
        pairs = zip(self.boards, contender.rows, strict=True)
        return {board.dataset.name: board.outcome(row) for board, row in pairs}

    def read_captions(self, contender: Contender) -> bool:
        """Whether it read captions on any of the boards."""
        return any(map(Board.read_captions, self.boards, contender.rows))

    def designed_on(self, contender: Contender) -> list[str]:
        """The corpora, among these, that its method was designed with knowledge of."""
        return [row.result.dataset.name for row in contender.rows if row.traits.designed_on_board]

    def records(self) -> list[dict[str, Any]]:
        """A plain dict for each of its lines, for JSON or a data frame."""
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
                "rerun_of": each.rerun_of and each.rerun_of.label,
                "versus_published": each.rerun_of and asdict(self.versus(each, each.rerun_of)),
                "may_lead": each in self.leaders,
                "outcomes": self.outcomes(each) if each.rank == 1 and not each.rerun_of else None,
                "first_stage": each.rows[0].traits.first_stage,
                "read_captions": self.read_captions(each),
                "score_without_captions": each.without_captions,
                "designed_on": self.designed_on(each),
            }
            for each in self.lines
        ]


def build_standings(boards: Sequence[Board]) -> list[Standing]:
    """A standing for each track that has a board without a leak. A task's first track comes first."""
    by_track = defaultdict(list)
    for board in boards:
        if not board.leaks:
            by_track[board.track].append(board)
    standings = map(_standing, by_track.values())
    tasks = task_names()
    return sorted(
        standings, key=lambda each: (tasks.index(each.task.name), each.track.name != each.task.name)
    )


def standings_of(runs: Iterable[StoredRun]) -> list[Standing]:
    """As build_standings() of their boards, without the cost of ranking those that leak."""
    return build_standings(build_boards(run for run in runs if not leaks(run)))


def mean_difference(
    boards: Sequence[Board], first: Sequence[Row], second: Sequence[Row], metric: str
) -> statistics.Difference:
    """The paired test of two methods' means over some boards. Each method is given as its row on each."""
    return statistics.difference(_resampled(first, metric), _resampled(second, metric), _groups(boards))


def _standing(of_track: list[Board]) -> Standing:
    eligible = eligible_boards(of_track)
    boards = one_per_source(eligible)
    main, captionless = boards[0].main_metric, [board_without_captions(each, of_track) for each in boards]

    def unranked(rows: list[Row]) -> Contender:
        score = float(np.mean([row.metrics[main] for row in rows]))
        interval = statistics.interval(_resampled(rows, main), _groups(boards))
        without_captions = _without_captions(boards, captionless, rows)
        return Contender(rows, score, interval, 1, (1, 1), _latency(boards[0].task, rows), without_captions)

    lines = _rows_by_method(boards)
    complete = [unranked(list(filter(None, rows))) for rows in lines if all(rows)]
    complete.sort(key=lambda each: (-each.score, each.label))
    rivals = [each for each in complete if not _published_original(each, complete)]
    contenders = _ranked(rivals, boards)
    reruns = [
        replace(each, rank=original.rank, rank_interval=original.rank_interval, rerun_of=original)
        for each in complete
        if (original := _published_original(each, contenders))
    ]
    names = {board.dataset.name for board in boards}
    uncounted = [board for board in eligible if board.dataset.name not in names]
    incomplete = [rows for rows in lines if not all(rows)]
    return Standing(boards[0].task, boards, contenders, incomplete, reruns, uncounted)


def _rows_by_method(boards: Sequence[Board]) -> list[list[Row | None]]:
    """For each method, its row or None on each board. One that is a variant everywhere is left out."""
    # A rival on one board is a variant on another that has its parent, and has run on both.
    wanted = {row.key for board in boards for row in board.rows if row.variant_of is None}
    by_method: dict[RowKey, list[Row | None]] = defaultdict(lambda: [None] * len(boards))
    for position, board in enumerate(boards):
        for row in board.rows:
            if row.key in wanted and not row.tuned_on_test:
                by_method[row.key][position] = row
    return list(by_method.values())


def _published_original(contender: Contender, others: Sequence[Contender]) -> Contender | None:
    """The published contender that this one reruns on every board, if there is one.

    A user who runs a published method on the boards that it lacks is therefore ranked.
    """
    originals = [row.rerun_of for row in contender.rows]
    return next((other for other in others if other.rows == originals), None)


def _ranked(rivals: Sequence[Contender], boards: Sequence[Board]) -> list[Contender]:
    ranks = ranks_by_score([each.score for each in rivals])
    resampled = [_resampled(each.rows, boards[0].main_metric) for each in rivals]
    intervals = statistics.rank_intervals(resampled, _groups(boards))
    return [
        replace(each, rank=rank, rank_interval=interval)
        for each, rank, interval in zip(rivals, ranks, intervals, strict=True)
    ]


def _without_captions(
    boards: Sequence[Board], captionless: Sequence[Board | None], rows: Sequence[Row]
) -> float | None:
    scores = []
    for board, stand_in, row in zip(boards, captionless, rows, strict=True):
        found = [row]
        if row.traits.reads_captions and board.has_captions is not False:
            found = [other for other in (stand_in.rows if stand_in else []) if other.key == row.key]
        if not found or not same_method(found[0].runs[0], row.runs[0]):
            return None
        scores.append(found[0].metrics[board.main_metric])
    return float(np.mean(scores))


def _resampled(rows: Sequence[Row], metric: str) -> Floats:
    mean: Floats = np.mean([row.resampled[metric] for row in rows], axis=0)
    return mean


def _groups(boards: Sequence[Board]) -> int:
    """The fewest of any board, which errs on the side of caution."""
    return min(board.groups for board in boards)


def _latency(task: AnyTask, rows: Sequence[Row]) -> float | None:
    if any(row.latency_contended or task.latency_metric not in row.metrics for row in rows):
        return None
    return fmean(row.metrics[task.latency_metric] for row in rows)
