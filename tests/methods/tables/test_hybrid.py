from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from support.toy_tables import AWKWARD, NO_PAIRS, shuffled, topic_pairs
from twinbench.core.contracts import Context
from twinbench.core.table import Table
from twinbench.methods.tables.hybrid import Hybrid, HybridConfig
from twinbench.methods.tables.hybrid.logistic import fit_monotone
from twinbench.methods.tables.hybrid.method import Family, Kind
from twinbench.methods.tables.hybrid.version_1.reading import Reading
from twinbench.methods.tables.hybrid.version_1.semantic import Spread
from twinbench.tasks.tables.contract import LabelledPairs

RESULTS = Table.of(
    [["Model", "Top-1"], ["Small models", ""], ["ResNet50", "7.50"], ["baseline", "81.25"]],
    "Accuracy on Flowers. Higher is better",
)


def fit(train, **options):
    config = HybridConfig(vectors="random", dimensions=16, **options)
    method = Hybrid.create(config, Context(use_cache=False))
    method.fit(train, NO_PAIRS)
    return method


@pytest.fixture(scope="module")
def hybrid(minilm):
    return fit(topic_pairs(16))


@pytest.mark.parametrize("captions", [True, False])
def test_it_separates_topics_with_captions_and_without(hybrid, captions):
    test = topic_pairs(10, seed=1, captions=captions)
    assert ((hybrid.score(test.pairs) > 0.5) == test.labels).all()


def test_one_caption_alone_is_not_held_against_a_pair(hybrid):
    left, right = topic_pairs(1, seed=2).pairs[0]
    bare_left, bare_right = replace(left, caption=""), replace(right, caption=" ")
    assert hybrid.score([(left, bare_right)]) == hybrid.score([(bare_left, bare_right)])


def test_trained_without_captions_it_scores_tables_that_have_them(minilm):
    test = topic_pairs(6, seed=1)
    scores = fit(topic_pairs(8, captions=False)).score(test.pairs)
    assert scores[test.labels].min() > scores[~test.labels].max()


def test_the_order_of_columns_and_data_rows_changes_nothing(hybrid):
    # Longer than any of the limits on what is read.
    long = Table.of([["Site", "Rain"], *([f"site{row} Oslo", f"{row}.5"] for row in range(2500))], "Rain")
    pairs = [*topic_pairs(4, seed=3).pairs, (long, RESULTS), (long, replace(long, caption=""))]
    mixed = [(shuffled(left, 1), shuffled(right, 2)) for left, right in pairs]
    assert mixed != pairs
    assert (hybrid.score(mixed) == hybrid.score(pairs)).all()


def test_scores_are_symmetric_and_independent_of_the_batch(hybrid):
    pairs = [*topic_pairs(2, seed=4).pairs, *zip(AWKWARD, [RESULTS, *AWKWARD], strict=False)]
    alone = [hybrid.score([(right, left)])[0] for left, right in pairs]
    assert hybrid.score(pairs) == pytest.approx(alone, abs=1e-6)
    assert len(hybrid.score([])) == 0


def test_state_round_trips(hybrid):
    restored = Hybrid(hybrid.config, hybrid.context)
    restored.restore(hybrid.state())
    pairs = [*topic_pairs(2, seed=5).pairs, *topic_pairs(2, seed=5, captions=False).pairs]
    assert (restored.score(pairs) == hybrid.score(pairs)).all()


@pytest.mark.parametrize("parts", [Family, Kind])
def test_each_feature_is_left_out_by_one_part(hybrid, parts):
    train = LabelledPairs([(AWKWARD[0], AWKWARD[0]), (AWKWARD[0], AWKWARD[1])], np.array([True, False]))
    total = len(hybrid.bare.weights)
    left_out = [total - len(fit(train, without=part).bare.weights) for part in get_args(parts)]
    assert min(left_out) > 0
    assert sum(left_out) == total


def test_a_table_is_read_for_its_names_subject_and_numbers(minilm):
    words = Reading.of([RESULTS], minilm, Context(use_cache=False)).words
    assert set(words["names"][0].split()) == {"top", "1", "resnet", "50"}
    assert set(words["subject"][0].split()) == {"flowers", "model", "top", "1", "small", "models"}
    assert set(words["numbers"][0].split()) == {"7p5", "81p25"}


def test_topics_correlate_the_similarities_to_the_training_tables():
    training, pair = np.split(np.random.default_rng(0).normal(size=(22, 5)), [20])
    spread = Spread.fit(Reading({}, {"whole": training}))
    (topics,) = spread.features(Reading({}, {"whole": pair}), np.array([[0, 1]]))["topics"]
    profiles = (pair - training.mean(axis=0)) @ training.T
    assert topics == pytest.approx([np.corrcoef(profiles)[0, 1]], abs=1e-3)


def test_the_regression_is_scikit_learns_but_for_negative_weights():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(300, 3))
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    labels = features @ [2, 1, -2] + generator.normal(size=300) > 0.5
    moved = features * 3 + 1
    weights, intercept = fit_monotone(moved, labels, penalty=5)
    expected = LogisticRegression(C=1 / 5, tol=1e-8).fit(features[:, :2], labels)
    assert weights[2] == 0
    assert moved @ weights + intercept == pytest.approx(expected.decision_function(features[:, :2]), abs=1e-4)
