import math
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from support.toy_lakes import made
from twinbench.core.registry import find_dataset
from twinbench.core.table import Table
from twinbench.methods.features.tokens import plain_words
from twinbench.methods.search.bm25 import Bm25
from twinbench.methods.search.controls import Headers


@pytest.fixture(scope="module")
def lake():
    return list(find_dataset("demo-lake").adapter.load().lake)


def all_scores(retriever, lake, query):
    retriever.index(lake)
    [hits] = retriever.search([query], len(lake))
    return np.bincount(hits.positions, hits.scores, minlength=len(lake))


def test_bm25_is_the_textbooks(lake):
    bags = [
        Counter(plain_words(" ".join([t.caption, *(cell for row in t.rows for cell in row)]))) for t in lake
    ]
    mean_length = np.mean([bag.total() for bag in bags])
    holders = Counter(word for bag in bags for word in bag)

    def term(word, bag):
        idf = math.log(1 + (len(bags) - holders[word] + 0.5) / (holders[word] + 0.5))
        return idf * bag[word] * 3 / (bag[word] + 2 * (0.5 + 0.5 * bag.total() / mean_length))

    expected = [sum(term(word, bag) for word in bags[0]) for bag in bags]
    assert all_scores(made(Bm25, k1=2, b=0.5), lake, lake[0]) == pytest.approx(expected, rel=1e-5)


def test_headers_is_the_tfidf_cosine_of_headers_alone(lake):
    vectors = TfidfVectorizer(analyzer=plain_words, sublinear_tf=True).fit_transform(
        " ".join(t.header) for t in lake
    )
    query = Table.of([lake[0].header, lake[1].header[:1]], lake[1].caption)
    expected = (vectors @ vectors[0].T).toarray().ravel()
    assert all_scores(made(Headers), lake, query) == pytest.approx(expected, abs=1e-5)
