"""Top-k scores, on a corpus small enough to work out by hand."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from support.toy import InMemory, run_untracked
from support.toy_sql import toy_examples, write_examples
from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError
from twinbench.datasets.folder import FolderDataset
from twinbench.datasets.readers.records import read_records
from twinbench.tasks.patterns import metrics
from twinbench.tasks.patterns.contract import Matches, PatternMethod
from twinbench.tasks.patterns.ranking import Ranker, find_corrections
from twinbench.tasks.patterns.task import TASK, PatternOptions
from twinbench.tasks.patterns.types import Asked, PatternCorpus, Question

ROWS = [  # part, text, pattern, skeleton
    *(
        ("train", f"k{n}", pattern, " ".join(pattern))
        for n, pattern in enumerate(["ab", "ac", "ab", "xy", "ac", "zz"])
    ),
    ("train", "k6", "", None),
    ("dev", "k0 0.5", "ab", "a b"),
    ("test", "k0 0.1", "ab", "a b"),
    ("test", "k3 0.2", "ac", "a c"),  # this question has two queries
    ("test", "k3 0.2", "xy", "x y"),
    ("test", "k5 0.9", "zq", "z q"),
    ("test", "k1 0.8", "", None),
]
CORPUS = PatternCorpus(
    ("first", "second"),
    tuple(
        Question(str(n), text, tuple(p), text, part, skeleton=s) for n, (part, text, p, s) in enumerate(ROWS)
    ),
)


class Told(PatternMethod):
    """A question names its match and the distance."""

    def fit(self, pool):
        self.texts = pool.texts

    def match(self, texts):
        assert "k0 0.5" not in texts or len(set(texts)) == 1, "dev and test share a batch"
        nearest, distances = zip(*map(str.split, texts), strict=True)
        return Matches([self.texts.index(each) for each in nearest], list(map(float, distances)))


def test_the_scores_of_a_method_that_only_matches(tmp_path):
    run = run_untracked(tmp_path, Told, InMemory(CORPUS))
    assert run.metrics["accuracy_all"] == run.metrics["hit_at_5"] == 3 / 4
    assert run.metrics["similarity_at_1"] == pytest.approx((3 + 1 / 3) / 4)
    # The first row is filled with ab, ac, ac and one unlike; the next two with ab, ab, ac, ac.
    assert run.metrics["similarity_at_5"] == pytest.approx((8 / 3 + 2 * 11 / 3 + 1 / 3) / 20)
    assert run.metrics["rejection_auc"] == roc_auc_score([0, 0, 0, 0, 1], [0.1, 0.2, 0.2, 0.9, 0.8])
    assert (run.metrics["rejected"], run.metrics["wrongly_rejected"]) == (2 / 5, 0)
    audit = run.result.dataset.audit
    assert (audit.unanswerable, audit.questions_with_several_patterns) == (2, 2)
    assert audit.ceilings["accuracy_all"] == 3 / 4
    assert audit.ceilings["similarity_at_5"] == pytest.approx(run.metrics["similarity_at_5"], abs=1e-6)
    sums = {name: np.sum(column) for name, column in run.result.groups.counts.items()}
    for name, value in TASK.metrics_from_counts(sums).items():
        assert value == pytest.approx(run.metrics[name], abs=1e-5)


@pytest.mark.parametrize(
    "given", [([[0, 0]], [[1, 2]]), ([[0, 1]], [[2, 1]]), ([[0, 2]], [[1, 2]]), ([0], [1])]
)
def test_a_ranking_that_breaks_the_contract_is_refused(given):
    class Fixed(Told):
        def rank(self, questions, k):
            return Matches(*given)

    with pytest.raises(UserError, match=r"Fixed\.rank\(\) must return"):
        Ranker(Fixed(Config(), Context()), [("a",), ("b",)]).rank([Asked("q")], 2)


@pytest.mark.parametrize("levels", [4, 10**6])
def test_shares_have_the_metric_as_their_mean_and_give_its_standard_error(levels):
    random, values, errors = np.random.default_rng(0), [], []
    for _ in range(300):
        distances = random.integers(levels, size=400) / levels
        correct = random.random(400) > distances
        shares = np.array(
            [metrics.aurc_shares(correct, distances), metrics.accuracy_at_shares(correct, distances)]
        )
        aurc = 1 - metrics.accuracy_by_count(correct, distances).mean()
        values.append([aurc, metrics.accuracy_at(correct, distances, 0.65)])
        assert shares.mean(axis=1) == pytest.approx(values[-1])
        errors.append(shares.std(axis=1) / 20)
    assert np.mean(errors, axis=0) == pytest.approx(np.std(values, axis=0), rel=0.15)


def test_another_program_ranks_in_every_fold(tmp_path):
    corpus = TASK.canonical(FolderDataset(write_examples(tmp_path / "data", toy_examples(60))).load())
    folds = TASK.folds(corpus, corpus.split, Told, PatternOptions())
    TASK.exchange.export(corpus, folds, tmp_path)
    rows = [json.loads(line) for line in (tmp_path / "questions.jsonl").read_text().splitlines()]
    assert {(row["sql"], row["skeleton"], row["pattern"]) for row in rows if row["split"] == "test"} == {
        (None,) * 3
    }
    lines = ["question,nearest,distance"]
    for asked in (row for row in rows if row["split"] != "train"):
        known = [row for row in rows if (row["split"], row["fold"]) == ("train", asked["fold"])]
        lines += [f"{asked['id']},{row['id']},{int(row['text'][:3] != asked['text'][:3])}" for row in known]
    (tmp_path / "matches.csv").write_text("\n".join(lines))
    raw = TASK.exchange.read(corpus, folds, tmp_path / "matches.csv", read_records)
    judged = TASK.evaluate(corpus, corpus.split, list(zip(folds, raw, strict=True)), Told, PatternOptions())
    assert [fold.metrics["similarity_at_5"] for fold in judged.folds] == [1] * 5


class InOrder(Told):
    """Ranks the pool by position."""

    def rank(self, questions, k):
        positions = np.tile(np.arange(k), (len(questions), 1))
        return Matches(positions, positions / 1000)


def test_any_method_is_kept_to_the_questions_database():
    databases = ["big"] * 990 + ["small", "late"] * 2 + ["late"] * 6
    ranker = Ranker(InOrder(Config(), Context()), [("a",)] * 1000, databases)
    found = ranker.rank([Asked("q", None, name) for name in ("late", "small", "big", "new", None)], 3)
    assert found.nearest.tolist() == [[991, 993, 994], [990, 992, -1], *[[0, 1, 2]] * 3]
    assert found.distance[0].tolist() == [0.991, 0.993, 0.994]


def test_a_match_from_another_database_gives_way_to_the_likest_pattern_of_its_own():
    method = Told(Config(), Context())
    method.texts = ["k0"]
    ranker = Ranker(method, [("a", "b"), ("x", "y"), ("a", "c")], ["other", "own", "own"])
    found = ranker.rank([Asked("k0 0.3", None, "own")], 2)
    assert (found.nearest.tolist(), found.distance.tolist()) == ([[2, 1]], [[0.3, 0.3]])


def test_a_correction_comes_before_what_it_corrects():
    texts, databases = ["How many?", "Which?", "how many", "How many?", "How many?"], [*"aaaba"]
    corrections = find_corrections(texts, databases, added=[4, 3, 2])
    ranker = Ranker(InOrder(Config(), Context()), [("a",)] * 5, databases, corrections)
    assert ranker.rank([Asked("q")], 5).nearest.tolist() == [[2, 4, 0, 1, 3]]
    assert ranker.rank([Asked("q")], 1).nearest.tolist() == [[2]]


def test_a_folder_with_sql_is_ranked_by_its_examples(tmp_path):
    rows = [
        "question,sql,db_id,split",
        "k0,SELECT a FROM t,own,train",
        "k1,SELECT MAX(b) FROM u,own,train",
        "k2,SELECT c FROM t,other,train",
        "k0 0.5,SELECT b FROM t,own,dev",
        "k2 0.1,SELECT a FROM t WHERE c > b,own,test",
        "k2 0.2,SELECT c FROM t,unseen,test",
    ]
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "questions.csv").write_text("\n".join(rows))
    run = run_untracked(tmp_path, Told, FolderDataset(tmp_path / "data"))
    # The first finds a, b and t in its own database, but not c. The second has no examples of its own.
    assert run.metrics["schema_recall_at_5"] == (3 / 4 + 0) / 2
    assert run.metrics["example_score"] == pytest.approx((3 / 8 + run.metrics["similarity_at_5"]) / 2)
    assert run.result.track.main_metric == "example_score"
    assert run.result.dataset.audit.ceilings["schema_recall_at_5"] == 3 / 8


def test_the_ceilings_count_only_the_examples_that_a_question_can_be_given(tmp_path):
    rows = [
        "question,sql,db_id,split",
        "k0,SELECT a FROM t,own,train",
        "k1,SELECT MAX(b) FROM u,other,train",
        "k0 0.5,SELECT b FROM t,own,dev",
        "k1 0.9,SELECT MAX(a) FROM t,own,test",  # its pattern is known, but only in another database
        "k1 0.8,SELECT MAX(c) FROM v,unseen,test",
    ]
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "questions.csv").write_text("\n".join(rows))
    run = run_untracked(tmp_path, Told, FolderDataset(tmp_path / "data"))
    ceilings = run.result.dataset.audit.ceilings
    assert ceilings["accuracy_all"] == run.metrics["accuracy_all"] == 1 / 2
    for name in ("similarity_at_1", "similarity_at_5"):
        assert ceilings[name] == pytest.approx(run.metrics[name], abs=1e-6)
    assert (run.metrics["rejected"], run.metrics["wrongly_rejected"]) == (1, 1 / 2)


def test_a_disjoint_board_is_audited_without_the_training_questions_that_it_drops():
    rows = [("train", "k0", "a"), ("train", "k1", "b"), ("dev", "k2", "a"), ("test", "k1", "b")]
    corpus = PatternCorpus(("only",), tuple(Question(p + t, t, (k,), p + t, p) for p, t, k in rows))
    own, disjoint = TASK.audit(corpus), TASK.split_audit(corpus, "disjoint")
    assert (own.train, own.ceilings["accuracy_all"]) == (2, 1)
    assert (disjoint.train, disjoint.ceilings["accuracy_all"]) == (1, 0)
