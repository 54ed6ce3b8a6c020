from itertools import permutations

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from twinbench.tasks.search.contract import Hits
from twinbench.tasks.search.metrics import judge, perfect

TREC_NAMES = {
    "ndcg_at_10": "ndcg_cut_10",
    "precision_at_10": "P_10",
    "recall_at_10": "recall_10",
    "recall_at_100": "recall_100",
    "map_at_10": "map_cut_10",
}


def in_order(positions):
    return Hits(np.array(positions, dtype=int), -np.arange(len(positions), dtype=float))


@given(
    st.dictionaries(st.integers(0, 149), st.integers(1, 3), min_size=1, max_size=60),
    st.permutations(range(150)),
    st.integers(1, 150),
)
def test_without_ties_they_are_trec_evals(grades, order, length):
    measures = {*TREC_NAMES.values(), *(f"P_{k}" for k in range(1, 11))}
    evaluator = pytrec_eval.RelevanceEvaluator({"q": {str(each): grades[each] for each in grades}}, measures)
    expected = evaluator.evaluate(
        {"q": {str(each): -float(rank) for rank, each in enumerate(order[:length])}}
    )["q"]

    found = judge(in_order(order[:length]), grades, length).metrics
    assert {name: found[name] for name in TREC_NAMES} == pytest.approx(
        {name: expected[theirs] for name, theirs in TREC_NAMES.items()}
    )
    assert found["mean_precision_at_10"] == pytest.approx(np.mean([expected[f"P_{k}"] for k in range(1, 11)]))


@given(st.lists(st.integers(0, 2), min_size=4, max_size=4), st.integers(0, 9), st.booleans())
def test_a_tie_scores_the_mean_of_its_orders(tied_grades, above, returned):
    grades = {position: grade for position, grade in enumerate([*tied_grades, 2]) if grade}
    first = list(range(4, 4 + above))
    # Tables that aren't returned tie too.
    positions = [*first, *range(4)] if returned else first
    scores = [*range(above, 0, -1), 0, 0, 0, 0][: len(positions)]
    if not above:
        grades.pop(4)
    if not grades:
        return

    found = judge(Hits(np.array(positions, dtype=int), np.array(scores, dtype=float)), grades, above + 4)
    orders = [judge(in_order([*first, *order]), grades, above + 4) for order in permutations(range(4))]
    assert found.metrics == pytest.approx(
        {name: np.mean([o.metrics[name] for o in orders]) for name in found.metrics}
    )
    assert found.recall == pytest.approx(np.mean([each.recall for each in orders], axis=0))


def test_no_hits_score_as_a_random_order():
    found = judge(Hits.best([], 1), dict.fromkeys(range(20), 1.0), 1000).metrics
    assert (found["ndcg_at_10"], found["precision_at_10"], found["recall_at_100"]) == pytest.approx(
        (0.02, 0.02, 0.1)
    )


def test_the_ceilings_depend_on_how_many_are_relevant():
    few, many = {1: 1.0, 2: 2.0}, dict.fromkeys(range(200), 1.0)
    assert judge(perfect(few), few, 500).metrics["ndcg_at_10"] == pytest.approx(1)
    assert judge(perfect(few), few, 500).metrics["precision_at_10"] == pytest.approx(0.2)
    assert judge(perfect(many), many, 500).metrics["recall_at_100"] == pytest.approx(0.5)


@pytest.mark.parametrize("kind", [np.uint8, np.int64, bool])
def test_the_best_hits_of_counts_are_the_highest(kind):
    assert Hits.best(np.array([0, 0, 1, 0], dtype=kind), 1).positions.tolist() == [2]
