import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.toy_lakes import LetterCounts, topic_table, toy_corpus, toy_tables, toy_truth
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.tasks.search import slices
from twinbench.tasks.search.audit import audit
from twinbench.tasks.search.lake import RecordFile
from twinbench.tasks.search.names import Spellings
from twinbench.tasks.search.types import Query, SearchCorpus
from twinbench.tasks.tables.contract import TableMethod


@given(st.permutations(range(16)))
def test_names_and_order_of_arrival_decide_nothing(numbers):
    tables, expected = toy_tables(), toy_corpus()
    renamed = {name: f"t{number}" for name, number in zip(tables, numbers, strict=True)}
    corpus = SearchCorpus.of(
        sorted((renamed[name], table) for name, table in tables.items()),
        [Query(renamed[q], {renamed[name]: 1 for name in found}) for q, found in toy_truth(tables).items()],
    )
    assert corpus.fingerprint == expected.fingerprint
    assert list(corpus.lake) == list(expected.lake)
    assert list(corpus.query_tables) == list(expected.query_tables)


def test_the_fingerprint_covers_tables_grades_and_groups():
    tables = toy_tables()
    queries = [Query("river_0.csv", {"river_1.csv": 1}), Query("bread_0.csv", {"bread_1.csv": 1})]
    corpora = [
        SearchCorpus.of(tables, queries),
        SearchCorpus.of(tables | {"opera_1.csv": topic_table("opera", 9)}, queries),
        SearchCorpus.of(tables, [replace(queries[0], grades={"river_1.csv": 2}), queries[1]]),
        SearchCorpus.of(tables, [replace(query, group="one") for query in queries]),
    ]
    assert len({corpus.fingerprint for corpus in corpora}) == 4


def test_equal_tables_merge_and_copies_of_a_query_are_ignored():
    query, other = topic_table("river", 0), topic_table("river", 1)
    tables = {"same": query, "retitled": Table("Rivers", query.rows), "a": other, "b": other}
    grades = {"same": 1, "retitled": 1, "a": 2, "b": 0}
    corpus = SearchCorpus.of(tables, [Query("q", grades), Query("a", {"b": 1})], {"q": query})

    [judged] = corpus.queries
    assert {corpus.names[each]: grade for each, grade in judged.relevant.items()} == {("a", "b"): 2}
    assert {corpus.names[each] for each in judged.ignored} == {("same",), ("retitled",)}
    found = audit(corpus)
    assert (found.tables, found.duplicate_tables, found.relevant_pairs) == (3, 1, 1)
    assert found.dropped == {"queries with no relevant table": 1}


def test_long_tables_with_one_sample_stay_apart():
    tables = {
        name: replace(topic_table("river", 0), sampled_from=9, checksum=n) for n, name in enumerate("ab")
    }
    assert len(SearchCorpus.of(tables, [Query("a", {"b": 1})]).lake) == 2


def test_a_lake_on_disk_pickles_as_its_path_and_hides_sheet_names(tmp_path):
    tables = {"a": replace(topic_table("river", 0, 2000), sheet="Rivers"), "b": topic_table("river", 1)}
    corpus = SearchCorpus.of(tables, [Query("a", {"b": 1})], folder=tmp_path)
    sent = pickle.dumps(corpus)
    assert len(sent) < 1500
    assert set(pickle.loads(sent).lake) == set(tables.values())
    assert [table.sheet for table in corpus.lake] == ["", ""]


@pytest.mark.parametrize("records", [[b""], [b"", b"ab", b"", b"c"]])
def test_records_may_be_empty(tmp_path, records):
    stored = RecordFile.write(tmp_path, records)
    assert [stored[position] for position in range(len(stored))] == records


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (Query("nowhere", {"river_1.csv": 1}), "has no table"),
        (Query("river_0.csv", {"nowhere": 1}), "'nowhere', which isn't in the lake"),
        (Query("river_0.csv", {"river_1.csv": np.nan}), "finite"),
        (Query("river_0.csv", {"river_0.csv": 1}), "No query has a relevant table"),
    ],
)
def test_bad_judgments_are_refused(query, message):
    with pytest.raises(UserError, match=message):
        SearchCorpus.of(toy_tables(), [query])


def test_a_learner_gets_bounded_pairs_of_disjoint_slices(monkeypatch):
    monkeypatch.setattr(slices, "MOST_TABLES_TO_LEARN_FROM", 20)
    lake = [topic_table(f"topic{number}", 0, 300) for number in range(50)]
    train, validation = slices.training_pairs(lake, TableMethod)

    def topic(table):
        return (
            next(cell for cell in table.header + table.body[0] if "topic" in cell).split()[0].split("0x")[0]
        )

    assert (len(train), len(validation), train.labels.mean()) == (34, 6, 0.5)
    assert not {topic(each) for each in train.tables} & {topic(each) for each in validation.tables}
    for (left, right), label in zip(train.pairs, train.labels, strict=True):
        assert (topic(left) == topic(right)) == label
        codes = [{cell for row in table.body for cell in row if "x" in cell} for table in (left, right)]
        assert len(left.body) == slices.MOST_ROWS
        assert not codes[0] & codes[1]


def test_a_method_without_labels_gets_the_tables_and_a_learner_needs_four():
    lake = list(toy_tables().values())
    assert slices.training_pairs(lake, LetterCounts)[0].tables == lake
    with pytest.raises(UserError, match="at least four"):
        slices.training_pairs(lake[:3], TableMethod)


@pytest.mark.parametrize(
    ("typed", "fits"),
    [
        ("a.csv", ["a.csv"]),
        ("a", ["a.csv"]),
        ("datalake\\sub\\A.CSV", ["sub/a.csv"]),
        ("v1.2", ["v1.2.csv"]),
        ("book.xlsx", ["book.xlsx#1", "book.xlsx#2"]),
        ("cafe\u0301.csv", ["café.csv"]),
        ("v1", []),
        ("ｖ1.2", ["v1.2.csv"]),
        ("B", ["sub/b.csv"]),
        ("elsewhere/b.csv", []),
        ("rivers", ["sub/rivers.csv.gz"]),
        ("sub/rivers.csv", ["sub/rivers.csv.gz"]),
    ],
)
def test_spellings(typed, fits):
    ids = ["a.csv", "sub/a.csv", "sub/b.csv", "v1.2.csv", "book.xlsx#1", "book.xlsx#2", "café.csv"]
    assert Spellings([*ids, "sub/rivers.csv.gz"]).fits(typed) == fits
