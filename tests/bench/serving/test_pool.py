import json
import os
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import psutil
import pytest

import twinbench
from support import lakes_on_disk
from support.lakes_on_disk import HEADERS, synthetic_table, write_csv
from support.toy import wait_until
from twinbench.datasets.sources.local import LocalFolder
from twinbench.datasets.sources.selection import Selection
from twinbench.running.machine import usable_cores
from twinbench.serving.index import building, scanning
from twinbench.serving.index.pool import WorkerPool

METHOD = f"{lakes_on_disk.__file__}:Slow"
TABLES, BATCH = 96, 4


@pytest.fixture
def lake(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "BATCH_TABLES", BATCH)
    monkeypatch.setattr(scanning, "CALL_BYTES", 200_000)
    for kind in HEADERS:
        for start in range(TABLES // 3):
            write_csv(
                tmp_path / "lake" / f"{kind}{start}.csv", synthetic_table(kind, 3 * start, 3 * start + 3)
            )
    twinbench.update_index(tmp_path / "lake", tmp_path / "serial", method=METHOD, jobs=1)
    return tmp_path / "lake"


@pytest.fixture
def log(tmp_path, lake, monkeypatch):
    (tmp_path / "calls.log").touch()
    monkeypatch.setenv("SLOW_LOG", str(tmp_path / "calls.log"))
    return tmp_path / "calls.log"


def calls(log):
    return Counter(
        int(line.split()[0]) for line in log.read_text().splitlines() if line.endswith(f" {BATCH}")
    )


def build_and_kill_a_worker(tmp_path, lake, log, **where):
    def kill():
        wait_until(lambda: len(calls(log)) == 2 and calls(log).total() >= 6, 100)
        victim = min(calls(log))
        assert victim != os.getpid()
        os.kill(victim, signal.SIGKILL)
        return calls(log).total()

    with ThreadPoolExecutor(1) as threads:
        killed_after = threads.submit(kill)
        report = twinbench.update_index(lake, tmp_path / "spread", method=METHOD, **where)
        assert killed_after.result() < TABLES / BATCH
    assert report.tables == report.embedded == TABLES
    # Only what was under way is done again.
    assert TABLES / BATCH <= calls(log).total() <= TABLES / BATCH + 4
    del os.environ["SLOW_LOG"]
    queries = sorted(lake.iterdir())[::7]
    serial, spread = (twinbench.TableIndex(tmp_path / name, METHOD) for name in ("serial", "spread"))
    assert spread.search(queries, 20) == serial.search(queries, 20)


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_local_workers_one_of_which_is_killed(tmp_path, lake, log):
    build_and_kill_a_worker(tmp_path, lake, log, jobs=2)


def test_two_dask_workers_one_of_which_is_killed(tmp_path, lake, log):
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:
        cluster = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0,
                processes=False,
                protocol="tcp://",
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
            )
        )
        for _ in range(2):
            options = ["--no-nanny", "--no-dashboard", "--nthreads", "1", "--host", "127.0.0.1"]
            command = [
                sys.executable,
                "-m",
                "distributed.cli.dask_worker",
                cluster.scheduler_address,
                *options,
            ]
            worker = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(worker.kill)
        wait_until(lambda: len(cluster.scheduler.workers) == 2, 100)
        build_and_kill_a_worker(tmp_path, lake, log, scheduler=cluster.scheduler_address)


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_by_default_the_command_works_beside_its_workers(monkeypatch):
    monkeypatch.setattr("twinbench.serving.index.pool.default_jobs", lambda: 2)
    with WorkerPool(None) as pool:
        pool.expect(60)
        tasks = ((number, 1) for number in range(20))
        found = list(pool.results(lambda shared, task: (task + shared, os.getpid()), 100, tasks, 20))
    assert sorted((task, value) for task, (value, _) in found) == [(n, n + 100) for n in range(20)]
    processes = {process for _, (_, process) in found}
    assert (len(processes), os.getpid() in processes) == (2, True)


def test_a_dask_worker_with_other_code_is_refused(tmp_path, lake, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("twinbench.running.workers.package_digest", lambda: "another release")
    options = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster,
        pytest.raises(twinbench.UserError, match="other code"),
    ):
        twinbench.update_index(lake, tmp_path / "index", method=METHOD, scheduler=cluster.scheduler_address)


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_workers_end_with_a_killed_command(tmp_path):
    script = (
        "import os, time\n"
        "from twinbench.running.workers import open_workers\n"
        "with open_workers(2, 1, None) as workers:\n"
        "    print(workers.submit(os.getpid).result(), flush=True)\n"
        "    [each.result() for each in [workers.submit(time.sleep, 100) for _ in range(2)]]\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as command:
        worker = psutil.Process(int(command.stdout.readline()))
        command.kill()

    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(has_ended, 30)


def test_files_that_a_worker_cannot_see_are_read_here(tmp_path, lake, monkeypatch):
    entry = LocalFolder(lake).listing(Selection()).entries.popitem()[1]
    assert entry.is_visible()
    (lake / entry.name).write_text("another\nfile\n")
    assert not entry.is_visible()
    monkeypatch.setattr(scanning, "_read_if_visible", lambda settings, call: None)
    assert twinbench.update_index(lake, tmp_path / "index", method=METHOD, jobs=1).tables == TABLES


def test_an_interruption_loses_no_finished_batch(cli, tmp_path, lake, monkeypatch):
    read, done = building._read, []

    def interrupted(retriever, call):
        if len(done) == 5:
            raise KeyboardInterrupt
        done.append(call)
        return read(retriever, call)

    command = ("index", lake, "--index", tmp_path / "index", "--method", METHOD, "--jobs", 1, "--json")
    with monkeypatch.context() as patch:
        patch.setattr(building, "_read", interrupted)
        assert cli(*command)[0] == 130
    assert json.loads(cli(*command)[1])["embedded"] == TABLES - 5 * BATCH
