"""What all the built-in pattern methods do alike, and the three baselines."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from support.toy_questions import fitted, toy_questions
from twinbench.core.contracts import Context
from twinbench.methods.patterns.embeddings import MeanEmbeddings
from twinbench.methods.patterns.majority import Majority
from twinbench.methods.patterns.sps import Sps
from twinbench.methods.patterns.sps_plus import SpsPlus
from twinbench.methods.patterns.tfidf_nn import TfidfNeighbour
from twinbench.methods.text.tokens import tokenize
from twinbench.tasks.patterns.contract import NO_MATCH, Pool

KNOWN = toy_questions(200)
AWKWARD = ["", "?", "zzyzx qwfp", "最も高い山", "depth " * 100_000, "x" * 100_000]
TEXTS = [text for text, _ in toy_questions(25, seed=1)] + AWKWARD
each_method = pytest.mark.parametrize("cls", [Sps, SpsPlus, MeanEmbeddings, TfidfNeighbour, Majority])


def answers(method, texts):
    matches = method.match(texts)
    return list(zip(matches.nearest.tolist(), matches.distance.tolist(), strict=True))


@each_method
def test_answers_depend_on_neither_the_batch_nor_saving(cls):
    method = fitted(cls, KNOWN)
    together = answers(method, TEXTS)
    restored = cls(method.config, Context(use_cache=False))
    restored.restore(method.state())
    assert [answers(method, [text])[0] for text in TEXTS] == together
    assert answers(restored, TEXTS) == together
    assert answers(method, []) == []


@each_method
@pytest.mark.parametrize("known", [KNOWN[:1], [("", ("a",))], [("", ("a",)), ("depth", ("b",))], KNOWN[:9]])
def test_any_question_gets_an_answer_or_no_match_from_a_tiny_pool(cls, known):
    for place, distance in answers(fitted(cls, known), AWKWARD):
        assert (place, distance) == (NO_MATCH, np.inf) or (0 <= place < len(known) and 0 <= distance < np.inf)


@pytest.mark.parametrize("cls", [Sps, MeanEmbeddings, TfidfNeighbour])
def test_a_tie_goes_to_the_lowest_place(cls):
    text = "Which ferry leaves Oslo?"
    known = KNOWN + [(text, (aggregator, "=")) for aggregator in ("none", "COUNT", "MAX")]
    [(place, distance)] = answers(fitted(cls, known), [text])
    assert place == Pool(known).texts.index(text)
    assert distance == pytest.approx(0, abs=1e-6)


def test_majority_answers_with_the_commonest_pattern():
    known = [("a", ("rare",)), ("b", ("common",)), ("c", ("common",)), ("d", ("odd",))]
    [(place, _)] = answers(fitted(Majority, known), ["a"])
    assert Pool(known).patterns[place] == ("common",)


def test_embeddings_takes_the_highest_cosine_of_mean_vectors():
    method = fitted(MeanEmbeddings, KNOWN)
    means = np.array(
        [method.vectors.lookup(tokenize(text)).mean(0) for text in TEXTS[:25] + Pool(KNOWN).texts]
    )
    means /= np.linalg.norm(means, axis=1, keepdims=True)
    assert_highest(method, means[:25] @ means[25:].T)


def test_tfidf_takes_the_highest_cosine_over_common_terms():
    method = fitted(TfidfNeighbour, KNOWN, least_share=0.05)
    oracle = TfidfVectorizer(
        tokenizer=tokenize, token_pattern=None, ngram_range=(1, 3), min_df=0.05, sublinear_tf=True
    )
    known = oracle.fit_transform(Pool(KNOWN).texts)
    asked = oracle.transform(TEXTS[:25])
    assert_highest(method, (asked @ known.T).toarray())
    assert answers(method, ["zzyzx"]) == [(NO_MATCH, np.inf)]


def assert_highest(method, cosines):
    matches = method.match(TEXTS[:25])
    np.testing.assert_allclose(1 - matches.distance, cosines.max(axis=1), atol=1e-5)
    np.testing.assert_allclose(cosines[np.arange(25), matches.nearest], cosines.max(axis=1), atol=1e-5)
