"""The search task through the runner, and other programs' rankings."""

import json
import pickle

import numpy as np
import pytest

from support.toy import run_untracked
from support.toy_lakes import (
    Given,
    LetterCounts,
    SharedCells,
    made,
    topic_table,
    toy_corpus,
    toy_tables,
    toy_truth,
)
from twinbench.core.errors import UserError
from twinbench.core.registry import find_dataset, methods
from twinbench.datasets.readers.records import read_records
from twinbench.running.cost import Stopwatch
from twinbench.tasks.search.audit import audit
from twinbench.tasks.search.contract import Hits, Retriever
from twinbench.tasks.search.evaluation import evaluate
from twinbench.tasks.search.exchange import SearchExchange, quoted_runs
from twinbench.tasks.search.metrics import NAMES
from twinbench.tasks.search.ranking import checked_search
from twinbench.tasks.search.task import TASK
from twinbench.tasks.search.types import Query, SearchCorpus
from twinbench.testing import ContractViolation, check_method


def judged(method, corpus):
    retriever, [fold] = TASK.adapt(made(method)), TASK.folds(corpus, "lake", method, None)
    TASK.fit(retriever, corpus, fold)
    raw = TASK.predict(retriever, corpus, fold)
    return raw, evaluate(corpus, raw, TASK.query_properties(corpus))


class AllEqual(Retriever):
    def index(self, lake):
        self.size = len(lake)

    def search(self, queries, k):
        return [Hits.best(np.zeros(self.size), k) for _ in queries]


def test_a_run_has_every_metric(tmp_path):
    run = run_untracked(tmp_path, SharedCells, Given(toy_corpus()))
    assert run.metrics["ndcg_at_10"] == pytest.approx(1)
    assert run.metrics["precision_at_10"] == pytest.approx(0.3)
    assert all(run.metrics[name] > 0 for name in ("ms_per_table", "ms_per_query", "index_mb"))
    predictions = run.predictions()
    assert len(predictions) == 4 * 15
    assert (predictions["query"] != predictions["candidate"]).all()


def test_constant_and_a_tie_past_k_score_as_a_random_order():
    corpus = toy_corpus(per_topic=300)
    chance = audit(corpus).chance
    assert chance["ndcg_at_10"] == pytest.approx(299 / 1199, abs=1e-6)
    for method in (methods().load("constant"), AllEqual):
        raw, evaluation = judged(method, corpus)
        assert evaluation.folds[0].metrics == pytest.approx(chance, abs=1e-6)
        assert len(raw) <= 4 * (100 + 299 + 1)


def test_judgments_change_no_ranking():
    tables = toy_tables()
    others = [Query(query, {"opera_3.csv": 2, "river_2.csv": 1}) for query in toy_truth(tables)]
    first, second = (
        judged(SharedCells, corpus)[1].predictions
        for corpus in (toy_corpus(), SearchCorpus.of(tables, others))
    )
    assert first.drop(columns="grade").equals(second.drop(columns="grade"))
    assert not first["grade"].equals(second["grade"])


def test_an_untrained_embedder_reads_each_table_once(tmp_path):
    corpus = find_dataset("demo-lake").adapter.load()
    LetterCounts.embedded.clear()
    run_untracked(tmp_path, LetterCounts, "demo-lake")
    assert sorted(table.digest for table in LetterCounts.embedded) == sorted(
        table.digest for table in (*corpus.lake, *corpus.query_tables)
    )


def test_timing_in_another_process_reads_only_a_sample_again(monkeypatch):
    corpus, retriever = toy_corpus(per_topic=100), TASK.adapt(made(LetterCounts))
    [fold] = TASK.folds(corpus, "lake", LetterCounts, None)
    TASK.predict(retriever, corpus, fold)
    arrived, read = pickle.loads(pickle.dumps(retriever)), []
    monkeypatch.setattr(arrived, "read", lambda tables: read.extend(tables))
    costs = TASK.measure(arrived, corpus, fold, Stopwatch("cpu", 1, fit_seconds=4.0))
    assert len(read) == 65
    assert costs["ms_per_table"] > 4000 / 400


