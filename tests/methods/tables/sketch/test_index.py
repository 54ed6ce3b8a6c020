import copy
import random

import numpy as np
import pytest

from support.exports import KINDS, exports, families, near_copy
from support.toy_tables import AWKWARD, NO_PAIRS, shuffled
from twinbench.core.sequences import Lazy
from twinbench.core.table import Table
from twinbench.methods.features.characters import HASH_BITS
from twinbench.methods.indexes.sketches import search, store
from twinbench.methods.indexes.sketches.candidates import Effort
from twinbench.methods.search.adapters import retriever_for
from twinbench.methods.tables.sketch import SketchConfig
from twinbench.methods.tables.sketch import retriever as sketch_retriever
from twinbench.methods.tables.sketch.reading import SketchReadings, TermView
from twinbench.methods.tables.sketch.vocabulary import DIMENSIONS
from twinbench.tasks.search.contract import Previous
from twinbench.tasks.tables.contract import LabelledPairs

FAMILIES, MEMBERS = 40, 12


@pytest.fixture(scope="module")
def lake():
    return families(FAMILIES, MEMBERS)


def indexed(sketch, lake, **options):
    method = copy.copy(sketch)
    method.config = SketchConfig(**options)
    retriever = retriever_for(method)
    retriever.index(lake)
    return retriever


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(store, "MOST_FOR_EXACT", 0)
    monkeypatch.setattr(search, "_EFFORT", Effort(postings=1500, shortlist=50, kept=40))
    monkeypatch.setattr(search, "_LONGEST_SHORTLIST", 0.5)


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
    graph = retriever._sketches.graph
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


@pytest.mark.parametrize("kind", KINDS)
def test_among_tables_with_one_header_nothing_is_lost_to_the_size_of_the_lake(sketch, kind, as_if_large):
    lake, generator = list(exports(kind, 600)), random.Random(0)
    retriever, asked = indexed(sketch, lake), range(0, 600, 30)
    for position, hits in zip(asked, retriever.search(lake[::30], 1), strict=True):
        assert hits.positions.tolist() == [position]
    changed = [near_copy(table, kind, generator) for table in lake[::30]]
    found, exact = retriever.search(changed, 10), retriever.search(changed, 10, exact=True)
    assert all(position in hits.positions for position, hits in zip(asked, found, strict=True))
    recalls = [
        np.isin(true.positions, hits.positions).mean() for hits, true in zip(found, exact, strict=True)
    ]
    assert np.mean(recalls) >= 0.95


def written(retriever, readings, folder, previous=None):
    """A copy of the retriever with this index open, and the positions of the readings that it touched."""
    touched, retriever = set(), copy.copy(retriever)
    folder.mkdir()
    watched = Lazy(lambda position: touched.add(position) or readings[position], range(len(readings)))
    retriever.write_index(watched, folder, previous)
    retriever.open_index(folder)
    return retriever, touched


@pytest.mark.parametrize("large", [False, True])
def test_an_update_reads_only_the_new_table_and_answers_as_a_new_index(
    sketch, lake, large, request, tmp_path
):
    if large:
        request.getfixturevalue("as_if_large")
    request.getfixturevalue("monkeypatch").setattr(sketch_retriever, "_FEWEST_FOR_UPDATE", 0)
    retriever = retriever_for(sketch)
    secrets = [Table.of([["Zyxwv", "Qponm"], ["Kjihg", name]]) for name in ("Vvvvv", "Wwwww")]
    readings = retriever.read([*secrets, *lake])
    old, _ = written(retriever, readings[:-1], tmp_path / "old")
    rows = np.array([*range(2, 100), len(readings) - 1, *range(101, len(readings) - 1)])
    previous = Previous(tmp_path / "old", np.where(rows == len(readings) - 1, -1, rows))
    updated, touched = written(retriever, [readings[row] for row in rows], tmp_path / "updated", previous)
    fresh, _ = written(retriever, [readings[row] for row in rows], tmp_path / "fresh")

    assert touched == {98}
    queries = [lake[-1], lake[98], *lake[::20]]
    for found, expected in zip(updated.search(queries, 5), fresh.search(queries, 480), strict=True):
        scores = dict(zip(*expected, strict=True))
        assert found.scores == pytest.approx(expected.scores[:5], abs=0.02)
        assert found.scores == pytest.approx([scores[position] for position in found.positions], abs=0.02)
    # Nothing is left of the dropped tables, not even the rarity of the terms that only they shared.
    assert np.array_equal(updated._sketches.store.inverted.terms, fresh._sketches.store.inverted.terms)
    secret_keys = SketchReadings.parse(sketch.read(secrets[:1]), DIMENSIONS).terms["key"]
    whole_cells = secret_keys[secret_keys >> HASH_BITS == TermView.CELLS]
    assert np.isin(whole_cells, old._statistics.keys).any()
    assert not np.isin(whole_cells, updated._statistics.keys).any()


def test_small_changes_add_up_until_the_lake_is_indexed_anew(sketch, lake, tmp_path, monkeypatch):
    monkeypatch.setattr(sketch_retriever, "_FEWEST_FOR_UPDATE", 0)
    retriever = retriever_for(sketch)
    readings, counts = retriever.read(lake[:204]), []
    written(retriever, readings[:200], tmp_path / "200")
    for size in (201, 202, 203, 204):
        previous = Previous(tmp_path / str(size - 1), np.array([*range(size - 1), -1]))
        counts.append(len(written(retriever, readings[:size], tmp_path / str(size), previous)[1]))
    assert counts == [1, 1, 203, 1]
