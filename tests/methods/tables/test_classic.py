import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.plain_tables import plain_google_fusion, plain_jaccard
from support.toy_tables import AWKWARD, NO_PAIRS, Compass, topic_pairs
from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError
from twinbench.core.state import OBJECTS_FILE, read_state, write_state
from twinbench.core.table import Table
from twinbench.methods.tables.classifiers import Forest, Logistic
from twinbench.methods.tables.controls import Constant, Memory
from twinbench.methods.tables.cosine import Cosine
from twinbench.methods.tables.google_fusion import GoogleFusion
from twinbench.methods.tables.jaccard import Jaccard
from twinbench.methods.tables.tfidf import CharacterTfidf
from twinbench.methods.tables.word_sums import WordVectorConfig, WordVectorMethod
from twinbench.tasks.search.table_retriever import LexicalMethod
from twinbench.tasks.tables.contract import LabelledPairs, distinct_tables

texts = st.lists(st.sampled_from(["rain", "Rain,", "snow", "1.5", "雨", "-"]), max_size=3).map(" ".join)
tables = st.builds(Table.of, st.lists(st.lists(texts, min_size=1, max_size=4), min_size=1, max_size=3), texts)


def create(kind, seed=0):
    config = (
        WordVectorConfig(vectors="random", dimensions=8) if issubclass(kind, WordVectorMethod) else Config()
    )
    return kind.create(config, Context(seed=seed))


def on_compass(kind):
    method = kind(WordVectorConfig(), Context())
    method.vectors = Compass()
    return method


def test_jaccard_averages_the_overlaps_of_captions_and_cells():
    left = Table.of([["City", "Rain"], ["Oslo", "12"]], "Rain by city")
    right = Table.of([["city", "snow"], ["Oslo, Oslo", "7"]], "Snow, by city and month")
    # Captions share "by city" of 6 words, cells "city oslo" of 6; the header alone is 2 of 4.
    pairs = [(left, right), (Table.of(left.rows), Table.of([left.header])), (left, Table.of(left.rows))]
    assert create(Jaccard).score(pairs) == pytest.approx([(2 / 6 + 2 / 6) / 2, 2 / 4, (0 + 1) / 2])


def test_cosine_averages_the_cosines_of_captions_and_cells():
    left = Table.of([["east", "north"]], "east")
    right = Table.of([["north"], ["north"]], "far")
    pairs = [(left, right), (Table.of(left.rows), Table.of(right.rows))]
    assert on_compass(Cosine).score(pairs) == pytest.approx([(3 / 5 + 0.5**0.5) / 2, 0.5**0.5])


def test_google_fusion_takes_the_best_matching_and_not_the_greedy_one():
    left = Table.of([["far", "north"]], "north")
    right = Table.of([["east", "north", "west"], ["", "east north", ""]], "far")
    # The middle column is (1, 2). Greedily it goes to "far" (0.98), which leaves "north" nothing.
    columns = (3 / 5 + 2 / 5**0.5) / 3
    assert on_compass(GoogleFusion).score([(left, right)]) == pytest.approx([(4 / 5 + columns) / 2])


def test_google_fusion_leaves_opposed_columns_unmatched():
    assert on_compass(GoogleFusion).score([(Table.of([["east"]]), Table.of([["west"]]))]) == [0]


@given(st.lists(st.tuples(tables, tables), max_size=4))
def test_batches_score_as_the_plain_loops_do(pairs):
    fusion = create(GoogleFusion)
    assert create(Jaccard).score(pairs) == pytest.approx([plain_jaccard(*pair) for pair in pairs])
    expected = [plain_google_fusion(*pair, fusion.vectors) for pair in pairs]
    assert fusion.score(pairs) == pytest.approx(expected, abs=1e-6)


def test_tfidf_weighs_character_ngrams_by_the_training_tables():
    method = create(CharacterTfidf)
    method.fit(LabelledPairs([(Table.of([["a"]]), Table.of([["a"]], "b"))], np.array([True])), NO_PAIRS)
    # A one-letter word is one n-gram. Of the two training tables, both hold "a", one "b" and none "c".
    b, c = 1 + math.log(3 / 2), 1 + math.log(3 / 1)
    score = method.score([(Table.of([["a", "c"]]), Table.of([["b"]], "C"))])
    assert score == pytest.approx([c * c / math.hypot(1, c) / math.hypot(b, c)])


def test_classifiers_see_absolute_differences():
    left, right = Table.of([["east", "north"]], "east"), Table.of([["north"]], "west")
    method = on_compass(Logistic)
    method.fit(LabelledPairs([(left, right), (left, left)], np.array([False, True])), NO_PAIRS)
    features = method.features(*distinct_tables([(left, right)])).toarray()[0]
    east = 1 + math.log(3 / 2)
    length = math.hypot(east, 1)
    assert features[:4] == pytest.approx([1, 1, 2, 0])
    assert sorted(features[4:6]) == pytest.approx([1 - 1 / length, east / length])
    assert features[6:] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("kind", [Logistic, Forest])
