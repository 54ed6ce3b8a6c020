import itertools

import pytest

from support.toy import run_untracked
from twinbench.running.corpora import load_dataset
from twinbench.running.settings import Settings


def test_two_jobs_beside_one(mirror, minilm, tmp_path, speedup):
    load_dataset("arxiv")
    run_untracked(tmp_path / "warm", "cosine", "demo")  # distils the word vectors, where that isn't done yet
    folders = (tmp_path / str(number) for number in itertools.count())

    def with_jobs(jobs):
        return lambda: run_untracked(next(folders), "tabsim", "arxiv", Settings(jobs=jobs))

    two, one = speedup(
        "two jobs beside one: tabsim on arxiv, five folds", with_jobs(2), with_jobs(1), target=1.7, rounds=1
    )
    assert list(two.predictions().score) == pytest.approx(list(one.predictions().score))
