"""Running many calls on whatever workers there are, through the loss of some of them."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any, Self, TypeVar

from twinbench.core.errors import UserError
from twinbench.running.workers import Workers, default_jobs, local_workers, open_workers

T = TypeVar("T")
R = TypeVar("R")

# Unless they were asked for, processes start only for work that would outlast their start.
_WORTH_STARTING_SECONDS = 1.5
# With more cores than this, handing out calls and storing results is work enough for the command itself.
_MOST_CORES_TO_JOIN_IN = 4
_SECONDS_BETWEEN_COMMITS = 0.5
# A worker stands still until a thread here has taken its result, in many pieces. By default, that thread
# waits up to 5 ms for each while this process works too.
_SECONDS_BETWEEN_THREADS = 0.0005
_ATTEMPTS = 3


class WorkerPool(ExitStack):
    """A context in which work is spread over `jobs` processes (by default the cores), or a Dask cluster."""

    def __init__(self, jobs: int | None, scheduler: str | None = None) -> None:
        super().__init__()
        if jobs is not None and jobs < 1:
            raise UserError("--jobs must be 1 or more.")
        self._jobs, self._scheduler = jobs, scheduler
        self._workers = Workers()
        self._joins_in = False  # whether this process takes calls too, which spares starting one worker

    def __enter__(self) -> Self:
        if self._jobs or self._scheduler:
            self._workers = self.enter_context(open_workers(self._jobs or 1, 1, self._scheduler))
        return self

    def expect(self, seconds: float) -> None:
        """Start the default workers now, if so much work on one core is worth it."""
        if self._jobs or self._scheduler or seconds < _WORTH_STARTING_SECONDS:
            return
        self._jobs = default_jobs()
        if self._jobs > 1:
            self._joins_in = self._jobs <= _MOST_CORES_TO_JOIN_IN
            others = self._jobs - 1 if self._joins_in else self._jobs
            self._workers = self.enter_context(closing(local_workers(others, 1)))
        if self._joins_in:
            self.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)

    def results(
        self,
        function: Callable[[Any, T], R],
        shared: object,
        tasks: Iterable[tuple[T, float]],
        total: float,
    ) -> Iterator[tuple[T, R]]:
        """Each task with `function(shared, task)`, as they finish.

        Each task comes with its size, and `total` is their sum. Tasks are taken only a few ahead of the
        results. One whose worker is lost is tried again.
        """
        waiting, done, is_first = iter(tasks), 0.0, True
        while not self._workers.parallel and (following := next(waiting, None)):
            task, size = following
            start = time.perf_counter()
            result = function(shared, task)
            done, seconds = done + size, time.perf_counter() - start
            yield task, result
            # The first call also pays for imports, so it counts only if it is slow anyway.
            if not is_first or seconds > 1:
                self.expect(seconds * (total - done) / max(size, 1))
            is_first = False
        yield from self._results_of_workers(function, shared, (task for task, _ in waiting))

    def _results_of_workers(
        self, function: Callable[[Any, T], R], shared: object, waiting: Iterator[T]
    ) -> Iterator[tuple[T, R]]:
        running: dict[Future[R], tuple[T, int]] = {}

        def submit(task: T, attempt: int) -> None:
            running[self._workers.submit(function, self._workers.share(shared), task)] = task, attempt

        while True:
            for task in islice(waiting, max(self._workers.capacity() + self._joins_in - len(running), 0)):
                submit(task, 1)
            if not running:
                return
            own_tasks = list(islice(waiting, 1)) if self._joins_in else []
            for task in own_tasks:
                yield task, function(shared, task)
            finished = wait(running, timeout=0 if own_tasks else None, return_when=FIRST_COMPLETED).done
            # Finished work is handed over before any failure is raised.
            for future in sorted(finished, key=lambda each: each.cancelled() or each.exception() is not None):
                task, attempt = running.pop(future)
                try:
                    result = future.result()
                except Exception as error:
                    if not _is_lost_worker(error):
                        raise
                    if attempt == _ATTEMPTS:
                        raise UserError(
                            "Workers keep dying, perhaps for lack of memory. Finished work is kept: "
                            "run this again with fewer --jobs."
                        ) from error
                    submit(task, attempt + 1)
                else:
                    yield task, result


def _is_lost_worker(error: BaseException) -> bool:
    return isinstance(error, BrokenExecutor | CancelledError) or type(error).__name__ == "KilledWorker"


def in_commits(results: Iterator[T]) -> Iterator[list[T]]:
    """Group the results that come in quick succession, to be stored in one write. An error loses none."""
    finished: list[T] = []
    stored = time.monotonic()
    while True:
        try:
            finished.append(next(results))
        except BaseException as error:
            yield finished
            if isinstance(error, StopIteration):
                return
            raise
        if time.monotonic() - stored > _SECONDS_BETWEEN_COMMITS:
            yield finished
            finished, stored = [], time.monotonic()
