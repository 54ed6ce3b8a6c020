"""One fold's work, which runs the same here, in another process or on a cluster."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import cloudpickle

from twinbench.core.contracts import Context, Corpus, Method
from twinbench.core.errors import UserError
from twinbench.core.record import Record
from twinbench.core.source import source_digest
from twinbench.core.task import Fold
from twinbench.results.record import Environment
from twinbench.running import machine
from twinbench.running.cost import Stopwatch, watch_memory
from twinbench.running.fitting import fit_fold
from twinbench.running.identity import watch_files
from twinbench.tasks import get_task

if TYPE_CHECKING:
    import pandas as pd

# Latency is measured on the fit of this fold alone.
TIMED_FOLD = 0
# A fit that took longer than this is kept if its latency was disturbed, so that --retime needn't repeat it.
WORTH_KEEPING_SECONDS = 10
# Seeds and thread limits belong to a whole process, and a Dask worker may have several threads.
_ONE_AT_A_TIME = threading.Lock()

# When to measure latency: never; here; here, though other jobs are running; or after they have finished.
Timing = Literal["never", "alone", "beside others", "later"]


class FoldFacts(Record):
    """What is known of a fold besides its predictions."""

    environment: Environment
    history: list[dict[str, float]] = []
    cost: dict[str, float] = {}
    seconds: float = 0
    contended: bool = False
    latency_owed: bool = False
    files_read: list[str] = []


@dataclass(frozen=True)
class FoldOutput:
    """A finished fold. `fitted` is the pickled method, where its latency is yet to be measured alone."""

    raw: pd.DataFrame
    facts: FoldFacts
    fitted: bytes | None = None


@dataclass(frozen=True)
class Job:
    """The fit and the predictions of one fold. The method and the corpus are shared, so run() takes them."""

    title: str
    fold: Fold
    seed: int
    device: str
    threads: int
    timing: Timing
    checkpoint_dir: Path | None
    sources: dict[str, str]  # by module: the code that the result will be credited to

    def run(self, prepared: Method, corpus: Corpus) -> FoldOutput:
        """Fit a copy of the method, and predict."""
        for module, expected in self.sources.items():
            if source_digest(module) != expected:
                raise UserError(
                    f"A worker has other code for {module}. Install the same version on every worker."
                )
        context = Context(self.seed, machine.resolve_device(self.device), True, self.checkpoint_dir)
        opened: set[str] = set()
        with _ONE_AT_A_TIME, watch_memory() as peak_memory, watch_files(opened):
            start = time.perf_counter()
            fit = fit_fold(prepared, corpus, self.fold, context, self.threads, self.title)
            facts = FoldFacts(
                environment=machine.describe(context.device, self.threads),
                history=fit.history,
                cost={"fit_seconds": fit.seconds, "peak_memory_mb": peak_memory()},
                seconds=time.perf_counter() - start,
                latency_owed=self.timing != "never",
                files_read=sorted(opened),
            )
            if self.timing in ("alone", "beside others"):
                facts = self._timed(facts, fit.method, corpus)
        return FoldOutput(fit.raw, facts, _pickled(fit.method) if _worth_keeping(facts) else None)

    def retime(self, earlier: FoldOutput, corpus: Corpus) -> FoldOutput | None:
        """The same output, with the latency of its kept fit measured now. None if there is no such fit."""
        try:
            method = cloudpickle.loads(earlier.fitted or b"")
        except Exception:  # absent or damaged, or it holds something that pickles and doesn't load
            return None
        facts = self._timed(earlier.facts, method, corpus)
        return FoldOutput(earlier.raw, facts, earlier.fitted if _worth_keeping(facts) else None)

    def _timed(self, facts: FoldFacts, method: Method, corpus: Corpus) -> FoldFacts:
        method.context = replace(method.context, use_cache=False)
        with machine.repeatable(self.seed, self.threads, method.context.device):
            stopwatch = Stopwatch(method.context.device, self.threads, facts.cost["fit_seconds"])
            cost = get_task(corpus.task).measure(method, corpus, self.fold, stopwatch)
            contended = stopwatch.disturbed() or self.timing == "beside others"
        return facts.model_copy(
            update={"cost": facts.cost | cost, "contended": contended, "latency_owed": False}
        )


def _worth_keeping(facts: FoldFacts) -> bool:
    return facts.latency_owed or (facts.contended and facts.seconds > WORTH_KEEPING_SECONDS)


def _pickled(method: Method) -> bytes | None:
    with suppress(Exception):  # one that can't be pickled is fitted again instead
        return bytes(cloudpickle.dumps(method))
    return None
