import random

import pytest

from support.toy_lakes import topic_table, toy_tables
from twinbench.core.errors import UserError
from twinbench.core.perturbations import PERTURBATIONS
from twinbench.core.table import Table
from twinbench.datasets.perturbed import perturbed_corpus
from twinbench.datasets.search import cut
from twinbench.datasets.search.cut import CutLake, abbreviated, cut_lake


def test_a_query_has_rows_that_the_lake_then_lacks():
    tables = toy_tables()
    corpus = cut_lake(tables.items())
    assert len(corpus.queries) == 3 * len(tables)
    assert len({query.group for query in corpus.queries}) == len(tables)
    for query, table in zip(corpus.queries, corpus.query_tables, strict=True):
        [position] = query.relevant
        source, left = tables[corpus.names[position][0]], corpus.lake[position]
        taken = [row for row in source.body if row not in left.body]
        assert len(taken) == len(table.body) == 3
        assert all(any(set(row) <= set(whole) for whole in taken) for row in table.body)
        headers = {"kept": source.header, "abbreviated": map(abbreviated, source.header), "removed": [""]}
        assert set(table.header) <= set(headers[query.kind.removeprefix("headers ")])
    assert {len(table.header) for table in corpus.query_tables} == {2, 3}


def test_names_and_order_decide_nothing_and_the_queries_are_bounded(monkeypatch):
    monkeypatch.setattr(cut, "MOST_SOURCES", 5)
    tables = list(toy_tables().values())
    first = cut_lake((f"a{number}", table) for number, table in enumerate(tables))
    random.Random(0).shuffle(tables)
    assert (
        cut_lake((f"b{number}", table) for number, table in enumerate(tables)).fingerprint
        == first.fingerprint
    )
    assert (len(first.queries), len(first.lake)) == (15, 16)


def test_a_shuffled_copy_loses_the_same_rows_and_is_relevant_too():
    table = topic_table("river", 0)
    copy = Table.of([row[::-1] for row in (table.header, *table.body[::-1], table.body[0])], "Again")
    corpus = cut_lake([("a", table), ("b", copy), ("c", topic_table("bread", 0, 2))])
    assert [len(query.relevant) for query in corpus.queries] == [2, 2, 2]
    left = [{frozenset(row) for row in corpus.lake[each].body} for each in corpus.queries[0].relevant]
    assert left[0] == left[1]
    assert len(left[0]) == 3


def test_abbreviations():
    names = ["Customer name", "orderDate", "Население города", "", "ID"]
    assert list(map(abbreviated, names)) == ["cstm_nm", "ordr_dt", "насе_горо", "", "id"]


def test_too_small_a_lake_is_refused():
    with pytest.raises(UserError, match="4 different rows"):
        cut_lake([("a", topic_table("river", 0, 3)), ("b", topic_table("river", 1, 3))])


def test_perturbing_one_cut_lake_leaves_another_in_the_cache(empty_cache):
    lakes = [CutLake(name).load() for name in ("demo-lake", "demo-text")]
    changed = [perturbed_corpus(lake, PERTURBATIONS["no-captions"]) for lake in lakes]
    assert all(lake.packed.folder.is_dir() for lake in changed)


def test_a_built_in_lake_can_be_cut(empty_cache):
    dataset = CutLake("demo-lake")
    assert "Nobody" in dataset.card.labelled_by
    assert len(dataset.load().lake) == 180
    with pytest.raises(UserError, match="not a lake"):
        CutLake("demo").load()
