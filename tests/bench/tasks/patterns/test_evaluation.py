import random
from dataclasses import replace

import pandas as pd
import pytest

from support.toy import InMemory, run_untracked
from twinbench.running.corpora import load_dataset
from twinbench.tasks.patterns.evaluation import TargetOutOfReach, chosen_beta
from twinbench.tasks.patterns.task import TASK

QUICK = {"vectors": "random", "epochs": 2}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("patterns")


def test_metrics_and_curves_follow_from_the_stored_predictions(out):
    run = run_untracked(out, "tfidf-nn", "demo-patterns")
    dev, test = (run.predictions().query(f"part == '{part}'") for part in ("dev", "test"))
    accepted = test.distance < run.result.folds[0].threshold
    assert (dev.distance < run.result.folds[0].threshold).mean() == pytest.approx(0.65, abs=0.02)
    assert run.metrics["accuracy_all"] == pytest.approx((test.pattern == test.predicted).mean())
    assert run.metrics["dev_accuracy_all"] == pytest.approx(dev.correct.mean())
    assert run.metrics["accuracy_accepted"] == pytest.approx(test.correct[accepted].mean())
    curve = run.result.curves.beta_test.model_dump()
    assert (curve["beta"][0], curve["beta"][-1]) == (0.1, 2.5)
    assert curve["rejected"] == pytest.approx(
        [(test.distance >= beta).mean() for beta in curve["beta"]], abs=1e-6
    )
    bands = run.result.details.accuracy_by_frequency.values()
    assert sum(band.questions * band.accuracy for band in bands) == pytest.approx(test.correct.sum())
    assert min(run.result.details.accuracy_by_constituent.values()) >= run.metrics["accuracy_all"]


def test_accept_all_and_a_target_reuse_the_fit_of_sps(out):
    sps = run_untracked(out, "sps", "demo-patterns", options=QUICK)
    accepting = run_untracked(out, "accept-all", "demo-patterns", options=QUICK)
    aiming = run_untracked(out, "sps", "demo-patterns", options=QUICK | {"target_accuracy": 0.1})
    assert sps.metrics["fit_seconds"] == accepting.metrics["fit_seconds"] == aiming.metrics["fit_seconds"]
    assert accepting.metrics["accuracy_accepted"] == sps.metrics["accuracy_all"]
    assert accepting.metrics["rejected"] == 0 < sps.metrics["rejected"]
    assert aiming.metrics["dev_accuracy_accepted"] >= 0.1
    assert "On test that gave" in aiming.result.notes[0]
    assert len(sps.examples().vectors.values) == sps.result.folds[0].sizes["test"]


def test_a_target_out_of_reach_is_said_and_gives_no_operating_point(out):
    run = run_untracked(out, "majority", "demo-patterns", options={"target_accuracy": 0.99})
    assert "can't be reached" in run.result.notes[0]
    assert "accuracy_accepted" not in run.metrics


@pytest.mark.parametrize("rejects", [True, False])
def test_the_best_accuracy_that_a_refusal_names_can_be_reached(rejects):
    correct = [number % 3 == 1 or 10 < number < 40 for number in range(100)]
    judged = pd.DataFrame({"part": "dev", "correct": correct, "distance": range(100)})
    with pytest.raises(TargetOutOfReach) as refusal:
        chosen_beta(judged, rejects, 0.99)
    best = float(str(refusal.value).split()[-1].rstrip("."))
    assert judged.correct[judged.distance < chosen_beta(judged, rejects, best)].mean() >= best
    with pytest.raises(TargetOutOfReach):
        chosen_beta(judged, rejects, best + 0.001)


def test_neither_test_patterns_nor_the_order_of_the_pool_change_a_match(out):
    corpus = load_dataset("demo-patterns").corpus
    other = corpus.questions[0].pattern
    changed = [replace(each, pattern=other) if each.part == "test" else each for each in corpus.questions]
    random.Random(0).shuffle(changed)
    runs = [
        run_untracked(out, "sps", InMemory(each), options=QUICK)
        for each in (corpus, replace(corpus, questions=tuple(changed)))
    ]
    before, after = (run.predictions().sort_values("question") for run in runs)
    assert list(before.pattern) != list(after.pattern)
    assert list(before.nearest) == list(after.nearest)
    assert list(before.distance) == pytest.approx(list(after.distance), abs=1e-5)


def test_the_audit_counts_leaks():
    corpus = load_dataset("demo-patterns").corpus
    copied = replace(next(each for each in corpus.questions if each.part == "train"), part="test")
    before, after = TASK.audit(corpus), TASK.audit(replace(corpus, questions=(*corpus.questions, copied)))
    for name in ("test", "test_questions_seen_in_training", "test_questions_of_a_training_group"):
        assert getattr(after, name) == getattr(before, name) + 1
