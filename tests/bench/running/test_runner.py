import errno
import os
import signal
import threading

import pandas as pd
import pytest

from support import toy
from support.toy import InMemory, Overlap, random_corpus, run_untracked, start, wait_until
from twinbench.core.errors import UserError
from twinbench.results.store import read_runs
from twinbench.running import job
from twinbench.running.cost import Stopwatch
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
def test_retime_replaces_a_disturbed_latency_and_no_score(
    tmp_path, monkeypatch, empty_cache, kept_after_seconds
):
    monkeypatch.setattr(job, "WORTH_KEEPING_SECONDS", kept_after_seconds)
    monkeypatch.setattr(Stopwatch, "latency", lambda *_: {"ms_per_pair": 9.0})
    monkeypatch.setattr(Stopwatch, "disturbed", lambda _: True)
    disturbed = run_untracked(tmp_path, "tfidf", DATASET)
    scores = disturbed.predictions()
    assert bool(list(empty_cache.glob("fitted/*"))) == (kept_after_seconds < 0)
    monkeypatch.setattr(Stopwatch, "latency", lambda *_: {"ms_per_pair": 2.0})
    monkeypatch.setattr(Stopwatch, "disturbed", lambda _: False)
    assert run_untracked(tmp_path, "tfidf", DATASET).result.latency_contended
    quiet = run_untracked(tmp_path, "tfidf", DATASET, Settings(retime=True))
    assert (quiet.result.latency_contended, quiet.metrics["ms_per_pair"]) == (False, 2.0)
    assert quiet.predictions().equals(scores)
    assert not list(empty_cache.glob("fitted/*"))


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


def test_an_untrained_embedder_reads_each_table_once_and_no_test_table_beside_a_training_one(tmp_path):
    batches = []

    class Counting(toy.Letters):
        def embed(self, tables):
            if self.context.use_cache:
                batches.append(list(tables))
            return super().embed(tables)

    corpus = DATASET.corpus
    run = run_untracked(tmp_path, Counting, DATASET)
    originals = set(corpus.tables.values())
    read = [table for batch in batches for table in batch if table in originals]
    assert len(read) == len(set(read)) == len(originals)
    for _, fold in run.predictions().groupby("fold"):
        tested = {corpus.tables[name] for name in {*fold["query"], *fold.candidate}}
        assert all(len({table in tested for table in originals & {*batch}}) <= 1 for batch in batches)


def test_a_method_that_cannot_be_copied_is_told_why(tmp_path):
    class Connected(Overlap):
        def prepare(self):
            self.lock = threading.Lock()

    with pytest.raises(UserError, match=r"can't be copied.*lock"):
        run_untracked(tmp_path, Connected, DATASET)


def test_a_dataset_object_need_not_be_hashable(tmp_path):
    class Compared(InMemory):
        __hash__ = None

    assert run_untracked(tmp_path, "constant", Compared(DATASET.corpus)).metrics["auc"] == 0.5


def test_a_damaged_kept_fit_is_made_again_and_an_abandoned_one_goes(tmp_path, monkeypatch, empty_cache):
    (empty_cache / "fitted").mkdir(parents=True)
    (abandoned := empty_cache / "fitted" / "abandoned.pickle").touch()
    os.utime(abandoned, (0, 0))
    monkeypatch.setattr(job, "WORTH_KEEPING_SECONDS", -1)
    monkeypatch.setattr(Stopwatch, "disturbed", lambda _: True)
    run_untracked(tmp_path, "constant", DATASET)
    [kept] = empty_cache.glob("fitted/*")
    assert kept != abandoned
    kept.write_bytes(b"cut")
    monkeypatch.setattr(Stopwatch, "disturbed", lambda _: False)
    assert not run_untracked(tmp_path, "constant", DATASET, Settings(retime=True)).result.latency_contended


@pytest.mark.parametrize("counts", [{"jobs": -1}, {"threads": 0}])
def test_settings_refuse_fewer_than_one_job_or_thread(counts):
    with pytest.raises(UserError, match="must be 1 or more"):
        Settings(**counts)