def test_ignored_tables_leave_a_full_ranking():
    tables = toy_tables(per_topic=100)
    rivers = frozenset(name for name in tables if name.startswith("river"))
    _, evaluation = judged(
        SharedCells, SearchCorpus.of(tables, [Query("river_0.csv", {"opera_1.csv": 1}, None, rivers)])
    )
    ranked = evaluation.predictions.dropna()
    assert ranked["rank"].tolist() == list(range(1, 101))
    assert not rivers & set(ranked["candidate"])


def test_the_worst_query_stands_beside_its_wrong_and_missed_tables():
    queries = [
        Query("river_0.csv", {"opera_1.csv": 1}),
        Query("bread_0.csv", {f"bread_{n}.csv": 1 for n in (1, 2, 3)}),
    ]
    [error] = judged(SharedCells, SearchCorpus.of(toy_tables(), queries))[1].examples.errors
    assert error.query.id == "river_0.csv"
    assert [(hit.rank, hit.table.id[:5]) for hit in error.wrong] == [(1, "river"), (2, "river"), (3, "river")]
    assert [hit.table.id for hit in error.missed] == ["opera_1.csv"]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([], "0 answers to 1 query"),
        ([([0, 0], [2, 1])], "twice"),
        ([([0, 9], [2, 1])], "from 0 to 4"),
        ([([2.0, 1.0], [0, 1])], "whole number"),
        ([([0, 1], [1, 2])], "highest score"),
        ([([0], [np.nan])], "finite"),
        ([[0, 1, 2]], "positions, scores"),
    ],
)
def test_a_malformed_answer_is_refused(answers, message):
    retriever = made(SharedCells)
    retriever.search = lambda queries, k: answers
    with pytest.raises(UserError, match=message):
        checked_search(retriever, [topic_table("river", 0)], 3, 5)


class KeepsItsFirstLake(SharedCells):
    def index(self, lake):
        if not hasattr(self, "cells"):
            super().index(lake)


class SwayedByTheBatch(SharedCells):
    def search(self, queries, k):
        return [Hits(positions, scores * len(queries)) for positions, scores in super().search(queries, k)]


def test_the_contract_test_passes_the_simplest_retriever_and_catches_faults():
    check_method(SharedCells)
    for faulty, when in ((KeepsItsFirstLake, "lake"), (SwayedByTheBatch, "asked alone")):
        with pytest.raises(ContractViolation, match=when):
            check_method(faulty)


def scores_of(corpus, file):
    [raw] = SearchExchange().read(corpus, [], file, read_records)
    return evaluate(corpus, raw, TASK.query_properties(corpus))


