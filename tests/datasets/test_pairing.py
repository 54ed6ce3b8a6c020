from hypothesis import given
from hypothesis import strategies as st

from twinbench.datasets.tables.pairing import BOTH_LABELS, REPEATED, pairs_from_judgments
from twinbench.tasks.tables.types import Pair

JUDGMENTS = st.dictionaries(
    st.sampled_from("xyz"), st.dictionaries(st.sampled_from("abcde"), st.integers(0, 3))
)


def test_relevant_tables_are_similar_to_each_other_and_dissimilar_to_the_rest():
    assert pairs_from_judgments({"lakes": {"a": 3, "b": 2, "c": 1}, "none": {"d": 0, "e": 1}}, 2) == (
        (
            Pair("a", "b", True, 2, "lakes"),
            Pair("a", "c", False, 0, "lakes"),
            Pair("b", "a", True, 3, "lakes"),
            Pair("b", "c", False, 0, "lakes"),
        ),
        {},
    )


def test_disputed_pairs_are_dropped_and_repeated_ones_kept_once():
    judgments = {"lakes": {"a": 1, "b": 1, "c": 0}, "rivers": {"a": 1, "b": 0, "c": 0}}
    pairs, dropped = pairs_from_judgments(judgments, 1)
    assert pairs == (Pair("a", "c", False, 0, "lakes"), Pair("b", "c", False, 0, "lakes"))
    assert dropped == {BOTH_LABELS: 3, REPEATED: 1}


@given(JUDGMENTS, st.integers(1, 3))
def test_every_implied_pair_is_accounted_for_whatever_the_order(judgments, lowest):
    pairs, dropped = pairs_from_judgments(judgments, lowest)
    implied = sum(
        len(graded) - 1 for graded in judgments.values() for grade in graded.values() if grade >= lowest
    )
    assert len(pairs) + sum(dropped.values()) == implied
    sides = [(frozenset((pair.query, pair.candidate)), pair.label) for pair in pairs]
    assert len(set(sides)) == len(dict(sides))
    backwards = {name: dict(reversed(graded.items())) for name, graded in reversed(judgments.items())}
    assert pairs_from_judgments(backwards, lowest) == (pairs, dropped)
