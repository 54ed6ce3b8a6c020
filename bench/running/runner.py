"""Runs requests to their stored results, reusing what is finished. One that fails doesn't stop the rest."""

import errno
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from filelock import Timeout

from twinbench.core.contracts import Method
from twinbench.core.errors import UserError
from twinbench.core.progress import notice, progress_bar
from twinbench.core.registry import find_method
from twinbench.core.task import Fold
from twinbench.results.store import StoredRun, read_run
from twinbench.running.corpora import load_dataset
from twinbench.running.finished import FinishedFolds
from twinbench.running.job import FoldOutput, Job
from twinbench.running.machine import resolve_device
from twinbench.running.plan import Plan, Request
from twinbench.running.workers import Workers, open_workers


@dataclass(frozen=True)
class Settings:
    """How to run: see the options of `twinbench run`."""

    jobs: int = 1
    scheduler: str | None = None
    device: str = "cpu"
    threads: int = 1
    force: bool = False
    retime: bool = False


Outcome = StoredRun | Exception


@dataclass
class _Run:
    place: int
    plan: Plan
    finished: FinishedFolds
    outputs: dict[int, FoldOutput] = field(default_factory=dict)
    unsettled: int = 0
    error: Exception | None = None


def run_requests(
    requests: Sequence[Request], out: Path, settings: Settings, on_result: Callable[[StoredRun], None]
) -> list[Outcome]:
    """An outcome for each request, in their order."""
    if settings.retime and (settings.jobs > 1 or settings.scheduler):
        raise UserError("--retime measures one run at a time, here. Leave out --jobs and --scheduler.")
    device = settings.device if settings.scheduler else resolve_device(settings.device)
    out.mkdir(parents=True, exist_ok=True)
    with (
        open_workers(settings.jobs, settings.threads, settings.scheduler) as workers,
        progress_bar("runs", len(requests)) as advance,
    ):
        return _Runner(out, settings, device, workers, on_result, advance).run(requests)


@dataclass
class _Runner:
    out: Path
    settings: Settings
    device: str
    workers: Workers
    on_result: Callable[[StoredRun], None]
    advance: Callable[..., None]
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    under_way: dict[Future[FoldOutput], tuple[_Run, Fold]] = field(default_factory=dict)
    # Fits made again in this command, so that --force doesn't repeat a shared one.
    forced: set[str] = field(default_factory=set)

    def run(self, requests: Sequence[Request]) -> list[Outcome]:
        busy: deque[_Run] = deque()
        held: list[_Run] = []
        try:
            for run in self._planned(requests):
                held.append(run)
                try:
                    run.finished.lock.acquire(blocking=False)
                except Timeout:
                    busy.append(run)
                else:
                    self._start(run)
            # The same fit is under way in this command or another. Wait for it with no lock in hand.
            for run in busy:
                self._collect(leaving=0)
                with progress_bar(f"{run.plan.title}: waiting for the same fit elsewhere", None):
                    run.finished.lock.acquire()
                self._start(run)
            self._collect(leaving=0)
        finally:
            for run in held:
                run.finished.lock.release(force=True)
        return [self.outcomes[place] for place in range(len(requests))]

    def _planned(self, requests: Sequence[Request]) -> Iterator[_Run]:
        dataset = cache(load_dataset)
        for place, request in enumerate(requests):
            try:
                plan = Plan(
                    find_method(request.method),
                    dataset(request.dataset),
                    request,
                    self.device,
                    self.settings.threads,
                )
                run = _Run(place, plan, FinishedFolds(self.out, plan.fit_key))
            except Exception as error:
                self._settle(place, error)
            else:
                yield run

    def _start(self, run: _Run) -> None:
        plan = run.plan
        run.unsettled = 1  # this start itself, so that the run isn't closed between two of its jobs
        try:
            if self.settings.force and plan.fit_key not in self.forced:
                self.forced.add(plan.fit_key)
                run.finished.forget()
            stored = None if self.settings.force else self._stored(plan)
            if stored and not (self.settings.retime and stored.result.latency_contended):
                notice(f"{plan.title}: reused")
                self._close(run, stored)
                return
            self._submit_missing(run)
        except Exception as error:
            run.error = error
        self._one_settled(run)

    def _stored(self, plan: Plan) -> StoredRun | None:
        with suppress(UserError):  # absent or damaged: either way it is made
            stored = read_run(self.out / plan.folder_name)
            stored.predictions()
            stored.examples()
            return stored
        return None

    def _submit_missing(self, run: _Run) -> None:
        method = cache(run.plan.prepared_method)
        for fold in run.plan.folds:
            output = run.finished.get(fold.index, with_state=self.settings.retime)
            if output and output.facts.contended and self.settings.retime:
                output = self._job(run, fold, method()).retime(output)
                run.finished.put(fold.index, output)
            if output:
                run.outputs[fold.index] = output
            elif run.error is None:
                self.under_way[self.workers.submit(self._job(run, fold, method()))] = (run, fold)
                run.unsettled += 1
                self._collect(leaving=self.workers.capacity() - 1)

    def _job(self, run: _Run, fold: Fold, method: Method) -> Job:
        return Job(
            title=f"{run.plan.title}, fold {fold.index + 1}/{len(run.plan.folds)}",
            method=method,
            corpus=run.plan.dataset.corpus,
            fold=fold,
            seed=run.plan.seed,
            device=self.device,
            threads=self.settings.threads,
            timed=fold.index == 0,
            beside_others=self.workers.parallel,
            checkpoint_dir=run.finished.checkpoint_dir(fold.index) if self.workers.share_disk else None,
            sources=run.plan.sources,
        )

    def _collect(self, leaving: int) -> None:
        while len(self.under_way) > leaving:
            for future in wait(self.under_way, return_when=FIRST_COMPLETED).done:
                run, fold = self.under_way.pop(future)
                try:
                    output = future.result()
                    run.finished.put(fold.index, output)
                    run.outputs[fold.index] = FoldOutput(output.raw, output.facts)
                    done = f"{run.plan.title}: {len(run.outputs)}/{len(run.plan.folds)} folds"
                    self.advance(0, done)
                    if output.facts.cost["fit_seconds"] > 2:
                        notice(done)
                except Exception as error:
                    run.error = run.error or error
                self._one_settled(run)

    def _one_settled(self, run: _Run) -> None:
        run.unsettled -= 1
        if run.unsettled:
            return
        try:
            outcome = run.error or run.plan.store(self.out, [run.outputs[f.index] for f in run.plan.folds])
        except Exception as error:
            outcome = error
        if isinstance(outcome, StoredRun):
            metric = run.plan.task.main_metric
            notice(f"{run.plan.title}: {metric} {outcome.metrics[metric]:.3f}")
        self._close(run, outcome)

    def _close(self, run: _Run, outcome: Outcome) -> None:
        run.outputs.clear()
        run.finished.lock.release()
        self._settle(run.place, outcome)

    def _settle(self, place: int, outcome: Outcome) -> None:
        if isinstance(outcome, OSError) and outcome.errno in (errno.ENOSPC, errno.EDQUOT):
            raise outcome  # the remaining runs could store nothing either
        self.outcomes[place] = outcome
        self.advance()
        if isinstance(outcome, StoredRun):
            self.on_result(outcome)
