import math

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from twinbench.methods.features.tfidf import HashedTfidf

TEXTS = ["rain in the north", "Rain rain and snow", "the north wind", "雨 in 東京"]


def cosines(vectors):
    return (vectors @ vectors.T).toarray()


@pytest.mark.parametrize(
    ("unit", "ngrams", "options"),
    [("word", (1, 2), {"token_pattern": r"\S+"}), ("character", (2, 4), {"analyzer": "char_wb"})],
)
def test_training_texts_get_the_weights_of_scikit_learn(unit, ngrams, options):
    expected = cosines(TfidfVectorizer(ngram_range=ngrams, sublinear_tf=True, **options).fit_transform(TEXTS))
    tfidf = HashedTfidf.fit(TEXTS, unit, ngrams)
    assert cosines(tfidf.transform(TEXTS)) == pytest.approx(expected, abs=1e-6)
    assert cosines(tfidf.transform_seen(TEXTS)) == pytest.approx(expected, abs=1e-6)


def test_an_unseen_word_counts_at_the_highest_idf():
    tfidf = HashedTfidf.fit(["rain", "rain snow"])
    unseen = 1 + math.log(3)  # and "rain", in every text, weighs 1
    length = math.hypot(1, unseen)
    assert cosines(tfidf.transform(["rain hail", "hail"]))[0, 1] == pytest.approx(unseen / length)
    assert tfidf.transform_seen(["rain hail sleet"]).sum() == pytest.approx(1 / math.hypot(length, unseen))


@pytest.mark.parametrize("unit", ["word", "character"])
@pytest.mark.parametrize("training", [[], [""], ["?"], TEXTS])
def test_empty_texts_are_zero_and_others_have_unit_length(unit, training):
    tfidf = HashedTfidf.fit(training, unit)
    assert np.diag(cosines(tfidf.transform(["", "hail", " "]))) == pytest.approx([0, 1, 0])
    assert tfidf.transform([]).shape[0] == 0
    assert tfidf.transform_seen([""]).shape == (1, len(tfidf.seen))


def test_state_round_trips():
    tfidf = HashedTfidf.fit(TEXTS, "character", (3, 4))
    again = HashedTfidf.from_state(tfidf.state())
    assert (again.transform(["north hail"]) != tfidf.transform(["north hail"])).nnz == 0


@pytest.mark.parametrize(("unit", "ngrams"), [("word", (1, 1)), ("character", (3, 5))])
def test_text_without_spaces_shares_its_words(unit, ngrams):
    texts = ["长江有多长", "黄河有多长", "列出所有员工"]
    vectors = HashedTfidf.fit(texts, unit, ngrams).transform(texts)
    _, akin, unrelated = (vectors @ vectors.T).toarray()[0]
    assert akin > 0.2 > unrelated


def test_a_state_of_format_1_splits_at_spaces_alone():
    state = HashedTfidf.fit(["长江有多长"]).state()
    assert HashedTfidf.from_state(state).count(["长江有多长"]).nnz == 4
    del state["any_script"]
    assert HashedTfidf.from_state(state).count(["长江有多长"]).nnz == 1
