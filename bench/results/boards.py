"""Stored runs, ranked: a board for each corpus, set of folds and protocol."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from twinbench.core.errors import UserError, unknown
from twinbench.core.task import Track
from twinbench.results import statistics
from twinbench.results.record import DatasetRecord
from twinbench.results.rows import Row, current_rows
from twinbench.results.store import StoredRun
from twinbench.tasks import AnyTask, get_task, task_names

# A split leaks if training has seen more than this share of its test items.
MOST_LEAKAGE = 0.05
_PUBLISHED = "published:"


@dataclass(frozen=True)
class Board:
    """Results that can be compared.

    Attributes:
        task: Its declaration, with the metrics.
        dataset: The corpus's name, fingerprint, card and audit.
        split: As `--split` takes it.
        folds_digest: Of what was tested in which fold and group.
        protocol: The version of the task's rules that judged these rows.
        groups: How many the bootstrap draws from.
        rows: The best first, each followed by its variants.
    """

    task: AnyTask
    dataset: DatasetRecord
    split: str
    folds_digest: str
    protocol: int
    groups: int
    rows: list[Row]

    @property
    def track(self) -> Track:
        """The standing that it counts in."""
        return self.task.track(self.dataset.audit, self.split)

    @property
    def is_development(self) -> bool:
        """Whether its corpus or its split is meant for designing methods."""
        return self.rows[0].result.is_development

    @property
    def main_metric(self) -> str:
        """The name of the metric that ranks its rows."""
        return self.track.main_metric

    @property
    def rivals(self) -> list[Row]:
        """The rows that are ranked: all but the variants."""
        return [row for row in self.rows if row.parent is None]

    @property
    def leakage(self) -> float:
        """The share of the test items that training has seen."""
        return self.task.leakage(self.dataset.audit, self.split)

    @property
    def leaks(self) -> bool:
        """If so, say it wherever its scores are shown."""
        return leaks(self.rows[0].runs[0])

    @property
    def outdated(self) -> bool:
        """Whether an earlier protocol judged it, so that no new run can join it."""
        return self.protocol < self.task.protocol

    @property
    def last_wanted(self) -> datetime:
        """When one of its runs was last asked for. Of two versions of a corpus, the later is current."""
        return max(run.last_wanted for row in self.rows for run in row.runs)

    def versus(self, first: Row, second: Row, metric: str | None = None) -> statistics.Difference:
        """The first row's score less the second's, in the main metric unless another is named."""
        name = metric or self.main_metric
        return statistics.difference(first.resampled[name], second.resampled[name], self.groups)

    def rows_named(self, name: str) -> list[Row]:
        """Those with this label; or else this full name; or else this method, as `--method` took it too."""
        wanted = name.removeprefix(_PUBLISHED)
        rows = [row for row in self.rows if row.published or wanted == name]
        return (
            [row for row in rows if row.label == wanted]
            or [row for row in rows if row.result.method.full_name == wanted]
            or [row for row in rows if wanted in (row.result.method.name, *row.result.arguments[2:3])]
        )

    def row(self, name: str) -> Row:
        """By label, by method name, or by what `--method` took.

        The user's own row wins over a published one of its label, which is `published:LABEL`.
        """
        found = self.rows_named(name)
        if not found:
            prefix = _PUBLISHED * name.startswith(_PUBLISHED)
            known = {prefix + row.label for row in self.rows if row.published or not prefix}
            raise unknown(f"row on {self.dataset.name}:", name, known)
        if len(labels := sorted({row.label for row in found})) > 1:
            raise UserError(
                f"'{name}' has several rows on {self.dataset.name}. Name one: {'; '.join(labels)}."
            )
        return min(found, key=lambda row: row.published)

    def records(self) -> list[dict[str, Any]]:
        """A plain dict a row, for JSON or a data frame."""
        return [
            {
                "task": self.task.name,
                "dataset": self.dataset.name,
                "split": self.split,
                "fingerprint": self.dataset.fingerprint,
                "protocol": self.protocol,
                "leaks": self.leaks,
                "rank": row.rank,
                "rank_interval": row.rank_interval,
                "method": row.result.method.name,
                "label": row.label,
                "options": row.result.method.shown_options,
                "variant_of": row.parent and row.parent.label,
                "versus_parent": row.parent and asdict(self.versus(row, row.parent)),
                "seeds": row.seeds,
                "metrics": row.metrics,
                "spread": row.spread,
                "intervals": row.intervals,
                "latency_contended": row.latency_contended,
                "source": row.result.source,
                "tuned_on_test": row.tuned_on_test,
                "published": row.published,
                "command": row.command,
            }
            for row in self.rows
        ]


def board_key(run: StoredRun) -> tuple[str, str, str, str, int]:
    """Equal for runs that stand on one board."""
    result = run.result
    return result.track.name, result.dataset.fingerprint, result.split, result.folds_digest, result.protocol


def leaks(run: StoredRun) -> bool:
    """Whether the split that it was tested on leaks."""
    result = run.result
    return get_task(result.task).leakage(result.dataset.audit, result.split) > MOST_LEAKAGE


def runs_by_board(runs: Iterable[StoredRun]) -> list[list[StoredRun]]:
    """Those that can be compared, together."""
    comparable = defaultdict(list)
    for run in runs:
        comparable[board_key(run)].append(run)
    return list(comparable.values())


def shown_rows(runs: Iterable[StoredRun]) -> list[Row]:
    """The rows that boards would show, without the cost of ranking them."""
    return [row for each in runs_by_board(runs) for row in current_rows(each)]


def build_boards(runs: Iterable[StoredRun]) -> list[Board]:
    """The boards of these runs, by task, corpus and split."""
    tasks = task_names()
    return sorted(
        map(_board, runs_by_board(runs)),
        key=lambda b: (tasks.index(b.task.name), b.dataset.name, -b.protocol, b.task.splits.index(b.split)),
    )


def ranks_by_score(scores: Sequence[float]) -> list[int]:
    """1 plus the number of higher scores."""
    return [1 + sum(other > score + 1e-12 for other in scores) for score in scores]


def _board(runs: list[StoredRun]) -> Board:
    newest = max(runs, key=lambda run: run.last_wanted).result
    task, groups = get_task(newest.task), len(set(newest.groups.group))
    main = newest.track.main_metric
    rows = sorted(current_rows(runs), key=lambda row: (-row.metrics[main], row.label))
    nearest = {row: _nearest_parent(row, rows) for row in rows}
    for row in rows:
        row.parent = _root(row, nearest)
    rivals = [row for row in rows if row.parent is None]
    ranks = ranks_by_score([row.metrics[main] for row in rivals])
    # The variants too, while this corpus's draws are at hand.
    resampled = {row: row.resampled[main] for row in rows}
    intervals = statistics.rank_intervals([resampled[row] for row in rivals], groups)
    ordered = []
    for rival, rank, interval in zip(rivals, ranks, intervals, strict=True):
        for row in (rival, *(row for row in rows if row.parent is rival)):
            row.rank, row.rank_interval = rank, interval
            ordered.append(row)
    return Board(task, newest.dataset, newest.split, newest.folds_digest, newest.protocol, groups, ordered)


def _nearest_parent(row: Row, rows: Sequence[Row]) -> Row | None:
    """The method at its defaults, or the one that it is an ablation of, where the board has that row."""
    method = row.result.method
    rival = {key: value for key, value in method.changed.items() if key in method.rival_options}
    candidates = [other for other in rows if not other.key.swept and other.published >= row.published]
    # A plug-in's name is FILE.py:Class, and its ablation may lie in another file.
    ablated = [
        other for other in candidates if method.variant_of in (other.key.name, other.key.name.split(":")[-1])
    ]
    same = [
        other
        for other in candidates
        if other.key.name == method.name and other.key.origin in (None, method.origin)
    ]
    for kin, options in ((ablated, rival), (ablated, method.changed), (same, rival)):
        found = [other for other in kin if other.result.method.changed == options]
        # A user's own run of a published method is no variant of it.
        if found and row not in found:
            return min(found, key=lambda other: (other.key.origin != method.origin, other.published))
    return None


def _root(row: Row, nearest: Mapping[Row, Row | None]) -> Row | None:
    """The ranked row that a variant stands under. Methods that call each other ablations are rivals."""
    line = [row]
    while (parent := nearest[line[-1]]) and parent not in line:
        line.append(parent)
    root = parent or line[-1]
    return None if root is row else root
