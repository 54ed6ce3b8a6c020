"""Ten times the lake, with the same queries: indexing and searching, each size in a new process."""

import random
from itertools import islice

import pytest
from speed.fold_cost import in_new_process

from twinbench.datasets.patterns.wikisql import training_tables
from twinbench.tasks.search.slices import two_slices
from twinbench.tasks.search.types import Query, SearchCorpus

QUERIES = 50


def lake_of(size, folder):
    """One slice of each of WikiSQL's tables. A query is the other slice of one."""
    tables = random.Random(0).sample(training_tables(), size)
    halves = {str(number): two_slices(table) for number, table in enumerate(tables)}
    asked = {f"q{name}": pair[1] for name, pair in islice(halves.items(), QUERIES)}
    queries = [Query(name, {name[1:]: 1}) for name in asked]
    return SearchCorpus.of(((name, pair[0]) for name, pair in halves.items()), queries, asked, folder=folder)


@pytest.mark.parametrize(
    ("method", "options", "size"),
    [
        ("sketch", {}, 1800),
        ("bm25", {}, 1800),
        ("tfidf", {}, 1800),
        ("tabsim", {"epochs": 1}, 600),
        ("lr", {}, 1800),
    ],
)
def test_ten_times_the_lake(mirror, minilm, benchmark, finding, tmp_path, method, options, size):
    small_seconds, small_mb = in_new_process(method, options, lake_of(size, tmp_path / "small"))
    seconds, mb = benchmark.pedantic(
        in_new_process, (method, options, lake_of(10 * size, tmp_path / "large"))
    )
    what = f"{method} at ten times the lake"
    finding(
        f"{what}: time",
        seconds / small_seconds,
        10,
        f"{seconds:.2f} s beside {small_seconds:.2f} s",
        at_most=True,
    )
    finding(f"{what}: memory", mb / small_mb, 10, f"{mb:.0f} MB beside {small_mb:.0f} MB", at_most=True)
    assert mb < 4096
