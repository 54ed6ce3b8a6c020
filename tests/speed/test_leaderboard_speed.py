"""The published boards beside a user's own results, as a whole process."""

import os
import shutil

import pytest

from support.processes import python
from twinbench.reports.published import PUBLISHED, RECORDS, record_files
from twinbench.results.store import RESULT_FILE

OWN_RESULTS = 60


@pytest.mark.parametrize("changed", [False, True], ids=["again", "after a run"])
def test_the_leaderboard_answers_before_torch_has_loaded(changed, tmp_path, empty_cache, speedup):
    # Copies of records from every corpus: the worst case, since every board must be ranked anew.
    records, out = record_files(PUBLISHED / RECORDS), tmp_path / "results"
    for number, record in enumerate(records[:: len(records) // OWN_RESULTS][:OWN_RESULTS]):
        (out / str(number)).mkdir(parents=True)
        shutil.copy(record, out / str(number) / RESULT_FILE)

    def leaderboard():
        if changed:
            os.utime(out / "0" / RESULT_FILE)
        python("-m", "twinbench", "leaderboard", "--published", "--out", out)

    leaderboard()
    what = f"leaderboard, {OWN_RESULTS} own results, {'after a run' if changed else 'again'}, beside torch"
    speedup(what, leaderboard, lambda: python("-c", "import torch"), target=1, plain_rounds=3)
