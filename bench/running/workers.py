"""Where calls run: in this process, in local ones, or on a Dask cluster."""

import gc
import os
import shutil
import sys
import tempfile
import threading
import time
import uuid
import warnings
from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cloudpickle
import psutil

from twinbench.core.errors import UserError, install_advice
from twinbench.core.plug_ins import PlugIn
from twinbench.core.progress import console, notice
from twinbench.core.source import package_digest
from twinbench.core.wording import counted
from twinbench.methods.encoders.contract import weights_included
from twinbench.running.machine import THREAD_VARIABLES, usable_cores

T = TypeVar("T")

BYTES_A_JOB = 2 * 2**30
_MOST_SHARED_VALUES_HELD = 4
_held: OrderedDict[str, Any] = OrderedDict()  # in a worker: shared values by key, the latest last


class Workers:
    """Runs each call here and now. Its subclasses run them elsewhere, on copies of the arguments."""

    parallel = False
    share_disk = True

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        """Start a call. What share() returned arrives as the value that was shared."""
        future: Future[T] = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future

    def share(self, value: Any) -> Any:
        """Return a handle for a large, read-only argument of many calls. Each worker gets it only once."""
        return value

    def forget(self, value: Any) -> None:
        """Let go of a shared value that no further call needs."""

    def capacity(self) -> int:
        """How many calls to have under way: more than run at once, so that no worker has to wait."""
        return 1

    def close(self) -> None:
        """Stop whatever is still running."""


def default_jobs(threads: int = 1) -> int:
    """The number of jobs that the cores and the free memory allow."""
    return max(1, min(usable_cores() // threads, int(psutil.virtual_memory().available) // BYTES_A_JOB))


@contextmanager
def open_workers(jobs: int, threads: int, scheduler: str | None) -> Iterator[Workers]:
    """Yield the workers of a Dask scheduler, or else `jobs` processes, which start with the first call."""
    most = max(1, usable_cores() // threads)
    if jobs > most and not scheduler:
        notice(f"Running {counted(most, 'job')} at once, not {jobs}, on {counted(usable_cores(), 'core')}.")
    jobs = min(jobs, most)
    if scheduler:
        workers: Workers = _Cluster(scheduler)
    else:
        workers = _Local(jobs, threads) if jobs > 1 else Workers()
    with closing(workers):
        yield workers


def local_workers(jobs: int, threads: int) -> Workers:
    """Exactly `jobs` other processes, even if that is one. The caller closes them."""
    return _Local(jobs, threads)


@dataclass(frozen=True)
class _Shared:
    key: str


class _Published(NamedTuple):
    """A value that has been put where the workers can fetch it."""

    value: Any  # held, so that no other object gets its id
    handle: _Shared
    source: Any  # a file, or a Dask future


class _OtherProcesses(Workers):
    parallel = True

    def __init__(self) -> None:
        self._shared: dict[int, _Published] = {}  # by the id of the value

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        sources = {each.handle.key: each.source for each in self._shared.values()}
        needed = {each.key: sources[each.key] for each in arguments if isinstance(each, _Shared)}
        plug_ins = [each for each in sys.meta_path if isinstance(each, PlugIn) and each.is_loaded]
        return self._send(cloudpickle.dumps(plug_ins), cloudpickle.dumps((function, arguments)), needed)

    def share(self, value: Any) -> Any:
        if id(value) not in self._shared:
            key = uuid.uuid4().hex
            source = self._publish(key, cloudpickle.dumps(value))
            self._shared[id(value)] = _Published(value, _Shared(key), source)
        return self._shared[id(value)].handle

    def forget(self, value: Any) -> None:
        published = self._shared.pop(id(value), None)
        if published and isinstance(published.source, Path):
            published.source.unlink()

    def _send(self, *message: Any) -> Future[Any]:
        raise NotImplementedError

    def _publish(self, key: str, pickled: bytes) -> Any:
        raise NotImplementedError


def _receive(plug_ins: bytes, call: bytes, sources: dict[str, Path | bytes]) -> Any:
    console.quiet = True  # the parent draws the progress
    for plug_in in reversed(cloudpickle.loads(plug_ins)):
        plug_in.register()
    for key, source in sources.items():
        if key not in _held:
            _held[key] = cloudpickle.loads(source.read_bytes() if isinstance(source, Path) else source)
        _held.move_to_end(key)
    function, arguments = cloudpickle.loads(call)
    values = [_held[each.key] if isinstance(each, _Shared) else each for each in arguments]
    while len(_held) > _MOST_SHARED_VALUES_HELD:
        _held.popitem(last=False)
    return function(*values)


def _start_worker(command: int, scratch: str, gc_thresholds: tuple[int, int, int]) -> None:
    gc.set_threshold(*gc_thresholds)
    _end_with_command(command, scratch)


def _end_with_command(command: int, scratch: str) -> None:
    """A command that is killed can't stop its workers, so each watches for that."""

    def watch() -> None:
        while os.getppid() == command and psutil.pid_exists(command):
            time.sleep(0.2)
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Local(_OtherProcesses):
    def __init__(self, jobs: int, threads: int) -> None:
        super().__init__()
        self._jobs, self._environment = jobs, dict.fromkeys(THREAD_VARIABLES, str(threads))
        self._pool: Any = None

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="twinbench-")

    def capacity(self) -> int:
        return 2 * self._jobs

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
        self._scratch.cleanup()

    def _send(self, *message: Any) -> Future[Any]:
        from joblib.externals.loky import get_reusable_executor

        # loky retires a worker whose memory has grown, between two calls. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        # Asked for anew each time: it replaces a pool in which a process was killed.
        self._pool = get_reusable_executor(
            self._jobs,
            env=self._environment,
            timeout=60,
            initializer=_start_worker,
            initargs=(os.getpid(), self._scratch.name, gc.get_threshold()),
        )
        future: Future[Any] = self._pool.submit(_receive, *message)
        return future

    def _publish(self, key: str, pickled: bytes) -> Path:
        file = Path(self._scratch.name, key)
        file.write_bytes(pickled)
        return file


class _Cluster(_OtherProcesses):
    share_disk = False

    def __init__(self, address: str) -> None:
        super().__init__()
        try:
            from distributed import Client
        except ImportError as error:
            raise UserError(f"--scheduler needs Dask. {install_advice('dask')}") from error
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
            ) from error
        if not self._client.nthreads():
            notice(f"Waiting for a worker to join {address}.")
        self._executor = self._client.get_executor(pure=False)

    def share(self, value: Any) -> Any:
        with weights_included():  # a worker may have no way to download them
            return super().share(value)

    def capacity(self) -> int:
        return int(sum(self._client.nthreads().values())) + 2

    def close(self) -> None:
        self._client.close()

    def _send(self, *message: Any) -> Future[Any]:
        # As a local function it travels with its code, so it also runs where another release is installed.
        def receive_if_same_code(expected: str, *message: Any) -> Any:
            source = import_module("twinbench.core.source")
            if not hasattr(source, "package_digest") or source.package_digest() != expected:
                raise UserError("A worker has other code. Install the same twinbench on every worker.")
            return import_module("twinbench.running.workers")._receive(*message)

        future: Future[Any] = self._executor.submit(receive_if_same_code, package_digest(), *message)
        return future

    def _publish(self, key: str, pickled: bytes) -> Any:
        # A task, not scattered data: the scheduler keeps it, and so can replace a dead worker's copy.
        warnings.filterwarnings("ignore", "Sending large graph")
        return self._client.submit(bytes, pickled, key=f"shared-{key}")