def test_classifiers_learn_and_round_trip_as_arrays(kind, tmp_path):
    method, test = create(kind), topic_pairs(20, seed=1)
    method.fit(topic_pairs(60), NO_PAIRS)
    scores = method.score(test.pairs)
    assert ((scores > 0.5) == test.labels).all()
    restored = kind(method.config, Context())
    write_state(method.state(), tmp_path)
    restored.restore(read_state(tmp_path))
    assert (restored.score(test.pairs) == scores).all()
    assert not (tmp_path / OBJECTS_FILE).exists()


@pytest.mark.parametrize("kind", [Logistic, Forest])
def test_the_arrays_predict_as_scikit_learn_does(kind):
    method, train, test = create(kind), topic_pairs(60), topic_pairs(40, seed=1)
    noisy = LabelledPairs(train.pairs, train.labels ^ (np.arange(60) % 5 == 0))  # for deep trees
    method.fit(noisy, NO_PAIRS)
    estimator = method.new_classifier().fit(method.features(*distinct_tables(noisy.pairs)), noisy.labels)
    expected = estimator.predict_proba(method.features(*distinct_tables(test.pairs)))[:, 1]
    assert method.score(test.pairs) == pytest.approx(expected, abs=1e-6)


@pytest.fixture(scope="module")
def states():
    methods = {kind: create(kind) for kind in (Logistic, Forest)}
    for method in methods.values():
        method.fit(topic_pairs(20), NO_PAIRS)
    return {kind: method.state() for kind, method in methods.items()}


@pytest.mark.parametrize(
    ("kind", "name", "damage"),
    [
        (Forest, "children", lambda array: np.minimum(array, 0)),  # a loop
        (Forest, "children", lambda array: np.where(array > 0, array + 10**6, array)),
        (Forest, "children", lambda array: np.where([True, False], array, -1)),
        (Forest, "children", lambda array: array.astype(float)),
        (Forest, "roots", lambda array: array - 1),
        (Forest, "roots", lambda array: array[:0]),
        (Forest, "features", lambda array: array + 10**6),
        (Forest, "features", lambda array: array - 1),
        (Forest, "thresholds", lambda array: array[:-1]),
        (Forest, "thresholds", lambda array: array.tolist()),
        (Forest, "probabilities", lambda array: array * 2),
        (Logistic, "weights", lambda array: array[:-1]),
        (Logistic, "intercept", lambda array: array * np.nan),
    ],
)
def test_damaged_arrays_are_refused(states, kind, name, damage):
    state = copy.deepcopy(states[kind])
    state["parameters"][name] = damage(state["parameters"][name])
    with pytest.raises(UserError, match="damaged"):
        create(kind).restore(state)


def test_copies_read_a_training_text_once_unless_the_cache_is_off(monkeypatch):
    prepared, train, read = create(Logistic), topic_pairs(20), []
    mean_vectors = Logistic.mean_vectors
    monkeypatch.setattr(
        Logistic, "mean_vectors", lambda self, texts: read.extend(texts) or mean_vectors(self, texts)
    )
    first, second = copy.deepcopy(prepared), copy.deepcopy(prepared)
    first.fit(train, NO_PAIRS)
    once = len(read)
    second.fit(train, NO_PAIRS)
    cached = second.score(train.pairs)
    assert len(read) == once > 0
    second.context = Context(use_cache=False)
    assert (second.score(train.pairs) == cached).all()
    assert len(read) == 2 * once


@pytest.mark.parametrize("kind", [Jaccard, CharacterTfidf])
@given(st.lists(st.tuples(tables, tables), min_size=1, max_size=3))
def test_the_sparse_index_would_give_the_pair_scores(kind, pairs):
    method = create(kind)
    method.fit(topic_pairs(2), NO_PAIRS)
    assert LexicalMethod.score(method, pairs) == pytest.approx(method.score(pairs), abs=1e-6)


def test_classifiers_refuse_training_pairs_of_one_kind():
    with pytest.raises(UserError, match="similar and dissimilar"):
        create(Logistic).fit(topic_pairs(1), NO_PAIRS)


def test_memory_knows_tables_by_content_and_reads_nothing():
    a, b, c, unseen = (Table.of([[name]]) for name in "abcd")
    method = create(Memory)
    method.fit(LabelledPairs([(a, b), (a, c)], np.array([True, False])), NO_PAIRS)
    # With one imagined pair at 1/2: a is 1.5/3, b is 1.5/2 and c is 0.5/2.
    pairs = [(Table.of([["b"]]), unseen), (unseen, b), (a, c), (unseen, unseen)]
    assert method.score(pairs) == pytest.approx([0.625, 0.625, 0.375, 0.5])


@pytest.mark.parametrize(
    "kind", [Jaccard, Cosine, GoogleFusion, Logistic, Forest, CharacterTfidf, Constant, Memory]
)
def test_training_without_captions_then_scoring_awkward_tables(kind):
    method = create(kind)
    method.fit(topic_pairs(8, captions=False), NO_PAIRS)
    pairs = [(left, right) for left in AWKWARD for right in AWKWARD]
    alone = [method.score([(right, left)])[0] for left, right in pairs]
    assert method.score(pairs) == pytest.approx(alone, abs=1e-6)
    assert len(method.score([])) == 0
