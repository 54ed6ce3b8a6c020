"""Stored runs, ranked: a board for each corpus, set of folds and protocol."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from twinbench.core.errors import UserError, unknown
from twinbench.core.task import Track
from twinbench.results import statistics
from twinbench.results.corpus_facts import has_captions
from twinbench.results.parents import under_their_parents
from twinbench.results.record import DatasetRecord
from twinbench.results.rows import Row, current_rows, known_labels, rows_named
from twinbench.results.store import StoredRun
from twinbench.tasks import AnyTask, get_task, task_names

# A split leaks if training has seen more than this share of its test items.
MOST_LEAKAGE = 0.05

Outcome = Literal["win", "tie", "loss"]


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
        rows: The best first, each followed by its reruns and its variants.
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
        """The rows that are ranked: all but the variants and the reruns."""
        return [row for row in self.rows if row.parent is None]

    @cached_property
    def leaders(self) -> list[Row]:
        """The best row, and each rival that a paired test can't tell from it."""
        best, *others = self.rivals
        return [best, *(row for row in others if not self.beats(best, row))]

    @cached_property
    def has_captions(self) -> bool | None:
        """Whether any table of its corpus has a caption. None if its results are too old to tell."""
        return has_captions(row.result.dataset for row in self.rows)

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

    def read_captions(self, row: Row) -> bool:
        """Whether the row's method reads captions, and this corpus is known to have some."""
        return bool(self.has_captions) and row.traits.reads_captions

    def versus(self, first: Row, second: Row, metric: str | None = None) -> statistics.Difference:
        """The first row's score less the second's, in the main metric unless another is named."""
        name = metric or self.main_metric
        return statistics.difference(first.resampled[name], second.resampled[name], self.groups)

    def beats(self, first: Row, second: Row) -> bool:
        """Whether the first row is significantly ahead of the second, by the paired test."""
        found = self.versus(first, second)
        return found.difference > 0 and found.significant

    def outcome(self, row: Row) -> Outcome:
        """A win if the row beats every other rival, a loss if any of them beats it, and a tie otherwise."""
        others = [other for other in self.rivals if other is not row]
        if any(self.beats(other, row) for other in others):
            return "loss"
        return "win" if all(self.beats(row, other) for other in others) else "tie"

    def rows_named(self, name: str) -> list[Row]:
        """The rows that have this label, full name or method."""
        return rows_named(self.rows, name)

    def row(self, name: str) -> Row:
        """By label, by method name, or by what `--method` took.

        The user's own row wins over a published one of its label, which is `published:LABEL`.
        """
        found = self.rows_named(name)
        if not found:
            raise unknown(f"row on {self.dataset.name}:", name, known_labels(self.rows, name))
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
                "variant_of": row.variant_of and row.variant_of.label,
                "versus_parent": row.variant_of and asdict(self.versus(row, row.variant_of)),
                "seeds": row.seeds,
                "metrics": row.metrics,
                "spread": row.spread,
                "intervals": row.intervals,
                "latency_contended": row.latency_contended,
                "source": row.result.source,
                "tuned_on_test": row.tuned_on_test,
                "published": row.published,
                "command": row.command,
                "rerun_of": row.rerun_of and row.rerun_of.label,
                "versus_published": row.rerun_of and asdict(self.versus(row, row.rerun_of)),
                "may_lead": row in self.leaders,
                "first_stage": row.traits.first_stage,
                "read_captions": self.read_captions(row),
                "designed_on_board": row.traits.designed_on_board,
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
    rows = under_their_parents(sorted(current_rows(runs), key=lambda row: (-row.metrics[main], row.label)))
    rivals = [row for row in rows if row.parent is None]
    ranks = ranks_by_score([row.metrics[main] for row in rivals])
    # The variants too, while this corpus's draws are at hand.
    resampled = {row: row.resampled[main] for row in rows}
    intervals = statistics.rank_intervals([resampled[row] for row in rivals], groups)
    places = dict(zip(rivals, zip(ranks, intervals, strict=True), strict=True))
    for row in rows:
        row.rank, row.rank_interval = places[row.parent or row]
    return Board(task, newest.dataset, newest.split, newest.folds_digest, newest.protocol, groups, rows)
