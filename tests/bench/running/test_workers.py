import os
import signal
import socket
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from joblib import cpu_count

from support import toy
from support.toy import InMemory, random_corpus, run_untracked, wait_until
from twinbench.core.errors import UserError
from twinbench.running.cost import Stopwatch
from twinbench.running.request import Request
from twinbench.running.run import Run
from twinbench.running.runner import run_requests
from twinbench.running.settings import Settings
from twinbench.running.workers import open_workers

DATASET = InMemory(random_corpus())
FROM_FILE = f"{toy.__file__}:Overlap"
TABSIM = {"vectors": "random", "epochs": 1}


def scores(run):
    return list(run.predictions().score)


@pytest.mark.skipif(cpu_count() < 2, reason="needs two cores")
@pytest.mark.parametrize(("method", "options"), [(FROM_FILE, {"bonus": 2}), ("tabsim", TABSIM)])
def test_two_jobs_give_the_serial_scores_and_a_latency_measured_here(tmp_path, monkeypatch, method, options):
    monkeypatch.setattr(Stopwatch, "latency", lambda *_: {"ms_per_pair": 7.0})
    monkeypatch.setattr(Stopwatch, "disturbed", lambda _: False)
    parallel = run_untracked(tmp_path / "two", method, DATASET, Settings(jobs=2), options=options)
    assert scores(parallel) == scores(run_untracked(tmp_path / "one", method, DATASET, options=options))
    assert (parallel.result.latency_contended, parallel.metrics["ms_per_pair"]) == (False, 7.0)


@pytest.mark.skipif(cpu_count() < 2, reason="needs two cores")
def test_a_method_that_kills_its_worker_costs_no_other_run(tmp_path):
    (tmp_path / "fatal.py").write_text(
        "import os, twinbench\nclass Fatal(twinbench.TableMethod):\n"
        "    def score(self, pairs):\n        os._exit(1)\n"
    )
    requests = [Request(each, DATASET) for each in (f"{tmp_path}/fatal.py:Fatal", "constant")]
    died, finished = run_requests(requests, tmp_path / "out", Settings(jobs=2), lambda run: None)
    assert isinstance(died, UserError)
    assert "died" in str(died)
    assert finished.metrics["auc"] == 0.5


class Large:
    def __reduce__(self):
        return uuid.uuid4, ()


@pytest.mark.skipif(cpu_count() < 2, reason="needs two cores")
def test_a_shared_value_reaches_each_worker_once():
    with open_workers(2, 1, None) as workers:
        shared = workers.share(Large())
        calls = [workers.submit(lambda copy: (os.getpid(), copy), shared) for _ in range(12)]
        arrivals = {call.result() for call in calls}
    assert len(arrivals) == len({process for process, _ in arrivals})


def test_a_worker_with_other_code_is_refused(tmp_path, monkeypatch):
    make = Run.job
    monkeypatch.setattr(
        Run, "job", lambda *a, **k: replace(make(*a, **k), sources={"twinbench.core.task": "other"})
    )
    with pytest.raises(UserError, match="same version on every worker"):
        run_untracked(tmp_path, "constant", DATASET)


@pytest.fixture
def cluster(tmp_path, fits):
    """A real scheduler and two workers, each with a folder and a cache of its own."""
    distributed = pytest.importorskip("distributed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    processes = []
    try:
        for number, command in enumerate([["scheduler", "--port", str(port)], worker, worker]):
            (home := tmp_path / f"node{number}").mkdir()
            environment = os.environ | {"TWINBENCH_CACHE": str(home), "TOY_SECONDS": "1"}
            processes.append(
                subprocess.Popen(
                    [*dask, *command, *local], cwd=home, env=environment, stderr=subprocess.DEVNULL
                )
            )
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, [process.pid for process in processes[1:]]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_gives_the_serial_scores_though_a_worker_is_killed(tmp_path, cluster, fits):
    address, workers = cluster
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            run_untracked, tmp_path / "dask", FROM_FILE, DATASET, Settings(scheduler=address)
        )
        wait_until(lambda: fits() or running.done())
        busy = int(Path(os.environ["TOY_FITS"]).read_text().split()[0])
        assert busy in workers
        os.kill(busy, signal.SIGKILL)
        assert scores(running.result()) == scores(run_untracked(tmp_path / "serial", FROM_FILE, DATASET))
    remote = run_untracked(tmp_path / "dask", "tabsim", DATASET, Settings(scheduler=address), options=TABSIM)
    assert scores(remote) == pytest.approx(
        scores(run_untracked(tmp_path / "serial", "tabsim", DATASET, options=TABSIM)), abs=1e-5
    )
    assert remote.result.latency_contended