def test_a_program_that_ranks_the_export_scores_as_the_retriever_does(tmp_path, cli):
    assert cli("export", "--dataset", "demo-lake", "--to", tmp_path / "out")[0] == 0
    tables, queries = (
        [json.loads(line) for line in (tmp_path / "out" / name).read_text().splitlines()]
        for name in ("tables.jsonl", "queries.jsonl")
    )
    assert {key for record in tables + queries for key in record} == {"id", "caption", "rows"}
    cells = {record["id"]: {cell for row in record["rows"] for cell in row} for record in tables + queries}
    lines = [
        f"{q['id']} Q0 {t['id']} 0 {len(cells[q['id']] & cells[t['id']])} mine"
        for q in queries
        for t in tables
    ]
    (tmp_path / "mine.run").write_text("\n".join(lines))

    status, _, errors = cli(
        "evaluate", tmp_path / "mine.run", "--dataset", "demo-lake", "--name", "mine", "--out", tmp_path / "r"
    )
    assert status == 0, errors
    corpus = find_dataset("demo-lake").adapter.load()
    expected = judged(SharedCells, corpus)[1].folds[0].metrics
    assert scores_of(corpus, tmp_path / "mine.run").folds[0].metrics == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.run", b"my river.csv Q0 my river.csv 1 9 x\r\nmy river.csv Q0 other one.csv 2 5e-1 x\r\n"),
        ("a.txt", "my%20river.csv\t0\tother%20one\t1\t0.5\tx\n".encode("utf-16")),
        ("a.csv", b"query;candidate;score\nmy river;other one.csv;0,5\n"),
    ],
)
def test_a_run_may_use_the_lakes_own_names(tmp_path, name, content):
    tables = toy_tables() | {
        "my river.csv": topic_table("river", 7),
        "other one.csv": topic_table("river", 8),
    }
    corpus = SearchCorpus.of(
        tables, [Query("my river.csv", {"other one.csv": 1}), Query("bread_0.csv", {"bread_1.csv": 1})]
    )
    (tmp_path / name).write_bytes(content)
    evaluation = scores_of(corpus, tmp_path / name)
    assert evaluation.folds[0].metrics["ndcg_at_10"] == 0.5
    assert evaluation.notes[0] == "1 of 2 queries has no hits, and scores 0."
    longest = "2 tables" if name == "a.run" else "1 table"
    assert evaluation.notes[1].startswith(f"No ranking is longer than {longest},")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No hits"),
        ("river_0.csv river_1.csv 1", "line 1: .* isn't a line of a TREC run"),
        ("\nriver_0.csv Q0 nowhere 1 1 x", "line 2: 'nowhere' is no table"),
        ("nowhere Q0 river_1.csv 1 1 x", "'nowhere' is no query"),
        ("river_0.csv Q0 river_1.csv 1 nan x", "finite"),
        ("river_0.csv Q0 river_1.csv 1 2 x\nriver_0.csv Q0 river_1.csv 2 1 x", "another score"),
    ],
)
def test_a_bad_run_is_refused(tmp_path, text, message):
    (tmp_path / "bad.run").write_text(text)
    with pytest.raises(UserError, match=message):
        scores_of(toy_corpus(), tmp_path / "bad.run")


@pytest.mark.parametrize(
    ("per_topic", "listed", "left_out"),
    [
        (30, 100, set()),  # one of them is the query itself, which is taken out
        (30, 99, {"recall_at_100"}),
        (30, 10, {"recall_at_100"}),
        (30, 5, set(NAMES) - {"ndcg_at_10"}),
        (2, 8, set()),  # the whole lake
    ],
)
def test_a_metric_that_looks_further_than_a_run_lists_is_left_out(tmp_path, per_topic, listed, left_out):
    corpus = toy_corpus(per_topic=per_topic)
    lines = []
    for query in corpus.queries:
        ranking = list(dict.fromkeys([*query.ignored, *range(len(corpus.names))]))[:listed]
        lines += [
            f"{query.id} Q0 {corpus.contents.ids[each]} 0 {-rank} x" for rank, each in enumerate(ranking)
        ]
    (tmp_path / "a.run").write_text("\n".join(lines))
    evaluation = scores_of(corpus, tmp_path / "a.run")
    assert set(NAMES) - set(evaluation.folds[0].metrics) == left_out
    assert set(NAMES) - set(evaluation.groups.counts) == left_out
    assert evaluation.curves.by_rank.k[-1] == (listed if left_out else 100)


def test_the_quoted_rankings_on_ugen(mirror):
    corpus = find_dataset("ugen").adapter.load()
    properties = TASK.query_properties(corpus)
    found = {
        run.name: evaluate(corpus, run.raw[0], properties).folds[0].metrics for run in quoted_runs(corpus)
    }
    assert not any("recall_at_100" in each for each in found.values())
    assert {name: [round(each[metric], 3) for metric in NAMES[:2]] for name, each in found.items()} == {
        "Starmie (quoted)": [0.771, 0.696],
        "SANTOS (quoted)": [0.720, 0.644],
        "D3L (quoted)": [0.306, 0.252],
    }
