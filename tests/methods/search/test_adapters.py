"""A table method's retriever gives the method's own scores."""

import copy
from unittest.mock import Mock

import numpy as np
import pytest

from support.toy_lakes import LetterCounts, made, topic_table, toy_tables
from twinbench.core.errors import UserError
from twinbench.core.registry import find_dataset, methods
from twinbench.core.table import Table
from twinbench.methods.search import reranking
from twinbench.methods.search.adapters import retriever_for
from twinbench.tasks.tables.contract import TableMethod


class ByDistance(LetterCounts):
    metric = "euclidean"


class SameHeight(TableMethod):
    """A learner that only scores pairs."""

    def fit(self, train, validation):
        self.pairs = len(train)

    def score(self, pairs):
        return [-abs(len(a.rows) - len(b.rows)) for a, b in pairs]


@pytest.mark.parametrize(
    ("method", "adapter"),
    [(LetterCounts, "Dense"), (ByDistance, "Dense"), ("tfidf", "LexicalText"), ("jaccard", "Lexical")],
)
def test_the_best_hits_are_the_best_pairs(method, adapter):
    corpus = find_dataset("demo-lake").adapter.load()
    retriever = retriever_for(made(methods().load(method) if isinstance(method, str) else method))
    assert type(retriever).__name__ == f"{adapter}Retriever"
    lake, queries = list(corpus.lake), list(corpus.query_tables[:4])
    retriever.fit(lake)
    retriever.index(lake)
    for query, hits in zip(queries, retriever.search(queries, 10), strict=True):
        scores = np.asarray(retriever.method.score([(query, table) for table in lake]))
        assert hits.scores == pytest.approx(np.sort(scores)[::-1][:10], abs=1e-5)
        assert hits.scores == pytest.approx(scores[hits.positions], abs=1e-5)


def test_a_pair_scorer_is_fitted_on_the_lake_and_reranks_the_first_stage():
    lake = [topic_table(topic, 0, rows) for topic in ("river", "bread") for rows in range(3, 9)]
    retriever = retriever_for(made(SameHeight), first_stage="jaccard")
    retriever.candidates = 6
    retriever.fit(lake)
    retriever.index(lake)
    [hits] = retriever.search([topic_table("bread", 0, 5)], 3)
    # The river of the same height is no candidate.
    assert (hits.positions.tolist(), hits.scores.tolist()) == ([8, 7, 9], [0, -1, -1])
    assert retriever.state() == {"pairs": 20}


@pytest.mark.parametrize(
    ("limit", "value", "calls"),
    [("_PAIRS_AT_ONCE", 999, [30]), ("_PAIRS_AT_ONCE", 12, [12, 12, 6]), ("_BYTES_AT_ONCE", 1, [6] * 5)],
)
def test_queries_are_reranked_together_within_bounds(monkeypatch, limit, value, calls):
    lake = [topic_table(topic, 0, rows) for topic in ("river", "bread") for rows in range(3, 9)]
    retriever = retriever_for(made(SameHeight), first_stage="jaccard")
    retriever.candidates = 6
    retriever.index(lake)
    queries = lake[4:9]
    alone = [retriever.search([query], 3)[0] for query in queries]
    monkeypatch.setattr(reranking, limit, value)
    retriever.method.score = Mock(wraps=retriever.method.score)
    assert np.array_equal(retriever.search(queries, 3), alone)
    assert [len(call.args[0]) for call in retriever.method.score.call_args_list] == calls


def test_a_copy_of_a_reranker_opens_an_index_of_its_own():
    lake = [topic_table(topic, 0, rows) for topic in ("river", "bread") for rows in range(3, 9)]
    retriever = retriever_for(made(SameHeight), first_stage="jaccard")
    retriever.candidates = 6
    retriever.index(lake)
    before = retriever.search(lake[:1], 3)
    twin = copy.copy(retriever)
    twin.index(lake[::-1])
    assert np.array_equal(retriever.search(lake[:1], 3), before)


def test_vectors_that_arent_finite_are_refused():
    retriever = retriever_for(made(LetterCounts))
    retriever.method.embed = lambda tables: np.full((len(tables), 2), np.nan)
    with pytest.raises(UserError, match="finite"):
        retriever.index([*toy_tables().values(), Table.of([[""]])])
