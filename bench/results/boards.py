"""Stored runs, ranked: a board for each corpus and set of folds, a row for each method and config."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.hashing import digest
from twinbench.core.task import Task
from twinbench.results import statistics
from twinbench.results.record import DatasetRecord, Result
from twinbench.results.store import StoredRun
from twinbench.tasks import get_task

SINGLE_LATENCIES = ("ms_single_p50", "ms_single_p95")


@dataclass(frozen=True)
class Row:
    runs: list[StoredRun]  # one a seed, by seed
    rank: int  # 1 plus the number of significantly better rows
    metrics: dict[str, float]  # means over the seeds
    spread: dict[str, float]  # standard deviations over the seeds; empty with one seed
    intervals: dict[str, tuple[float, float]]  # 95%
    resampled: dict[str, Floats]  # for further paired tests: see statistics.significantly_better
    latency_contended: bool  # if so, its latency isn't to be ranked

    @property
    def result(self) -> Result:
        """The lowest seed's."""
        return self.runs[0].result

    @property
    def label(self) -> str:
        return self.result.method.label

    @property
    def seeds(self) -> list[int]:
        return [run.result.seed for run in self.runs]

    @property
    def command(self) -> str:
        return self.result.command(self.seeds)

    @property
    def published(self) -> bool:
        return self.runs[0].published


@dataclass(frozen=True)
class Board:
    task: Task[Any, Any, Any]
    dataset: DatasetRecord
    split: str
    folds_digest: str
    groups: int
    rows: list[Row]  # the best first

    def records(self) -> list[dict[str, Any]]:
        """A plain dict a row, for JSON or a data frame."""
        return [
            {
                "dataset": self.dataset.name,
                "split": self.split,
                "fingerprint": self.dataset.fingerprint,
                "rank": row.rank,
                "method": row.result.method.name,
                "options": row.result.method.changed,
                "seeds": row.seeds,
                "metrics": row.metrics,
                "spread": row.spread,
                "intervals": row.intervals,
                "latency_contended": row.latency_contended,
                "published": row.published,
                "command": row.command,
            }
            for row in self.rows
        ]


def build_boards(runs: Iterable[StoredRun]) -> list[Board]:
    comparable = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.result.created):
        comparable[run.result.dataset.fingerprint, run.result.split, run.result.folds_digest].append(run)
    boards = [_board(members) for members in comparable.values()]
    return sorted(
        boards, key=lambda b: (b.task.name != "tables", b.dataset.name, b.task.splits.index(b.split))
    )


def _board(runs: list[StoredRun]) -> Board:
    newest = runs[-1].result
    task, groups = get_task(newest.task), len(set(newest.groups.group))
    contenders = _current_runs(runs)
    resampled = [_resample(task, seeds) for seeds in contenders]
    better = statistics.significantly_better([each[task.main_metric] for each in resampled], groups)
    ranks = 1 + better.sum(axis=0)
    rows = [_row(task, *each) for each in zip(contenders, ranks.tolist(), resampled, strict=True)]
    rows.sort(key=lambda row: (-row.metrics[task.main_metric], row.label))
    return Board(task, newest.dataset, newest.split, newest.folds_digest, groups, rows)


def _current_runs(runs: list[StoredRun]) -> list[list[StoredRun]]:
    """For each method and config, the newest run of each seed. Seeds of older code aren't averaged in."""
    by_method = defaultdict(list)
    for run in runs:
        by_method[run.published, run.result.method.name, digest(run.result.method.config)].append(run)
    current = []
    for history in by_method.values():
        seeds = {
            run.result.seed: run
            for run in history
            if run.result.method.code == history[-1].result.method.code
        }
        current.append([seeds[seed] for seed in sorted(seeds)])
    return current


def _resample(task: Task[Any, Any, Any], runs: Sequence[StoredRun]) -> dict[str, Floats]:
    seeds = [statistics.resample(run.result.groups, task.metrics_from_counts) for run in runs]
    names = [name for name in seeds[0] if all(name in run.metrics for run in runs)]
    return {name: np.mean([seed[name] for seed in seeds], axis=0) for name in names}


def _row(task: Task[Any, Any, Any], runs: list[StoredRun], rank: int, resampled: dict[str, Floats]) -> Row:
    undisturbed = [run for run in runs if not run.result.latency_contended]
    values = {}
    for name in runs[0].metrics:
        sources = (undisturbed or runs) if name in (task.latency_metric, *SINGLE_LATENCIES) else runs
        if all(name in run.metrics for run in sources):
            values[name] = [run.metrics[name] for run in sources]
    return Row(
        runs=runs,
        rank=rank,
        metrics={name: float(np.mean(seeds)) for name, seeds in values.items()},
        spread={name: float(np.std(seeds, ddof=1)) for name, seeds in values.items() if len(seeds) > 1},
        intervals={name: statistics.interval(each) for name, each in resampled.items()},
        resampled=resampled,
        latency_contended=not undisturbed,
    )
