"""The published boards beside a user's own results, as a whole process."""

import os
import shutil

import pytest

from support.processes import python
from twinbench.reports.published import PUBLISHED, RECORDS, record_files
from twinbench.results.store import RESULT_FILE

OWN_RESULTS = 60
# How many of them are new to the command.
NEW_RESULTS = {"again": 0, "after a run": 1, "after a suite": OWN_RESULTS}


@pytest.mark.parametrize("when", NEW_RESULTS)
def test_the_leaderboard_answers_before_torch_has_loaded(when, tmp_path, empty_cache, speedup):
    # Copies of records from many corpora, so that many boards have a row of the user's.
    records, out = record_files(PUBLISHED / RECORDS), tmp_path / "results"
    for number, record in enumerate(records[:: len(records) // OWN_RESULTS][:OWN_RESULTS]):
        (out / str(number)).mkdir(parents=True)
        shutil.copy(record, out / str(number) / RESULT_FILE)

    def leaderboard():
        for number in range(NEW_RESULTS[when]):
            os.utime(out / str(number) / RESULT_FILE)
        python("-m", "twinbench", "leaderboard", "--published", "--out", out)

    leaderboard()
    what = f"leaderboard, {OWN_RESULTS} own results, {when}, beside torch"
    speedup(what, leaderboard, lambda: python("-c", "import torch"), target=1, plain_rounds=3)
