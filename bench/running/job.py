"""One fold's work, complete in itself, so that it runs the same here, in another process or on a cluster."""

import copy
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import pandas as pd

from twinbench.core.contracts import Context, Corpus, Method, State
from twinbench.core.errors import UserError
from twinbench.core.progress import progress_bar
from twinbench.core.record import Record
from twinbench.core.task import Fold
from twinbench.results.record import Environment
from twinbench.running import machine
from twinbench.running.cost import measure_latency, watch_memory
from twinbench.running.source import source_digest
from twinbench.tasks import get_task

# A fit that took longer is kept if its latency was disturbed, so that --retime needn't repeat it.
WORTH_KEEPING_SECONDS = 30
# Seeds and thread limits belong to a whole process, and a Dask worker may have several threads.
_ONE_AT_A_TIME = threading.Lock()


class FoldFacts(Record):
    format_version: int = 1
    environment: Environment
    history: list[dict[str, float]]
    cost: dict[str, float]
    contended: bool


@dataclass(frozen=True)
class FoldOutput:
    raw: pd.DataFrame
    facts: FoldFacts
    state: State | None = None


@dataclass(frozen=True)
class Job:
    title: str
    method: Method  # prepared, and never fitted itself
    corpus: Corpus
    fold: Fold
    seed: int
    device: str
    threads: int
    timed: bool
    beside_others: bool
    checkpoint_dir: Path | None
    sources: Mapping[str, str]  # by module: the code that the result will be credited to

    def run(self) -> FoldOutput:
        for module, expected in self.sources.items():
            if source_digest(import_module(module).__name__) != expected:
                raise UserError(
                    f"A worker has other code for {module}. Install the same version on every worker."
                )
        task, device = get_task(self.corpus.task), machine.resolve_device(self.device)
        history: list[dict[str, float]] = []
        with (
            _ONE_AT_A_TIME,
            machine.repeatable(self.seed, self.threads),
            watch_memory() as peak_memory,
            progress_bar(self.title, None) as advance,
        ):
            method = copy.deepcopy(self.method)
            method.context = Context(
                self.seed, device, True, self.checkpoint_dir, epoch_recorder(history, advance)
            )
            start = time.perf_counter()
            task.fit(method, self.corpus, self.fold)
            machine.wait_for(device)
            cost = {"fit_seconds": time.perf_counter() - start}
            raw = task.predict(method, self.corpus, self.fold)
            latency, contended = self._latency(method) if self.timed else ({}, False)
            cost |= latency | {"peak_memory_mb": peak_memory()}
        environment = machine.describe(device, self.threads)
        facts = FoldFacts(environment=environment, history=history, cost=cost, contended=contended)
        keep = contended and cost["fit_seconds"] > WORTH_KEEPING_SECONDS and _is_built_in(method)
        return FoldOutput(raw, facts, method.state() if keep else None)

    def retime(self, earlier: FoldOutput) -> FoldOutput:
        """The same output with its latency measured again, on the kept fit or else on a new one."""
        if earlier.state is None:
            fresh = self.run().facts
            latency = {name: value for name, value in fresh.cost.items() if name.startswith("ms_")}
            contended = fresh.contended
        else:
            method = type(self.method)(
                self.method.config, Context(self.seed, machine.resolve_device(self.device))
            )
            method.restore(earlier.state)
            with machine.repeatable(self.seed, self.threads):
                latency, contended = self._latency(method)
        facts = earlier.facts.model_copy(
            update={"cost": earlier.facts.cost | latency, "contended": contended}
        )
        return FoldOutput(earlier.raw, facts, earlier.state if contended else None)

    def _latency(self, method: Method) -> tuple[dict[str, float], bool]:
        task = get_task(self.corpus.task)
        method.context = replace(method.context, use_cache=False)
        call, items = task.workload(method, self.corpus, self.fold)
        latency, disturbed = measure_latency(
            call, items, task.latency_metric, method.context.device, self.threads
        )
        return latency, disturbed or self.beside_others


def epoch_recorder(
    history: list[dict[str, float]], advance: Callable[..., None]
) -> Callable[[int, int, Mapping[str, float]], None]:
    def on_epoch(epoch: int, epochs: int, values: Mapping[str, float]) -> None:
        finite = {name: float(value) for name, value in values.items() if abs(value) < float("inf")}
        history.append({"epoch": epoch, **finite})
        losses = "".join(f", {name} {value:.4f}" for name, value in finite.items())
        advance(note=f"epoch {epoch}{losses}", total=epochs)

    return on_epoch


def _is_built_in(method: Method) -> bool:
    """An outside method needn't be storable to be benchmarked."""
    return type(method).__module__.startswith("twinbench.")
