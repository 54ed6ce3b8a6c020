"""The column metrics, against their definitions on every order of tied scores."""

from itertools import permutations

import numpy as np
import pytest

from twinbench.tasks.columns.metrics import from_counts, pair_counts, recall_at_truth, reciprocal_rank


def labelled_scores(seed):
    generator = np.random.default_rng(seed)
    size = generator.integers(1, 7)
    truth = generator.random(size) < 0.4
    truth[generator.integers(size)] = True
    return truth, generator.integers(0, 3, size).astype(float)


def rankings(truth, scores):
    """The labels in each order that the scores allow."""
    return [
        truth[sorted(order, key=lambda item: -scores[item])] for order in permutations(range(len(scores)))
    ]


def metrics_of(*pairs):
    counts = [pair_counts(*map(np.array, pair), threshold=0.5) for pair in pairs]
    return from_counts({name: sum(each[name] for each in counts) for name in counts[0]})


@pytest.mark.parametrize("seed", range(30))
def test_ties_are_averaged_over_every_order(seed):
    truth, scores = labelled_scores(seed)
    orders = rankings(truth, scores)
    assert recall_at_truth(truth, scores) == pytest.approx(np.mean([o[: truth.sum()].mean() for o in orders]))
    assert reciprocal_rank(truth, scores) == pytest.approx(np.mean([1 / (o.argmax() + 1) for o in orders]))


@pytest.mark.parametrize("seed", range(20))
def test_neither_column_order_nor_unjudged_pairs_count(seed):
    generator = np.random.default_rng(seed)
    judged = generator.random((4, 5)) < 0.7
    truth = judged & (generator.random((4, 5)) < 0.3)
    scores = generator.integers(0, 4, (4, 5)) / 3
    expected = pair_counts(truth, judged, scores, 0.5)

    order = np.ix_(generator.permutation(4), generator.permutation(5))
    assert pair_counts(truth[order], judged[order], scores[order], 0.5) == pytest.approx(expected)
    assert pair_counts(truth, judged, np.where(judged, scores, 9), 0.5) == expected
    assert all(0 <= value <= 1 for value in expected.values())


def test_the_truth_scores_one_and_a_constant_scores_chance():
    truth, judged = np.eye(4, 5, dtype=bool), np.ones((4, 5), bool)
    assert set(map(float, metrics_of((truth, judged, truth * 1.0)).values())) == {1}
    constant = metrics_of((truth, judged, np.zeros((4, 5))))
    assert constant["recall_at_truth"] == pytest.approx(truth.mean())
    assert constant["precision"] == constant["recall"] == constant["f1"] == 0


def test_tables_with_no_match_count_only_towards_precision():
    matched = [[True, False]], [[True, True]], [[0.9, 0.1]]
    unmatched = [[False, False]], [[True, True]], [[0.9, 0.1]]
    expected = {"recall_at_truth": 1, "mrr": 1, "recall": 1, "f1": 1, "precision": 0.5}
    assert metrics_of(matched, unmatched) == expected
