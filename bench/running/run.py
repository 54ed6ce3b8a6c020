"""One run under way: what is reused of it, which jobs remain, and its result."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from twinbench.core.contracts import Context, Method
from twinbench.core.task import Fold
from twinbench.results.store import StoredRun
from twinbench.running import reuse
from twinbench.running.identity import data_digests, declares_inputs, watch_files
from twinbench.running.job import TIMED_FOLD, FoldOutput, Job, Timing
from twinbench.running.judging import judge_and_store
from twinbench.running.plan import Plan
from twinbench.running.precomputing import Precomputation, Precomputed


class Run:
    """A plan and its work in one folder of results. Hold `finished.lock` while using it."""

    def __init__(self, plan: Plan, out: Path) -> None:
        self.plan, self.out = plan, out
        self.fit_key = reuse.fit_key(plan)
        self.path = out / reuse.folder_name(plan, self.fit_key)
        self.finished = reuse.FinishedFolds(out, self.fit_key)
        self.declares_inputs = declares_inputs(plan.method.cls, plan.config)
        self.reusable = self.declares_inputs and plan.code_of(plan.method.cls).certain
        self.outputs: dict[int, FoldOutput] = {}
        self._opened: set[str] = set()
        self._precomputing_seconds = 0.0

    def resume(self) -> list[Fold]:
        """Take up the folds that are finished, and return the others."""
        found = {fold.index: self.finished.get(fold.index) for fold in self.plan.folds}
        self.outputs = {index: output for index, output in found.items() if output}
        return [fold for fold in self.plan.folds if fold.index not in self.outputs]

    @cached_property
    def method(self) -> Method:
        """The prepared method. Each job fits a copy, so this one is never fitted."""
        with watch_files(self._opened):
            return self.plan.prepared_method()

    def drop_method(self) -> Method | None:
        """Free the prepared method, and return it if there was one. It is prepared again if needed."""
        method: Method | None = vars(self).pop("method", None)
        return method

    def precomputation(self, checkpoints: bool = True) -> Precomputation:
        """The work that every fold would otherwise repeat."""
        plan, folder = self.plan, self.finished.shared_dir if checkpoints else None
        return Precomputation(
            plan.folds, Context(plan.seed, plan.device, checkpoint_dir=folder), plan.threads
        )

    def take(self, precomputed: Precomputed) -> None:
        """Give the prepared method what was computed for all folds."""
        vars(self.method).update(precomputed.attributes)
        self._opened |= precomputed.files_read
        self._precomputing_seconds = max(self._precomputing_seconds, precomputed.seconds)

    def job(self, fold: Fold, timing: Timing, checkpoints: bool = True) -> Job:
        """The job of one fold. `timing` applies only if that is the timed fold."""
        plan = self.plan
        return Job(
            title=f"{plan.title}, fold {fold.index + 1}/{len(plan.folds)}",
            fold=fold,
            seed=plan.seed,
            device=plan.device,
            threads=plan.threads,
            timing=timing if plan.timed and fold.index == TIMED_FOLD else "never",
            checkpoint_dir=self.finished.checkpoint_dir(fold.index) if checkpoints else None,
            sources=plan.sources,
        )

    def add(self, fold: Fold, output: FoldOutput) -> None:
        """Keep a finished fold, on disk too."""
        self.finished.put(fold.index, output)
        self.outputs[fold.index] = replace(output, fitted=None)

    def needs_timing(self, retime: bool) -> bool:
        """Whether its latency is unmeasured or, with `retime`, disturbed."""
        facts = self.outputs[TIMED_FOLD].facts
        return facts.latency_owed or (retime and facts.contended)

    def time(self) -> None:
        """Measure its latency in this process: on the kept fit, or else on a new one. No score changes."""
        fold, corpus = self.plan.folds[TIMED_FOLD], self.plan.dataset.corpus
        earlier, job = self.outputs[TIMED_FOLD], self.job(fold, "alone")
        timed = job.retime(replace(earlier, fitted=self.finished.fitted()), corpus)
        if timed is None:
            self.take(self.precomputation().run(self.method, corpus))
            timed = replace(job.run(self.method, corpus), raw=earlier.raw)
        self.add(fold, timed)

    def store(self) -> StoredRun:
        """Judge the folds, which must all be finished, and write the result."""
        plan, outputs = self.plan, [self.outputs[fold.index] for fold in self.plan.folds]
        inputs = plan.inputs
        if plan.method.file and not self.declares_inputs:
            opened = self._opened.union(*(output.facts.files_read for output in outputs))
            inputs = data_digests(opened, plan.method.file.resolve().parent) | inputs
        method = plan.record.model_copy(update={"origin": reuse.origin(plan, self.out), "inputs": inputs})
        seconds = self._precomputing_seconds + sum(output.facts.seconds for output in outputs)
        return judge_and_store(plan, outputs, self.path, method=method, seconds=seconds)

    def release(self) -> None:
        """Free its memory and its lock."""
        self.outputs.clear()
        self.drop_method()
        self.finished.lock.release(force=True)
