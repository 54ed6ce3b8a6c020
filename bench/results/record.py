"""The record of one run, as `result.json` holds it."""

import shlex
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from twinbench.core.contracts import DatasetCard
from twinbench.core.options import option_text
from twinbench.core.record import FoldRecord, GroupCounts, Record

FORMAT_VERSION = 1


class MethodRecord(Record):
    name: str
    description: str
    config: dict[str, Any]  # every option, the task's included
    changed: dict[str, Any]  # those that aren't at their default
    code: str  # a digest of the code and files that made and judged the predictions

    @property
    def label(self) -> str:
        settings = ", ".join(f"{key}={option_text(value)}" for key, value in self.changed.items())
        return f"{self.name} ({settings})" if settings else self.name


class DatasetRecord(Record):
    name: str
    fingerprint: str
    card: DatasetCard
    audit: dict[str, Any]


class Environment(Record):
    twinbench: str
    commit: str | None
    python: str
    libraries: dict[str, str]
    system: str
    processor: str
    cores: int
    memory_gb: float
    device: str
    threads: int


class Result(Record):
    format_version: int = FORMAT_VERSION
    id: str  # of this computation
    created: datetime
    task: str
    method: MethodRecord
    dataset: DatasetRecord
    split: str
    folds_digest: str
    seed: int
    arguments: list[str]  # of the command that repeats it, but for the seed
    environment: Environment
    metrics: dict[str, float]
    latency_contended: bool  # other jobs ran while latency was measured
    folds: list[FoldRecord]
    groups: GroupCounts
    curves: dict[str, dict[str, list[float | None]]]  # each is columns of equal length
    details: dict[str, Any]
    notes: list[str]

    def command(self, seeds: Iterable[int] = ()) -> str:
        chosen = list(seeds) or [self.seed]
        seed_arguments = [] if chosen == [0] else ["--seed", ",".join(map(str, chosen))]
        return shlex.join(["twinbench", *self.arguments, *seed_arguments])
