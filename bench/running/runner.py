"""Scheduling: each request's jobs go to the workers, and one that fails doesn't stop the rest."""

import errno
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from pickle import PicklingError
from typing import Any, TypeVar

from filelock import Timeout

from twinbench.core import registry
from twinbench.core.errors import UserError
from twinbench.core.files import sweep_drafts
from twinbench.core.plug_ins import is_built_in
from twinbench.core.progress import notice, progress_bar
from twinbench.core.task import Fold
from twinbench.results.boards import leaks
from twinbench.results.store import StoredRun, intact_run, mark_reused
from twinbench.running.corpora import LoadedDataset, load_dataset
from twinbench.running.external import store_quoted
from twinbench.running.identity import code_of
from twinbench.running.job import FoldOutput, Job, Timing
from twinbench.running.machine import resolve_device
from twinbench.running.plan import Plan
from twinbench.running.precomputing import Precomputation
from twinbench.running.request import Request
from twinbench.running.run import Run
from twinbench.running.settings import Settings
from twinbench.running.workers import Workers, default_jobs, open_workers

# Latency is measured while the workers are idle. New jobs are held back for that no more often than this.
SECONDS_BETWEEN_TIMINGS = 600

T = TypeVar("T")
Outcome = StoredRun | Exception
_Send = Callable[[], Future[FoldOutput]]


def run_requests(
    requests: Sequence[Request], out: Path, settings: Settings, on_result: Callable[[StoredRun], None]
) -> list[Outcome]:
    """Return each request's run or error, in order. `on_result` is called as soon as a run is stored."""
    if settings.retime and settings.scheduler:
        raise UserError("--retime measures one run at a time, here. Leave out --scheduler.")
    device = settings.device if settings.scheduler else resolve_device(settings.device)
    out.mkdir(parents=True, exist_ok=True)
    sweep_drafts(out)
    jobs = settings.jobs or (default_jobs(settings.threads) if _known_to_fit(requests, device) else 1)
    with (
        open_workers(jobs, settings.threads, settings.scheduler) as workers,
        progress_bar("runs", len(requests)) as advance,
    ):
        return _Runner(requests, out, settings, device, workers, on_result, advance).run()


def _known_to_fit(requests: Sequence[Request], device: str) -> bool:
    """Several copies of an outside method, or of any on one GPU, may not fit in memory."""
    built_in = {name for name, entry in registry.methods().entries.items() if entry.task != registry.PLUG_IN}
    return device == "cpu" and all(request.method in built_in for request in requests)


def _shared(run: Run, workers: Workers) -> tuple[Any, Any]:
    """Share a run's prepared method and its corpus with the workers, and return their handles."""
    method = run.method
    try:
        return workers.share(method), workers.share(run.plan.dataset.corpus)
    except (TypeError, PicklingError) as error:
        raise UserError(
            f"{run.plan.method.name} can't be sent to a worker ({error}). Run it here, with --jobs 1."
        ) from error


