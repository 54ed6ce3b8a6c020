import errno
import signal

import pandas as pd
import pytest

from support import toy
from support.toy import InMemory, Overlap, random_corpus, run_untracked, start, wait_until
from twinbench.core.errors import UserError
from twinbench.results.store import read_runs
from twinbench.running import job
from twinbench.running.request import Request
from twinbench.running.runner import run_requests
from twinbench.running.settings import Settings
from twinbench.tasks.tables.contract import TableMethod

DATASET = InMemory(random_corpus())


def test_a_finished_run_is_reused_until_something_changes(tmp_path, fits):
    first = run_untracked(tmp_path, Overlap, DATASET)
    assert run_untracked(tmp_path, Overlap, DATASET).result == first.result
    assert fits() == 5
    changes = [
        {"seed": 1},
        {"options": {"bonus": 1}},
        {"split": "random"},
        {"settings": Settings(force=True)},
    ]
    for count, change in enumerate(changes, 2):
        assert run_untracked(tmp_path, Overlap, DATASET, **change).result.id != first.result.id
        assert fits() == 5 * count
    run_untracked(tmp_path, Overlap, InMemory(random_corpus(1)))
    assert fits() == 30


def test_a_seed_changes_the_model_and_never_the_folds(tmp_path):
    first, again, other = (
        run_untracked(tmp_path / str(n), Overlap, DATASET, seed=seed) for n, seed in enumerate((0, 0, 1))
    )
    assert first.predictions().equals(again.predictions())
    assert list(first.predictions().score) != list(other.predictions().score)
    assert first.result.folds_digest == other.result.folds_digest


def test_an_edit_to_a_method_its_helper_or_its_input_file_is_never_served_stale(tmp_path):
    method, helper, data = tmp_path / "mine.py", tmp_path / "my_helper.py", tmp_path / "weight.txt"
    method.write_text(
        "import my_helper\nfrom twinbench.contracts import Config\n"
        "from twinbench.tables.contracts import TableMethod\n"
        "class Options(Config):\n    file: str = ''\n"
        "class Mine(TableMethod):\n    config: Options\n"
        "    def score(self, pairs):\n        return [1] * len(pairs)\n"
    )
    helper.touch()
    data.write_text("1")

    def result_id():
        from twinbench.running.source import source_digest

        source_digest.cache_clear()  # as a new process would
        return run_untracked(
            tmp_path / "out", f"{method}:Mine", DATASET, options={"file": str(data)}
        ).result.id

    seen = {result_id(), result_id()}
    for count, file in enumerate((method, helper, data), 2):
        file.write_text(file.read_text() + "\n# edited")
        seen.add(result_id())
        assert len(seen) == count


def test_no_state_passes_from_one_fold_to_the_next(tmp_path):
    class Hoarder(TableMethod):
        def prepare(self):
            self.seen = []

        def fit(self, train, validation):
            self.seen.append(train)

        def score(self, pairs):
            return [len(self.seen)] * len(pairs)

    assert set(run_untracked(tmp_path, Hoarder, DATASET).predictions().score) == {1}


def test_one_failure_does_not_stop_the_rest(tmp_path):
    class Crashes(Overlap):
        def fit(self, train, validation):
            raise ZeroDivisionError

    requests = [Request(Crashes, DATASET), Request("jacard", DATASET), Request(Overlap, DATASET)]
    crashed, misspelt, finished = run_requests(requests, tmp_path, Settings(), lambda run: None)
    assert (type(crashed), type(misspelt)) == (ZeroDivisionError, UserError)
    assert read_runs(tmp_path) == ([finished], [])


def test_a_damaged_result_is_made_again_from_its_folds(tmp_path, fits):
    first = run_untracked(tmp_path, Overlap, DATASET)
    expected = first.predictions()
    (first.path / "predictions.parquet").write_bytes(b"cut")
    assert run_untracked(tmp_path, Overlap, DATASET).predictions().equals(expected)
    assert fits() == 5


def test_a_full_disk_leaves_the_finished_result_whole(tmp_path, monkeypatch):
    first = run_untracked(tmp_path, Overlap, DATASET)
    write = pd.DataFrame.to_parquet

    def fill_up(frame, path, **options):
        write(frame, path, **options)
        if path.name == "predictions.parquet":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", fill_up)
    with pytest.raises(OSError, match="No space"):
        run_untracked(tmp_path, Overlap, DATASET, Settings(force=True))
    assert read_runs(tmp_path) == ([first], [])
    assert not list(tmp_path.glob(".partial*"))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_leaves_no_half_result_and_resumes(tmp_path, fits, how):
    method, out = f"{toy.__file__}:Overlap", tmp_path / "out"
    process = start(
        *("run", "--method", method, "--dataset", "demo", "--out", out),
        env={"TOY_SECONDS": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until(lambda: fits() >= 3)
    process.send_signal(how)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == {signal.SIGKILL: -9, signal.SIGINT: 130}[how]
    assert read_runs(out) == ([], [])
    before, finished = fits(), len(list(out.glob(".folds/*/[0-9]")))
    resumed = run_untracked(out, method, "demo")
    assert finished >= 2
    assert fits() - before == 5 - finished
    assert resumed.predictions().equals(run_untracked(tmp_path / "whole", method, "demo").predictions())


@pytest.mark.parametrize("kept_after_seconds", [-1, 1000])
def test_retime_replaces_a_disturbed_latency_and_no_score(tmp_path, monkeypatch, kept_after_seconds):
    monkeypatch.setattr(job, "WORTH_KEEPING_SECONDS", kept_after_seconds)
    monkeypatch.setattr(job, "measure_latency", lambda *_: ({"ms_per_pair": 9.0}, True))
    disturbed = run_untracked(tmp_path, "tfidf", DATASET)
    scores = disturbed.predictions()
    assert bool(list(tmp_path.glob(".folds/*/0/state.json"))) == (kept_after_seconds < 0)
    monkeypatch.setattr(job, "measure_latency", lambda *_: ({"ms_per_pair": 2.0}, False))
    assert run_untracked(tmp_path, "tfidf", DATASET).result.latency_contended
    quiet = run_untracked(tmp_path, "tfidf", DATASET, Settings(retime=True))
    assert (quiet.result.latency_contended, quiet.metrics["ms_per_pair"]) == (False, 2.0)
    assert quiet.predictions().equals(scores)


def test_latency_is_measured_without_the_cache(tmp_path):
    calls = set()

    class Watcher(TableMethod):
        def score(self, pairs):
            if len(pairs) == 1:
                calls.add(self.context.use_cache)
            return [0] * len(pairs)

    metrics = run_untracked(tmp_path, Watcher, DATASET).metrics
    assert calls == {False}
    assert {"fit_seconds", "ms_per_pair", "ms_single_p50", "ms_single_p95", "peak_memory_mb"} <= set(metrics)
