import copy
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from support.rivers_by_script import FOREIGN
from support.tiny_encoders import write_encoder
from support.toy_tables import AWKWARD, NO_PAIRS, shuffled, topic_pairs
from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.search.adapters import retriever_for
from twinbench.methods.tables.hybrid import Hybrid, HybridConfig
from twinbench.methods.tables.hybrid.config import Kind, Lexical, Semantic
from twinbench.methods.tables.hybrid.logistic import PENALTIES, chosen_penalty, fit_monotone
from twinbench.methods.tables.hybrid.model import ProfiledPairs
from twinbench.methods.tables.hybrid.texts import column_texts, word_views
from twinbench.methods.tables.outline import Outline

RESULTS = Table.of(
    [["Model", "Top-1"], ["Small models", ""], ["ResNet50", "7.50"], ["baseline", "81.25"]],
    "Accuracy on Flowers. Higher is better",
)


@pytest.fixture(scope="module")
def prepared(minilm):
    return Hybrid.create(HybridConfig(vectors="random", dimensions=16), Context())


def fit(prepared, train):
    method = copy.deepcopy(prepared)
    method.fit(train, NO_PAIRS)
    return method


@pytest.fixture(scope="module")
def hybrid(prepared):
    return fit(prepared, topic_pairs(16))


@pytest.mark.parametrize("captions", [True, False])
def test_it_separates_topics_with_captions_and_without(hybrid, captions):
    test = topic_pairs(10, seed=1, captions=captions)
    assert ((hybrid.score(test.pairs) > 0.5) == test.labels).all()


def test_one_caption_alone_is_not_held_against_a_pair(hybrid):
    left, right = topic_pairs(1, seed=2).pairs[0]
    bare_left, bare_right = replace(left, caption=""), replace(right, caption=" ")
    assert hybrid.score([(left, bare_right)]) == hybrid.score([(bare_left, bare_right)])


def test_trained_without_captions_it_scores_tables_that_have_them(prepared):
    test = topic_pairs(6, seed=1)
    scores = fit(prepared, topic_pairs(8, captions=False)).score(test.pairs)
    assert scores[test.labels].min() > scores[~test.labels].max()


def test_the_order_of_columns_and_data_rows_changes_nothing(hybrid):
    # Longer and wider than any of the limits on what is read.
    long = Table.of([["Site", "Rain"], *([f"site{row} Oslo", f"{row}.5"] for row in range(2500))], "Rain")
    wide = Table.of([[f"{name} {row}" for name in "abcdefghijkl"] for row in range(3)])
    pairs = [*topic_pairs(2, seed=3).pairs, (long, RESULTS), (long, wide)]
    mixed = [(shuffled(left, 1), shuffled(right, 2)) for left, right in pairs]
    assert mixed != pairs
    assert hybrid.score(mixed) == pytest.approx(hybrid.score(pairs), abs=1e-6)


def test_scores_are_symmetric_and_independent_of_the_batch(hybrid):
    pairs = [*topic_pairs(2, seed=4).pairs, *zip(AWKWARD, [RESULTS, *AWKWARD], strict=False)]
    alone = [hybrid.score([(right, left)])[0] for left, right in pairs]
    assert hybrid.score(pairs) == pytest.approx(alone, abs=1e-5)
    assert len(hybrid.score([])) == 0


@pytest.mark.parametrize("language", FOREIGN)
def test_tables_are_not_alike_because_the_encoder_cannot_read_them(hybrid, language):
    rivers, more_rivers, *others = FOREIGN[language]
    related, *unrelated = hybrid.score([(rivers, table) for table in (more_rivers, *others)])
    assert max(unrelated) < min(related, 0.5)


def test_state_round_trips(hybrid):
    restored = Hybrid(hybrid.config, hybrid.context)
    restored.restore(hybrid.state())
    pairs = [*topic_pairs(2, seed=5).pairs, *topic_pairs(2, seed=5, captions=False).pairs]
    assert (restored.score(pairs) == hybrid.score(pairs)).all()


def test_fitting_again_reads_no_table_again_unless_the_cache_is_off(hybrid, prepared, monkeypatch):
    asked, encode = [], prepared.profiler.encoder.encode
    monkeypatch.setattr(
        prepared.profiler.encoder, "encode", lambda *given: asked.append(given) or encode(*given)
    )
    again = fit(prepared, topic_pairs(16))
    assert not asked
    again.context = Context(use_cache=False)
    again.score(topic_pairs(16).pairs[:1])
    assert asked


@pytest.mark.parametrize("parts", [(*get_args(Lexical), *get_args(Semantic)), get_args(Kind)])
def test_each_feature_is_left_out_by_one_part(hybrid, parts):
    model, batch = (
        hybrid.models["bare"],
        ProfiledPairs.of([(RESULTS, RESULTS)], hybrid.profiler, hybrid.context),
    )
    left_out = [len(model.weights) - batch.features(model.background, part).shape[1] for part in parts]
    assert min(left_out) > 0
    assert sum(left_out) == len(model.weights)


def test_it_searches_without_labels_and_a_trained_model_reranks(prepared, hybrid):
    retriever = retriever_for(prepared)
    lake = [*FOREIGN["ru"], *topic_pairs(4).tables, RESULTS]
    retriever.index(lake)
    for position, hits in enumerate(retriever.search([shuffled(table, 0) for table in lake], 2)):
        assert hits.positions[0] == position
    assert retriever.search(lake[:1], 2)[0].positions[1] == 1
    assert not retriever.reranks
    assert retriever_for(hybrid).reranks
    with pytest.raises(UserError, match="trained on labelled pairs"):
        prepared.score([(RESULTS, RESULTS)])


def test_a_table_is_read_for_its_names_subject_numbers_and_columns():
    words = {view: set(text.split()) for view, text in word_views(RESULTS, Outline.of(RESULTS)).items()}
    assert words["names"] == {"top", "1", "resnet", "50"}
    assert words["subject"] == {"flowers", "model", "top", "1", "small", "models"}
    assert words["numbers"] == {"7p5", "81p25"}
    table = Table.of([["River", "Unnamed: 1", ""], ["Po", "652", ""], ["Po", "", ""], ["Elbe", "", ""]])
    assert sorted(column_texts(table)) == ["652", "River: Po, Elbe"]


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


def test_the_penalty_is_light_for_telling_features_and_heavy_for_noise():
    generator = np.random.default_rng(0)
    features, sides = generator.normal(size=(100, 30)), np.arange(200).reshape(-1, 2)
    assert chosen_penalty(features, features[:, 0] > 0, sides) == min(PENALTIES)
    assert chosen_penalty(features, generator.random(100) > 0.5, sides) >= 100


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_another_encoder_gives_the_vectors_but_not_the_rarity_of_words(prepared, tmp_path, family):
    write_encoder(tmp_path / family, family)
    config = HybridConfig(encoder=tmp_path / family)
    other, test = fit(Hybrid.create(config, Context()), topic_pairs(16)), topic_pairs(6, seed=1)
    assert ((other.score(test.pairs) > 0.5) == test.labels).all()
    assert Hybrid.inputs(config) != Hybrid.inputs(prepared.config)
    ours, theirs = prepared.profiler.vocabulary, other.profiler.vocabulary
    assert (theirs.rarities[:-1] == ours.rarities[ours.rows(theirs.hashes)]).all()
