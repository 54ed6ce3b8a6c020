"""`index`, `compare` and `search` on the santos files, each as a whole process; and `groups`."""

from itertools import combinations, count
from pathlib import Path

import pytest

import twinbench
from support.processes import python
from twinbench.datasets.download import fetch, repository_files
from twinbench.datasets.search import santos
from twinbench.running.machine import usable_cores

PEERS = Path(__file__).with_name("index_peers.py")


@pytest.fixture(scope="module")
def files(mirror, minilm, tmp_path_factory):
    folder, [archive] = tmp_path_factory.mktemp("santos"), fetch(santos.ARCHIVE)
    for path, content in repository_files(archive, santos.is_read):
        (folder / Path(path).name).write_bytes(content)
    twinbench.untrained_model(method="sketch")  # its word vectors are made once for a machine
    return folder


@pytest.mark.parametrize("cores", sorted({1, usable_cores()}))
@pytest.mark.parametrize(("peer", "title", "target"), [("tfidf", "tf-idf", 2), ("minilm", "MiniLM", 5)])
def test_indexing(files, tmp_path, speedup, cores, peer, title, target):
    if peer == "minilm":
        pytest.importorskip("sentence_transformers")
    jobs = () if cores == usable_cores() else ("--jobs", cores)  # all cores are the default
    command, numbers = ("-m", "twinbench", "index", files, *jobs), count()
    speedup(
        f"index of santos on {cores} core(s), beside pandas and {title}",
        lambda: python(*command, "--index", tmp_path / str(next(numbers)), threads=cores),
        lambda: python(PEERS, peer, files, tmp_path / "peer", threads=cores),
        target=target,
        rounds=2 if peer == "tfidf" else 1,
    )
    assert len(twinbench.TableIndex(tmp_path / "0").search(next(files.iterdir()))) == 10


@pytest.mark.parametrize("command", ["compare", "search"])
def test_a_command_answers_before_torch_has_loaded(files, index, speedup, command):
    by_size = sorted(files.iterdir(), key=lambda file: file.stat().st_size)
    first, second = by_size[len(by_size) // 2 :][:2]
    arguments = (first, second) if command == "compare" else (first, "--index", index)
    speedup(
        f"{command} of a median santos file, beside importing torch",
        lambda: python("-m", "twinbench", command, *arguments),
        lambda: python("-c", "import torch"),
        target=1,
        plain_rounds=3,
    )


@pytest.fixture(scope="module")
def index(files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    twinbench.update_index(files, folder)
    return folder


def test_unionable_groups_on_santos(files, index, benchmark, finding):
    """Against its families: the slices of one source table, by their files' names."""
    groups = benchmark.pedantic(lambda: twinbench.groups(index), rounds=1)
    names = sorted(file.name for file in files.iterdir())
    true = {
        (first, second)
        for first, second in combinations(names, 2)
        if santos.family(first) == santos.family(second)
    }
    found = {
        pair
        for each in groups
        if each.relation == "unionable"
        for pair in combinations(sorted(each.tables), 2)
    }
    both = len(found & true)
    detail = f"precision {both / len(found):.3f}, recall {both / len(true):.3f}"
    finding("unionable groups of santos: pairwise F1", 2 * both / (len(found) + len(true)), 0.9, detail)
    assert {name for each in groups for name in each.tables} <= set(names)
