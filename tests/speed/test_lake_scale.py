"""Indexing, grouping and searching 100,000 and 1,000,000 distinct slices of WikiSQL's tables.

TWINBENCH_LAKE_SIZE sets the larger number.
"""

import json
import os
import random
import subprocess
import time
from contextlib import suppress
from itertools import islice

import numpy as np
import psutil
import pytest

import twinbench
from support.slices import distinct_slices
from support.toy import start
from twinbench.datasets.patterns.wikisql import training_tables

LARGE = int(os.environ.get("TWINBENCH_LAKE_SIZE", 1_000_000))
SMALL, FILES, QUERIES, EXACT_QUERIES = LARGE // 10, 200, 200, 40


def measured(*arguments):
    """A command's output, its seconds, and the most memory that its processes held together, in GB."""
    began, peak = time.perf_counter(), 0
    process = start(*arguments, "--json")
    while True:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            peak = max(
                peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True)))
            )
        with suppress(subprocess.TimeoutExpired):
            output, errors = process.communicate(timeout=0.25)
            assert process.returncode == 0, errors
            return json.loads(output), time.perf_counter() - began, peak / 1e9


@pytest.fixture(scope="module")
def lakes(mirror, minilm, tmp_path_factory):
    """The small lake is the first tenth of the large one."""
    root, slices = tmp_path_factory.mktemp("lakes"), distinct_slices(training_tables(), 0)
    small, large = root / "large" / "small", root / "large"
    small.mkdir(parents=True)
    for number in range(FILES):
        lines = (
            json.dumps({"id": str(n), "rows": rows}) for n, rows in enumerate(islice(slices, LARGE // FILES))
        )
        ((small if number < FILES // 10 else large) / f"{number}.jsonl").write_text("\n".join(lines))
    twinbench.untrained_model(method="sketch")  # its word vectors are made once for a machine
    return {SMALL: small, LARGE: large}


def test_ten_times_the_lake(lakes, tmp_path, benchmark, finding):
    seconds, memory = {}, {}
    for size, lake in lakes.items():
        index = ("--index", tmp_path / str(size))
        report, seconds["index", size], memory["index", size] = measured("index", lake, *index)
        groups, seconds["groups", size], memory["groups", size] = measured("groups", *index)
        assert report["embedded"] == report["tables"] == size
        assert any(group["relation"] == "unionable" for group in groups)
    for step in ("index", "groups"):
        small, large = seconds[step, SMALL], seconds[step, LARGE]
        what = f"{step} of {LARGE:,} tables"
        finding(
            f"{what}: time beside {SMALL:,}",
            large / small,
            12,
            f"{large:.1f} s and {small:.1f} s",
            at_most=True,
        )
        finding(f"{what}: GB, all processes", memory[step, LARGE], 4, at_most=True)

    fresh = list(islice(distinct_slices(training_tables(), 1), 15_000))
    queries = [twinbench.Table.of(rows) for rows in random.Random(0).sample(fresh, QUERIES)]
    indexes, timings = (
        {size: twinbench.TableIndex(tmp_path / str(size)) for size in lakes},
        {SMALL: [], LARGE: []},
    )

    def search_both():
        for size, index in indexes.items():
            began = time.perf_counter()
            assert all(index.search(query) for query in queries)
            timings[size].append(1000 * (time.perf_counter() - began) / QUERIES)

    benchmark.pedantic(search_both, rounds=3)
    small, large = min(timings[SMALL]), min(timings[LARGE])
    detail = f"{large:.2f} ms and {small:.2f} ms"
    finding(f"a warm query on {LARGE:,} tables, beside {SMALL:,}", large / small, 3, detail, at_most=True)

    retriever, asked = indexes[LARGE].retriever, queries[:EXACT_QUERIES]
    recalls = [
        # Slices may tie, so a hit also counts if it scores as the exact tenth does.
        np.sum(np.isin(found, exact) | np.isclose(scores, exact_scores[-1], rtol=0, atol=1e-6)) / len(exact)
        for (found, scores), (exact, exact_scores) in zip(
            retriever.search(asked, 10), retriever.search(asked, 10, exact=True), strict=True
        )
    ]
    finding(f"recall@10 on {LARGE:,} tables, against exact search", float(np.mean(recalls)), 0.95)