@dataclass
class _Runner:
    """The state of one command: which runs are open, which jobs are under way, and what has failed."""

    requests: Sequence[Request]
    out: Path
    settings: Settings
    device: str
    workers: Workers
    on_result: Callable[[StoredRun], None]
    advance: Callable[..., None]
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    open_runs: dict[Run, int] = field(default_factory=dict)  # with their requests' positions
    errors: dict[Run, Exception] = field(default_factory=dict)
    under_way: dict[Future[FoldOutput], tuple[Run, Fold, _Send]] = field(default_factory=dict)
    unsettled: Counter[Run] = field(default_factory=Counter)  # how many of each run's jobs haven't ended
    untimed: list[Run] = field(default_factory=list)  # finished, but for their latency
    last_timing: float = field(default_factory=time.monotonic)
    # Fits made in this command, so that a shared one isn't made again for its second run.
    fresh: set[str] = field(default_factory=set)

    def run(self) -> list[Outcome]:
        busy = []
        try:
            for run in self._planned():
                try:
                    run.finished.lock.acquire(blocking=False)
                except Timeout:
                    busy.append(run)
                else:
                    self._start(run)
                if self.untimed and time.monotonic() > self.last_timing + SECONDS_BETWEEN_TIMINGS:
                    self._drain()
            # The same fit is under way in this command or another. Hold no other lock while waiting.
            for run in busy:
                self._drain()
                with progress_bar(f"{run.plan.title}: waiting for the same fit elsewhere", None):
                    run.finished.lock.acquire()
                self._start(run)
            self._drain()
        finally:
            for run in self.open_runs:
                run.release()
        return [self.outcomes[position] for position in range(len(self.requests))]

    def _planned(self) -> Iterator[Run]:
        # A class is hashed only once, so that all the seeds of a notebook's class count as the same code.
        code = cache(code_of)
        datasets: dict[object, LoadedDataset] = {}
        quoted = set()
        for position, request in enumerate(self.requests):
            try:
                method = registry.find_method(request.method)
                given = request.dataset if isinstance(request.dataset, str | Path) else id(request.dataset)
                key = given, request.perturbation
                if (given, None) not in datasets:
                    datasets[given, None] = load_dataset(request.dataset, self.settings.encoding)
                if key not in datasets:
                    datasets[key] = datasets[given, None].perturbed(request.perturbation)
                planner = request.planner or Plan
                plan = planner(method, datasets[key], request, self.device, self.settings.threads, code)
                run = Run(plan, self.out)
                if key not in quoted:
                    quoted.add(key)
                    for stored in store_quoted(plan, self.out):
                        self.on_result(stored)
            except Exception as error:
                self._settle(position, error)
            else:
                self.open_runs[run] = position
                yield run

    def _start(self, run: Run) -> None:
        # A method takes the options of every task that it serves, as `expand`, which is for lakes alone.
        for option in sorted(run.plan.request.options.keys() - run.plan.record.config.keys()):
            notice(f"{run.plan.title}: '{option}' has no effect in this task.")
        again = self.settings.force or not run.reusable
        stored = None if again else intact_run(run.path)
        if stored and not (self.settings.retime and stored.result.latency_contended):
            notice(f"{run.plan.title}: reused")
            self._close(run, mark_reused(stored))
            return
        if again and run.fit_key not in self.fresh:
            if not run.declares_inputs and run.path.exists() and not self.settings.force:
                notice(f"{run.plan.title}: computed again. To allow reuse, give the method inputs().")
            run.finished.forget()
        self.fresh.add(run.fit_key)
        self.unsettled[run] = 1  # this start itself, so that the run isn't closed between two of its jobs
        with self._charged_to(run):
            self._submit(run, run.resume())
        self._one_settled(run)

    def _submit(self, run: Run, folds: list[Fold]) -> None:
        if not folds:
            return
        remote = not self.workers.share_disk
        # A command's only job isn't worth starting a process for.
        alone = len(self.requests) == len(folds) == 1 and not remote
        workers = Workers() if alone else self.workers
        self._precompute(run, workers)
        timing: Timing = "beside others" if remote else "later" if workers.parallel else "alone"
        shared = _shared(run, workers)
        for fold in folds:
            if run not in self.errors:
                send = partial(workers.submit, Job.run, run.job(fold, timing, not remote), *shared)
                self.under_way[send()] = run, fold, send
                self.unsettled[run] += 1
                self._collect(leaving=workers.capacity() - 1)

    def _precompute(self, run: Run, workers: Workers) -> None:
        """Do the work that all folds share. A user's method does it on a worker, in case it crashes."""
        if is_built_in(run.plan.method.cls):
            if workers.share_disk or self.device == "cpu":
                run.take(run.precomputation().run(run.method, run.plan.dataset.corpus))
            return
        work = run.precomputation(checkpoints=workers.share_disk)
        send = partial(workers.submit, Precomputation.run, work, *_shared(run, workers))
        future = send()
        died = isinstance(future.exception(), BrokenExecutor)
        precomputed = self._again_alone(send) if died else future.result()
        run.take(precomputed)
        if precomputed.attributes:
            workers.forget(run.method)  # their copy lacks what was just computed

    def _collect(self, leaving: int) -> None:
        """Take in finished jobs until no more than `leaving` are under way."""
        while len(self.under_way) > leaving:
            for future in wait(self.under_way, return_when=FIRST_COMPLETED).done:
                run, fold, send = self.under_way.pop(future)
                with self._charged_to(run):
                    if isinstance(future.exception(), BrokenExecutor) and run not in self.errors:
                        run.add(fold, self._again_alone(send))
                    else:
                        run.add(fold, future.result())
                    done = f"{run.plan.title}: {len(run.outputs)}/{len(run.plan.folds)} folds"
                    self.advance(0, done)
                    if run.outputs[fold.index].facts.seconds > 5:
                        notice(done)
                self._one_settled(run)

    def _again_alone(self, send: Callable[[], Future[T]]) -> T:
        """Repeat a job by itself. A dead worker fails all jobs under way, and this finds the guilty one."""
        wait(self.under_way)
        try:
            return send().result()
        except BrokenExecutor as error:
            raise UserError(
                "Its process died, also when it ran alone: it crashed, or ran out of memory. "
                "Run it with --jobs 1 to see which."
            ) from error

    def _one_settled(self, run: Run) -> None:
        self.unsettled[run] -= 1
        if self.unsettled[run]:
            return
        self.workers.forget(run.drop_method())
        if run not in self.errors and run.needs_timing(self.settings.retime):
            self.untimed.append(run)
        else:
            self._finish(run)

    def _drain(self) -> None:
        """Let the workers finish, then time the runs that waited for a quiet machine."""
        self._collect(leaving=0)
        while self.untimed:
            run = self.untimed.pop(0)
            with self._charged_to(run), progress_bar(f"{run.plan.title}: measuring latency", None):
                run.time()
            self._finish(run)
        self.last_timing = time.monotonic()

    def _finish(self, run: Run) -> None:
        if run in self.errors:
            self._close(run, self.errors[run])
            return
        try:
            stored = run.store()
            metric = stored.result.track.main_metric
            caveat = " (the split leaks)" if leaks(stored) else ""
            notice(f"{run.plan.title}: {metric} {stored.metrics[metric]:.3f}{caveat}")
        except Exception as error:
            self._close(run, error)
        else:
            self._close(run, stored)

    @contextmanager
    def _charged_to(self, run: Run) -> Iterator[None]:
        """Keep an error of the block as this run's outcome, so that the other runs go on."""
        try:
            yield
        except Exception as error:
            self.errors.setdefault(run, error)

    def _close(self, run: Run, outcome: Outcome) -> None:
        run.release()
        self._settle(self.open_runs.pop(run), outcome)

    def _settle(self, position: int, outcome: Outcome) -> None:
        if isinstance(outcome, OSError) and outcome.errno in (errno.ENOSPC, errno.EDQUOT):
            raise outcome  # the remaining runs could store nothing either
        self.outcomes[position] = outcome
        self.advance()
        if isinstance(outcome, StoredRun):
            self.on_result(outcome)
