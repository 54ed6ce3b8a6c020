"""An update with one changed file, beside one with none. Each is a whole process."""

import csv
import json
import os
import time
from itertools import count, islice

import pytest

from support.processes import python
from support.slices import distinct_slices
from twinbench.datasets.patterns.wikisql import training_tables

SIZES = [int(size) for size in os.environ.get("TWINBENCH_UPDATE_SIZES", "9000,100000").split(",")]


def write_csv(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)


@pytest.mark.parametrize("size", SIZES)
def test_one_changed_file(mirror, minilm, tmp_path, finding, benchmark, size):
    lake, slices = tmp_path / "lake", distinct_slices(training_tables(), 0)
    for number, rows in enumerate(islice(slices, size)):
        write_csv(lake / str(number // 1000) / f"{number}.csv", rows)
    command, numbers = ("-m", "twinbench", "index", lake, "--index", tmp_path / "index", "--json"), count()
    python(*command)
    unchanged = []

    def change_a_file():
        started = time.perf_counter()
        assert json.loads(python(*command))["embedded"] == 0
        unchanged.append(time.perf_counter() - started)
        write_csv(lake / "0" / f"{next(numbers)}.csv", next(slices))

    report = benchmark.pedantic(lambda: python(*command), setup=change_a_file, rounds=3)
    assert json.loads(report)["embedded"] == 1
    changed = benchmark.stats.stats.min
    finding(
        f"update of {size:,} tables: one changed file, beside none",
        changed / min(unchanged),
        3,
        f"{changed:.2f} s and {min(unchanged):.2f} s",
        at_most=True,
    )
