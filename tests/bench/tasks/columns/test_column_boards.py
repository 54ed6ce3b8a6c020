import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from support.toy import InMemory, run_untracked
from twinbench import ColumnCorpus, ColumnMatcher, MatchedTables, Table, UserError, export, sync, train
from twinbench.reports.artifacts import run_plots
from twinbench.reports.tasks import view_of
from twinbench.results.store import read_run
from twinbench.running.external import evaluate_file
from twinbench.testing import ContractViolation, check_method

TABLES = {
    "people": Table.of([["name", "born", "zip"], ["Ada", "1815", "W1"]]),
    "staff": Table.of([["name", "birth", "zip", "zone"], ["Alan", "1912", "W9", "N"]]),
    "rivers": Table.of([["river", "km"], ["Nile", "6650"]]),
}
CORPUS = ColumnCorpus(
    TABLES,
    (
        MatchedTables("people", "staff", ((0, 0), (1, 1), (2, 2)), "a"),
        MatchedTables("rivers", "staff", (), "b"),
    ),
)


class EqualNames(ColumnMatcher):
    """Finds equal names, and prefers zone to birth for born."""

    def score(self, left, right):
        return [[name_score(a, b) for b in right.header] for a in left.header]


def name_score(first, second):
    return {("born", "zone"): 0.6, ("born", "birth"): 0.25}.get((first, second), float(first == second))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_untracked(tmp_path_factory.mktemp("columns"), EqualNames, InMemory(CORPUS))


def test_a_run_has_the_metrics_that_one_works_out_on_paper(run):
    expected = dict.fromkeys(("recall_at_truth", "precision", "recall", "f1"), 2 / 3) | {"mrr": 2.5 / 3}
    assert {name: run.metrics[name] for name in expected} == pytest.approx(expected)
    assert run.metrics["ms_per_column"] > 0
    assert run.result.folds[0].threshold == 0.5
    curves = read_run(run.path).result.curves
    assert curves.recall_at_k.recall[:2] == pytest.approx([2 / 3, 1], abs=1e-6)
    assert curves.precision_recall.precision[::25] == [1, 1, 0.75]
    assert run.result.dataset.audit.chance["recall_at_truth"] == 0.25


def test_its_errors_and_figures_need_no_view_of_their_own(run):
    mistakes = view_of("columns").mistakes(read_run(run.path))
    assert [(each.kind, each.summary) for each in mistakes] == [
        ("Wrong match", "born and zone"),
        ("Missed match", "born and birth"),
    ]
    assert mistakes[1].facts == "score 0.250, rank 2 of 4"
    assert [plot.name for plot in run_plots(run) if plot.draw()] == ["precision-recall", "recall-at-k"]
    declared = run.predictions().query("predicted == 1")
    assert sorted(declared["right_column"]) == ["name", "zip", "zone"]


def test_no_header_is_logged_to_mlflow(run):
    sync(run.path.parent)
    [logged] = run.path.parent.glob("mlartifacts/**/predictions.parquet")
    assert len(pd.read_parquet(logged)) == len(run.predictions())
    assert "zip" not in pd.read_parquet(logged).to_csv() + logged.with_name("result.json").read_text()


def test_an_unjudged_pair_counts_for_nothing(tmp_path):
    pair = replace(CORPUS.pairs[0], judged=((0, 0), (1, 1), (2, 2), (0, 1)))
    run = run_untracked(tmp_path, EqualNames, InMemory(ColumnCorpus(TABLES, (pair,))))
    assert (run.metrics["recall_at_truth"], run.metrics["precision"]) == (1, 1)


@pytest.fixture
def exported(tmp_path):
    export(InMemory(CORPUS), tmp_path / "task")
    lines = (tmp_path / "task" / "tables.jsonl").read_text().splitlines()
    headers = {each["id"]: each["rows"][0] for each in map(json.loads, lines)}
    rows = [
        (left, right, a, b, row, column, name_score(a, b))
        for left, right in pd.read_csv(tmp_path / "task" / "pairs.csv").to_numpy()
        for row, a in enumerate(headers[left])
        for column, b in enumerate(headers[right])
    ]
    names = ["left", "right", "left_column", "right_column", "left_position", "right_position", "score"]
    return pd.DataFrame(rows, columns=names)


def evaluated(frame, folder):
    frame.to_csv(folder / "scores.csv", index=False)
    return evaluate_file(folder / "scores.csv", InMemory(CORPUS), "theirs", folder).metrics


@pytest.mark.parametrize("dropped", ["_column", "_position"])
def test_another_programs_scores_are_judged_as_a_matchers(run, exported, dropped, tmp_path):
    sparse = exported[exported["score"] > 0].drop(columns=[f"left{dropped}", f"right{dropped}"])
    found = evaluated(sparse, tmp_path)
    assert found == pytest.approx({name: run.metrics[name] for name in found})


def test_a_program_may_declare_its_matches_itself(exported, tmp_path):
    found = evaluated(exported.assign(match=exported["score"] == 1, score=exported["score"] - 9), tmp_path)
    assert (found["precision"], found["recall"]) == pytest.approx((1, 2 / 3))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda frame: frame.assign(left=frame["right"]), "Not a pair of tables"),
        (lambda frame: frame.assign(left_position=frame["left_position"] + 1), "count from 0"),
        (lambda frame: frame.assign(right_position=-1), "whole number from 0 to 3"),
        (lambda frame: pd.concat([frame, frame.assign(score=7)]), "another score"),
        (lambda frame: frame[["left", "right", "score"]], "No left column"),
        (lambda frame: frame[:0], "No scores"),
    ],
)
def test_a_mistake_in_the_scores_is_named(exported, change, said, tmp_path):
    with pytest.raises(UserError, match=said):
        evaluated(change(exported), tmp_path)


@pytest.mark.parametrize(
    ("matches", "said"), [((), "No pair of tables has a match"), (((0, -1),), "from 0 to 3")]
)
def test_a_corpus_with_unsound_labels_is_refused(matches, said, tmp_path):
    corpus = ColumnCorpus(TABLES, (MatchedTables("people", "staff", matches, "a"),))
    with pytest.raises(UserError, match=said):
        run_untracked(tmp_path, EqualNames, InMemory(corpus))


def test_train_says_that_a_matcher_needs_none(tmp_path):
    with pytest.raises(UserError, match="--matcher"):
        train("column-names", "demo-columns", tmp_path / "model")
    assert not (tmp_path / "model").exists()


class ByPosition(ColumnMatcher):
    def score(self, left, right):
        return np.eye(len(left.header), len(right.header))


class AsciiOnly(ColumnMatcher):
    def score(self, left, right):
        left, right = ([name.encode("ascii", "ignore") for name in each.header] for each in (left, right))
        return [[float(a == b) for b in right] for a in left]


@pytest.mark.parametrize(("matcher", "said"), [(ByPosition, "another order"), (AsciiOnly, "in Russian")])
def test_the_contract_test_catches(matcher, said):
    with pytest.raises(ContractViolation, match=said):
        check_method(matcher)
