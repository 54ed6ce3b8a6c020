from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as reference

from support.toy import InMemory, Overlap, random_corpus, run_untracked
from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.tables.jaccard import Jaccard
from twinbench.tasks.tables.contract import TableEmbedder, TableMethod


def test_metrics_follow_from_the_stored_predictions(tmp_path):
    run = run_untracked(tmp_path, Overlap, InMemory(random_corpus()))
    folds = [fold for _, fold in run.predictions().groupby("fold")]
    assert list(folds[0].columns[:7]) == [
        "fold",
        "query",
        "candidate",
        "label",
        "grade",
        "score",
        "predicted",
    ]
    assert run.metrics["f1"] == pytest.approx(
        np.mean([reference.f1_score(f.label, f.predicted, average="macro") for f in folds])
    )
    assert run.metrics["auc"] == pytest.approx(
        np.mean([reference.roc_auc_score(f.label, f.score) for f in folds])
    )
    by_fold = [
        [reference.ndcg_score([q.grade], [q.score], k=5) for _, q in f.groupby("query")] for f in folds
    ]
    assert run.metrics["ndcg_at_5"] == pytest.approx(np.mean([np.mean(queries) for queries in by_fold]))


def test_queries_with_no_relevant_candidate_are_left_out_and_counted(tmp_path):
    corpus = random_corpus()
    pairs = tuple(replace(pair, grade=0) if pair.query == "q0" else pair for pair in corpus.pairs)
    folds = run_untracked(tmp_path, Overlap, InMemory(replace(corpus, pairs=pairs))).result.folds
    assert [sum(fold.sizes[name] for fold in folds) for name in ("queries", "queries_left_out")] == [11, 1]


def test_the_random_split_has_no_ndcg(tmp_path):
    metrics = run_untracked(tmp_path, Overlap, InMemory(random_corpus()), split="random").metrics
    assert "auc" in metrics
    assert "ndcg_at_5" not in metrics


def test_shuffling_moves_only_a_method_that_reads_order(tmp_path):
    class FirstCell(TableMethod):
        def score(self, pairs):
            return [float(a.rows[-1][0] == b.rows[-1][0]) for a, b in pairs]

    dataset = InMemory(random_corpus())
    assert run_untracked(tmp_path, Overlap, dataset).result.details.shuffle.max_change == 0
    assert run_untracked(tmp_path, FirstCell, dataset).result.details.shuffle.max_change == 1


def test_a_method_never_sees_the_name_of_a_worksheet(tmp_path):
    class SameSheet(TableMethod):
        def score(self, pairs):
            return [left.sheet == right.sheet for left, right in pairs]

    corpus = random_corpus(hubs=0)
    unrelated = {pair.candidate for pair in corpus.pairs if not pair.label}
    tables = {name: replace(table, sheet=str(name in unrelated)) for name, table in corpus.tables.items()}
    run = run_untracked(tmp_path, SameSheet, InMemory(replace(corpus, tables=tables)))
    assert run.metrics["auc"] == pytest.approx(0.5)
    assert run.result.dataset.fingerprint == corpus.fingerprint


def test_an_embedder_may_choose_its_metric_when_it_is_prepared():
    class ByDistance(TableEmbedder):
        def prepare(self):
            self.metric = "euclidean"

        def embed(self, tables):
            return np.array([[float(table.caption)] for table in tables])

    pair = Table.of([["a"]], "2"), Table.of([["a"]], "5")
    assert ByDistance.create(Config(), Context()).score([pair]).tolist() == [1 - 3]


def test_a_score_that_is_not_finite_is_refused(tmp_path):
    class Broken(TableMethod):
        def score(self, pairs):
            return np.full(len(pairs), np.nan)

    with pytest.raises(UserError, match="one finite number a pair"):
        run_untracked(tmp_path, Broken, InMemory(random_corpus()))


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("tabsim", {"vectors": "random", "epochs": 1}),
        ("lr", {"vectors": "random"}),
        ("tfidf", {}),
        ("memory", {}),
    ],
)
def test_changing_the_test_labels_changes_no_score_and_no_threshold(tmp_path, method, options):
    corpus = random_corpus()
    flipped = tuple(
        replace(p, label=not p.label, grade=float(not p.label)) if p.fold == 0 else p for p in corpus.pairs
    )
    runs = [
        run_untracked(tmp_path, method, InMemory(each), split="authors", options=options)
        for each in (corpus, replace(corpus, pairs=flipped))
    ]
    before, after = (run.predictions().query("fold == 0") for run in runs)
    assert list(before.label) == list(1 - after.label)
    assert list(before.score) == list(after.score)
    assert runs[0].result.folds[0].threshold == runs[1].result.folds[0].threshold


def test_constant_has_the_scores_of_a_random_order(tmp_path):
    run = run_untracked(tmp_path, "constant", InMemory(random_corpus()))
    generator = np.random.default_rng(0)

    def at_random(query):
        return reference.ndcg_score(np.tile(query.grade, (400, 1)), generator.random((400, len(query))), k=5)

    expected = np.mean(
        [np.mean([at_random(q) for _, q in f.groupby("query")]) for _, f in run.predictions().groupby("fold")]
    )
    assert run.metrics["auc"] == 0.5
    assert run.metrics["ndcg_at_5"] == pytest.approx(expected, abs=0.01)


def test_pmcs_own_folds_leak_and_its_fixed_threshold_misleads(tmp_path, mirror):
    assert run_untracked(tmp_path, "memory", "pmc", split="authors").metrics["auc"] > 0.7
    assert run_untracked(tmp_path, "memory", "pmc").metrics["auc"] == 0.5
    jaccard = run_untracked(tmp_path, "jaccard", "pmc", split="authors").metrics
    assert jaccard["f1"] == pytest.approx(0.91, abs=0.015)
    assert jaccard["fixed_f1"] < 0.75


def test_the_fixed_macro_f1_has_the_formula_of_f1(tmp_path):
    run = run_untracked(tmp_path, Overlap, InMemory(random_corpus()), options={"bonus": -0.45})
    folds = [fold for _, fold in run.predictions().groupby("fold")]
    expected = np.mean([reference.f1_score(f.label, f.fixed_predicted, average="macro") for f in folds])
    assert run.metrics["fixed_macro_f1"] == pytest.approx(expected)
    assert run.metrics["fixed_f1"] != pytest.approx(expected)


def test_the_rule_for_cheap_learners_costs_jaccard_nothing(tmp_path, mirror):
    class AsIfItLearnt(Jaccard):
        learns_from_labels = cheap_to_fit = True

    plain, learner = (
        run_untracked(tmp_path, each, "pmc", split="authors") for each in ("jaccard", AsIfItLearnt)
    )
    assert learner.metrics["f1"] == pytest.approx(plain.metrics["f1"], abs=0.003)
    assert [fold.sizes for fold in learner.result.folds] == [fold.sizes for fold in plain.result.folds]


def test_a_cheap_learners_threshold_comes_from_pairs_that_it_had_not_learnt(tmp_path):
    class Rote(TableMethod):
        cheap_to_fit = True

        def fit(self, train, validation):
            assert not len(validation)
            self.known = dict(zip(train.pairs, train.labels, strict=True))

        def score(self, pairs):
            return [100 * self.known.get(pair, 0) + (pair[1].caption[:1] == "s") for pair in pairs]

    run = run_untracked(tmp_path, Rote, InMemory(random_corpus()))
    assert {fold.threshold for fold in run.result.folds} == {0.5}
    assert run.metrics["f1"] == 1
