import copy
import random

import numpy as np
import pytest

from support.toy_tables import AWKWARD, NO_PAIRS, shuffled
from twinbench.core.table import Table
from twinbench.methods.indexes.sketches import graph, postings, search
from twinbench.methods.search.adapters import retriever_for
from twinbench.methods.tables.sketch import SketchConfig
from twinbench.tasks.tables.contract import LabelledPairs

FAMILIES, MEMBERS = 40, 12


@pytest.fixture(scope="module")
def lake():
    """Slices of made-up sources, family by family. Headers and many values recur between families."""
    generator = random.Random(0)
    words = ["".join(generator.choices("bdklmnrstaeiou", k=6)) for _ in range(900)]
    tables = []
    for _ in range(FAMILIES):
        columns = [(generator.choice(words[:30]), generator.sample(words, 12)) for _ in range(5)]
        for _ in range(MEMBERS):
            kept = [(name, *generator.sample(values, 4)) for name, values in generator.sample(columns, 3)]
            tables.append(Table.of(zip(*kept, strict=True)))
    return tables


def indexed(sketch, lake, **options):
    method = copy.copy(sketch)
    method.config = SketchConfig(**options)
    retriever = retriever_for(method)
    retriever.index(lake)
    return retriever


@pytest.fixture
def as_if_large(monkeypatch):
    for module in (graph, postings, search):
        monkeypatch.setattr(module, "MOST_FOR_EXACT", 0)
    monkeypatch.setattr(postings, "_PIECE", 1000)
    monkeypatch.setattr(postings, "_TABLES_A_SLOT", 32)


def test_without_neighbours_a_search_gives_the_pair_scores_of_the_lake(sketch, lake):
    fitted = copy.copy(sketch)
    fitted.fit(LabelledPairs([(table, table) for table in lake], np.ones(len(lake), bool)), NO_PAIRS)
    (hits,) = indexed(sketch, lake, expand=False).search(lake[:1], 10**6)
    assert sorted(hits.positions) == list(range(len(lake)))
    assert hits.scores == pytest.approx(
        fitted.score([(lake[0], lake[row]) for row in hits.positions]), abs=6e-3
    )


def test_neighbours_bring_in_more_of_a_family(sketch, lake):
    def precision(**options):
        found = indexed(sketch, lake, **options).search(lake[::7], MEMBERS)
        return np.mean([hits.positions // MEMBERS == 7 * row // MEMBERS for row, hits in enumerate(found)])

    assert precision() > precision(expand=False) + 0.01


@pytest.mark.parametrize("large", [False, True])
def test_a_shuffled_copy_comes_first_with_a_score_of_1(sketch, lake, large, request):
    if large:
        request.getfixturevalue("as_if_large")
    tables = [*lake[:60], *AWKWARD]
    for position, hits in enumerate(
        indexed(sketch, tables).search([shuffled(each, 1) for each in tables], 5)
    ):
        assert hits.positions[0] == position
        assert hits.scores[0] == pytest.approx(1, abs=1e-4)
        assert (np.diff(hits.scores) <= 0).all()


def test_a_large_lake_gives_nearly_the_exact_hits_with_their_scores(sketch, lake, as_if_large):
    retriever, queries = indexed(sketch, lake[1::2] + lake[2::4]), lake[::12]
    recalls = []
    for found, exact in zip(
        retriever.search(queries, 10), retriever.search(queries, 999, exact=True), strict=True
    ):
        recalls.append(np.isin(exact.positions[:10], found.positions).mean())
        scores = dict(zip(*exact, strict=True))
        assert found.scores == pytest.approx([scores[position] for position in found.positions], abs=0.02)
    assert np.mean(recalls) >= 0.95


@pytest.mark.parametrize("large", [False, True])
def test_each_tables_neighbours_are_its_nearest(sketch, lake, large, request):
    if large:
        request.getfixturevalue("as_if_large")
    retriever = indexed(sketch, lake, expand=False)
    graph = retriever._lake.graph
    positions, similarities = graph.neighbours[:, :5], graph.similarities[:, :5].astype(np.float32)
    exact = retriever.search(lake[::9], 6, exact=True)
    assert (positions != np.arange(len(lake))[:, None]).all()
    assert np.mean(np.abs(similarities[::9] - [hits.scores[1:] for hits in exact]) < 0.01) > (
        0.8 if large else 0.98
    )


@pytest.mark.parametrize("large", [False, True])
def test_in_a_tiny_lake_an_unrelated_table_stays_unrelated(sketch, large, request):
    if large:
        request.getfixturevalue("as_if_large")
    rivers, pay = Table.of([["river", "km"], ["Po", "652"]]), Table.of([["job", "pay"], ["cook", "310"]])
    assert indexed(sketch, [rivers, pay]).search([rivers], 5)[0].scores[1] < 0.15
    assert indexed(sketch, [pay]).search([Table.of([["?"]])], 5)[0].scores.sum() == 0
