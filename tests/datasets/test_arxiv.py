from collections import Counter

import pytest

from support.upstream import write_tar
from twinbench.core.table import Table
from twinbench.datasets.tables.arxiv import Arxiv, ArxivDev, sources
from twinbench.datasets.tables.arxiv.pairs import board, dataset_family
from twinbench.datasets.tables.arxiv.results import (
    PaperResult,
    Results,
    find_table,
    read_results,
    usable_tables,
)


def float_of(*tabulars, caption=r"\caption{Scores}"):
    inside = "".join(rf"\begin{{tabular}}{{ll}}{rows}\end{{tabular}}" for rows in tabulars)
    return rf"\begin{{table}}{caption}{inside}\end{{table}}"


def papers(corpus):
    return {name.partition("/")[0] for name in corpus.tables}


def test_the_board(mirror):
    corpus = Arxiv().load()
    assert (len(corpus.tables), len(corpus.pairs), len({pair.group for pair in corpus.pairs})) == (
        1271,
        1830,
        49,
    )
    assert Counter(Counter((pair.query, pair.label) for pair in corpus.pairs).values()) == {5: 2 * 183}
    assert all(pair.query.partition("/")[0] != pair.candidate.partition("/")[0] for pair in corpus.pairs)
    assert corpus.fingerprint == "c88889999dfaf61f"


def test_the_development_pairs_share_nothing_with_the_board(mirror):
    corpus, dev = Arxiv().load(), ArxivDev().load()
    assert (len(dev.pairs), len({pair.group for pair in dev.pairs})) == (740, 41)
    assert {table.rows for table in dev.tables.values()}.isdisjoint(t.rows for t in corpus.tables.values())
    assert papers(dev).isdisjoint(papers(corpus))


def test_the_whole_repository_and_an_extract_give_one_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "listed_papers", lambda: {"train/1v1", "test1-few-shot-papers/2v3"})
    scores = str(
        [{"LEADERBOARD": {"Task": "Sorting", "Dataset": "Pebbles", "Metric": "F1", "Score": "81.5%"}}]
    )
    tex = float_of(r"a&b\\c&1.0") + float_of(r"Model&F1\\Sieve&81.5")
    listed = {
        "sota/dataset/train/1v1/1v1.tex": b"\xe9" + tex.encode(),
        "sota/dataset/train/1v1/annotations.json": scores,
        "sota/dataset/test1-few-shot-annotations/2v3/annotations.txt": scores,
        "sota/dataset/test1-few-shot-papers/2v3/2v3.tex": tex,
    }
    extract = write_tar(tmp_path / "extract.tar.xz", listed)
    others = {
        "sota/README.md": "",
        "sota/dataset/train/3v1/3v1.tex": tex,
        "sota/dataset/train/1v1/old.tex": "",
    }
    whole = write_tar(tmp_path / "whole.tar.gz", others | dict(reversed(listed.items())))
    changed = write_tar(tmp_path / "changed.tar.gz", listed | {"sota/dataset/train/1v1/1v1.tex": tex})
    assert (
        sources.measure_archive(whole) == sources.measure_archive(extract) != sources.measure_archive(changed)
    )
    assert read_results(whole) == read_results(extract)
    assert set(read_results(whole).results) == {PaperResult("Sorting", "Pebbles", n, f"{n}/1") for n in "12"}


def test_unusable_floats_are_counted_and_spoil_no_other():
    good, dropped = r"a&b\-2pt]c&d", Counter()
    broken = r"\begin{table}\begin{tabular}{l}a\end{table}"
    tex = broken + float_of(good, good) + float_of(good, caption="") + float_of("a&b") + float_of(r"a&&\\b&&")
    assert usable_tables(tex + float_of(good), dropped) == [Table.of(["ab", "cd"], "Scores")]
    assert list(dropped.values()) == [1, 2, 2]


@pytest.mark.parametrize(
    ("cells", "scores", "place"),
    [
        (["70.1", "81.50"], ["81.5"], 1),
        ([".815"], ["0.815"], 0),
        (["81.50.3"], ["81.5 ± 0.3"], 0),
        (["181.5 81.53"], ["81.5"], None),
        (["81.5", "81.5"], ["81.5"], None),
        (["81.5", "81.5 70.1"], ["81.5", "70.1"], 1),
        (["81.5"], ["81.5", "70.1", "60.2"], None),
        (["8.5 815 0.085"], ["8.5", "815", "0.085"], None),
    ],
)
def test_which_table_holds_the_scores(cells, scores, place):
    assert find_table([Table.of([[cell]]) for cell in cells], scores) == place


def test_dissimilar_candidates_share_the_task_but_no_dataset_family():
    sizes = {
        ("Sorting", "Pebbles-10"): 6,
        ("Sorting", "pebbles100"): 5,
        ("Sorting", "Sand"): 5,
        ("Lifting", "Logs"): 6,
    }
    results = [
        PaperResult(task, name, f"{name}:{n}", f"{name}:{n}")
        for (task, name), size in sizes.items()
        for n in range(size)
    ]
    tables = {result.table: Table.of([[result.table]]) for result in results}
    corpus = board(Results(tuple(results), tables, {each.paper: (each.dataset,) for each in results}, {}))
    assert dataset_family("Pebbles-10") == dataset_family("pebbles100")
    assert Counter((pair.candidate.partition(":")[0], pair.label, pair.group) for pair in corpus.pairs) == {
        ("Pebbles-10", True, "Sorting"): 5,
        ("Sand", False, "Sorting"): 5,
    }
