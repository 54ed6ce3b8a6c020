"""The built-in lakes, pinned by their counts."""

import pytest

from twinbench.core.registry import find_dataset
from twinbench.datasets.search.santos import family
from twinbench.datasets.search.sotab import markdown_table
from twinbench.datasets.search.ugen import piped_table
from twinbench.tasks.search.audit import audit

# Tables, duplicates, queries, groups and relevant pairs.
COUNTS = {
    "santos": (521, 4, 40, 29, 484),
    "ugen": (1000, 0, 50, 50, 631),
    "t2d": (762, 17, 212, 26, 2706),
    "sotab": (1151, 3, 1151, 17, 121_206),
    "arxiv-lake": (3519, 0, 183, 49, 2214),
    "wikipedia-lake": (2819, 1, 246, 41, 4258),
    "sotab-dev": (1968, 84, 1972, 16, 368_730),
    "arxiv-lake-dev": (376, 0, 224, 41, 763),
    "wikipedia-lake-dev": (102, 0, 36, 11, 325),
}


def counts(name):
    found = audit(find_dataset(name).adapter.load())
    assert found.ceilings["ndcg_at_10"] == pytest.approx(1)
    return found.tables, found.duplicate_tables, found.queries, found.groups, found.relevant_pairs


@pytest.mark.parametrize("name", COUNTS)
def test_counts(mirror, name):
    assert counts(name) == COUNTS[name]
    assert find_dataset(name).adapter.card.development == name.endswith("-dev")


def test_the_demo_lake_needs_no_files(monkeypatch):
    monkeypatch.delenv("TWINBENCH_MIRROR", raising=False)
    assert counts("demo-lake") == (180, 0, 30, 30, 180)


@pytest.mark.parametrize("name", ["sotab", "arxiv-lake", "wikipedia-lake"])
def test_a_development_lake_shares_no_table_with_its_board(mirror, name):
    board, development = (find_dataset(each).adapter.load() for each in (name, f"{name}-dev"))
    assert {table.rows for table in board.lake}.isdisjoint(table.rows for table in development.lake)


def test_an_arxiv_query_ignores_its_own_paper(mirror):
    corpus = find_dataset("arxiv-lake").adapter.load()
    papers = [names[0].split("/")[0] for names in corpus.names]
    for query in corpus.queries:
        own = query.names[0].split("/")[0]
        assert set(query.ignored) == {position for position, paper in enumerate(papers) if paper == own}


def test_tables_between_bars():
    table = piped_table("| a | b |\n|---|:-:|\n\n1 | | 3 \n___ | ___\n4\n")
    assert table.rows == (("a", "b", ""), ("1", "", "3"), ("4", "", ""))
    aligned = (
        "| Column 1 | Column 2 |\n|:---------|---------:|\n| a | b    |        1 |\n| c        |        2 |"
    )
    assert markdown_table(aligned).body == (("a | b", "1"), ("c", "2"))


def test_santos_families():
    assert {family(name) for name in ("deaths_2012_2018_a.csv", "deaths_2012_2018_11.csv")} == {
        "deaths_2012_2018"
    }
