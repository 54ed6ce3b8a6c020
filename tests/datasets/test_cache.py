from concurrent.futures import ThreadPoolExecutor

import pytest

from twinbench.core.table import Table
from twinbench.datasets import cache
from twinbench.datasets.cache import cached
from twinbench.datasets.patterns.demo import DemoPatterns
from twinbench.datasets.tables.demo import DemoTables


@pytest.fixture
def builds(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "code_version", lambda module: "first version")
    return []


def load(builds, *inputs):
    def prepare():
        builds.append(inputs)
        return [Table.of([["lake", "湖 \ud83d"]], "Depth 12")]

    return cached("lakes", list[Table], prepare, *inputs)


@pytest.mark.parametrize("dataset", [DemoTables, DemoPatterns])
def test_a_corpus_comes_back_as_it_was(empty_cache, dataset):
    corpus = dataset().load()
    assert cached("demo", type(corpus), dataset().load) == corpus


def test_concurrent_commands_prepare_once(builds):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(load, [builds] * 4)) == [[Table.of([["lake", "湖 \ud83d"]], "Depth 12")]] * 4
    assert len(builds) == 1


def test_other_sources_or_other_code_prepare_again(builds, monkeypatch):
    load(builds, "a")
    load(builds, "b")
    load(builds, "a")
    monkeypatch.setattr(cache, "code_version", lambda module: "second version")
    load(builds, "a")
    assert builds == [("a",), ("b",), ("a",)]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b"", lambda b: b.replace(b"Depth 12", b"Depth 13")]
)
def test_a_damaged_cache_is_rebuilt(builds, empty_cache, damage):
    first = load(builds)
    (path,) = empty_cache.rglob("*.jsonl")
    path.write_bytes(damage(path.read_bytes()))
    assert load(builds) == first
    assert len(builds) == 2
