"""Where jobs run: in this process, in local ones, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass

import cloudpickle
from joblib import cpu_count
from joblib.externals.loky import get_reusable_executor

from twinbench.core.errors import UserError
from twinbench.core.progress import console, notice
from twinbench.running.job import FoldOutput, Job

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Job], Future[FoldOutput]]
    # How many jobs to have under way: more than run at once, so that no worker waits for this process.
    capacity: Callable[[], int]
    parallel: bool = True
    share_disk: bool = True


@contextmanager
def open_workers(jobs: int, threads: int, scheduler: str | None) -> Iterator[Workers]:
    most = max(1, cpu_count() // threads)
    if scheduler:
        with _cluster(scheduler) as workers:
            yield workers
        return
    if jobs > most:
        notice(f"Running {most} job(s) at once, not {jobs}: there are {cpu_count()} cores.")
    if min(jobs, most) == 1:
        yield Workers(_run_here, lambda: 1, parallel=False)
        return
    with _processes(min(jobs, most), threads) as workers:
        yield workers


def _run_here(job: Job) -> Future[FoldOutput]:
    future: Future[FoldOutput] = Future()
    try:
        future.set_result(job.run())
    except Exception as error:
        future.set_exception(error)
    return future


def _run_sent(job: bytes) -> FoldOutput:
    console.quiet = True  # the parent draws the progress
    output: FoldOutput = cloudpickle.loads(job).run()
    return output


@contextmanager
def _processes(jobs: int, threads: int) -> Iterator[Workers]:
    environment = dict.fromkeys(_THREAD_VARIABLES, str(threads))
    # loky retires a worker whose memory has grown, between two jobs. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")

    def submit(job: Job) -> Future[FoldOutput]:
        # Asked for anew each time: it replaces a pool in which a process was killed.
        pool = get_reusable_executor(jobs, env=environment, timeout=60)
        future: Future[FoldOutput] = pool.submit(_run_sent, cloudpickle.dumps(job))
        return future

    try:
        yield Workers(submit, lambda: 2 * jobs)
    finally:
        get_reusable_executor(jobs, env=environment, timeout=60).shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError(
            "--scheduler needs Dask. In the twinbench checkout, run: pip install '.[dask]'"
        ) from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error
    # A job carries its corpus and vectors inside it, so that another worker can take over from one that dies.
    warnings.filterwarnings("ignore", "Sending large graph")
    with client:
        if not client.nthreads():
            notice(f"Waiting for a worker to join {address}.")
        executor = client.get_executor(pure=False)
        yield Workers(
            lambda job: executor.submit(_run_sent, cloudpickle.dumps(job)),
            lambda: sum(client.nthreads().values()) + 2,
            share_disk=False,
        )
