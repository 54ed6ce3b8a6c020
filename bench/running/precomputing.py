"""The work that every fold of a run would repeat, done once: here, or on a worker."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

from twinbench.core.contracts import Context, Corpus, Method
from twinbench.core.task import Fold
from twinbench.running import machine
from twinbench.running.identity import watch_files
from twinbench.tasks import get_task


@dataclass(frozen=True)
class Precomputed:
    """The attributes that the work set on the method, the files that it read, and how long it took."""

    attributes: dict[str, Any]
    files_read: set[str]
    seconds: float


@dataclass(frozen=True)
class Precomputation:
    """A call of the task's precompute(). As for a `Job`, run() takes the method and the corpus."""

    folds: Sequence[Fold]
    context: Context
    threads: int

    def run(self, prepared: Method, corpus: Corpus) -> Precomputed:
        """Let a copy of the method do the task's precompute()."""
        method, opened = copy.copy(prepared), set[str]()
        method.context = replace(self.context, device=machine.resolve_device(self.context.device))
        before, start = dict(vars(method)), perf_counter()
        with machine.repeatable(self.context.seed, self.threads, method.context.device), watch_files(opened):
            get_task(corpus.task).precompute(method, corpus, self.folds)
        attributes = {name: value for name, value in vars(method).items() if value is not before.get(name)}
        return Precomputed(attributes, opened, perf_counter() - start)
