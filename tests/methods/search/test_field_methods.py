import copy
import random
from itertools import chain, permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from support.foreign_tables import FOREIGN, TABLES
from support.toy_tables import shuffled
from twinbench.core.contracts import Config, Context
from twinbench.core.errors import UserError
from twinbench.core.options import config_class
from twinbench.core.table import Table
from twinbench.methods.indexes import vectors as nearest
from twinbench.methods.search import column_matching
from twinbench.methods.search.column_matching import ColumnOwners, ColumnRetriever
from twinbench.methods.search.columns import Columns
from twinbench.methods.search.d3l import D3L
from twinbench.methods.search.d3l.method import combined, kolmogorov_smirnov
from twinbench.methods.search.d3l.profile import D3LProfile, _format
from twinbench.methods.search.starmie import StarmieMini
from twinbench.methods.search.starmie.network import info_nce
from twinbench.methods.search.starmie.sequences import MAX_TOKENS, Frequencies, serialise
from twinbench.methods.search.starmie.views import drop_column, drop_words
from twinbench.tasks.search.contract import Previous

FRESH = Context(use_cache=False)
SUBJECTS = [
    {
        "city": "Oslo Lima Cairo Quito Hanoi Dakar Paris Rome",
        "country": "Norway Peru Egypt Italy France Chile",
    },
    {"drug": "aspirin insulin codeine heparin morphine", "symptom": "fever cough nausea headache rash pain"},
    {"fruit": "apple mango pear plum cherry lemon", "colour": "red green yellow purple orange brown"},
]


def table_on(subject, seed):
    chance = random.Random(seed)
    return Table.of(
        [list(subject), *([chance.choice(each.split()) for each in subject.values()] for _ in range(6))]
    )


LAKE = [table_on(subject, seed) for subject in SUBJECTS for seed in range(3)]


def indexed(cls, lake, **options):
    retriever = cls.create(config_class(cls)(**options), FRESH)
    retriever.fit(lake)
    retriever.index(lake)
    return retriever


def scores(retriever, query, size):
    [hits] = retriever.search([query], size)
    return np.bincount(hits.positions, hits.scores, size)


@pytest.fixture(scope="module", params=[Columns, D3L, StarmieMini])
def retriever(request, minilm):
    return indexed(request.param, LAKE)


def test_it_finds_the_tables_on_the_same_subject(retriever):
    answers = retriever.search([table_on(subject, 9) for subject in SUBJECTS], 3)
    assert [sorted(hits.positions) for hits in answers] == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


def test_the_order_of_rows_and_columns_makes_no_difference(retriever):
    wide = Table.of([[f"w{row * column % 17}" for column in range(150)] for row in range(5)])
    for table in (LAKE[0], wide):
        assert retriever.read([shuffled(table, 1)]) == retriever.read([table])


def test_blank_tables_and_headers_alone_can_be_indexed_and_asked(retriever):
    lake = [Table.of([[""]]), Table.of([["a", ""]]), Table.of([["", ""], ["--", "1e999"]]), LAKE[0]]
    other = type(retriever)(retriever.config, FRESH)
    other.restore(retriever.state())
    other.index(lake)
    assert all(np.isfinite(hits.scores).all() for hits in other.search(lake, 10))
    assert other.search([], 10) == []


@pytest.mark.parametrize("cls", [Columns, StarmieMini])
def test_an_english_encoder_refuses_a_foreign_lake(cls, minilm):
    with pytest.raises(UserError, match="can't read"):
        cls.create(config_class(cls)(), FRESH).require_readable(TABLES["Russian"])


@pytest.mark.parametrize("language", FOREIGN)
def test_stray_foreign_tables_are_not_alike(retriever, language):
    lake = [Table.of([row[:2] for row in table.rows]) for table in TABLES[language]]
    other = type(retriever)(retriever.config, FRESH)
    other.restore(retriever.state())
    other.index(lake)
    own, *unrelated = scores(other, lake[0], 3)
    assert max(unrelated) < 0.4 * own


class Given(ColumnRetriever):
    """Each row of a table is a column's vector."""

    threshold = 0.3
    dimensions = 4

    def embed_columns(self, tables):
        return [np.array(table.rows, dtype=np.float32) for table in tables]


def vector_tables(count, seed):
    chance = np.random.default_rng(seed)
    grids = (chance.normal(size=(chance.integers(1, 5), 4)) for _ in range(count))
    return [
        Table.of((grid / np.linalg.norm(grid, axis=1, keepdims=True)).astype(str).tolist()) for grid in grids
    ]


def plain_matching(left, right):
    left, right = sorted((np.array(table.rows, float) for table in (left, right)), key=len)
    weights = left @ right.T * (left @ right.T > Given.threshold)
    return max(
        weights[range(len(left)), list(order)].sum() for order in permutations(range(len(right)), len(left))
    )


@pytest.mark.parametrize("k", [1, 5, 100])
def test_pruning_finds_what_trying_every_matching_does(k):
    lake = vector_tables(60, 0)
    matcher = Given(Config(), FRESH)
    matcher.index(lake)
    for query in vector_tables(5, 1):
        expected = np.array([plain_matching(query, table) for table in lake])
        [hits] = matcher.search([query], k)
        np.testing.assert_allclose(hits.scores, np.sort(expected[expected > 0])[::-1][:k], atol=1e-5)
        np.testing.assert_allclose(hits.scores, expected[hits.positions], atol=1e-5)


def test_a_large_lake_is_searched_through_its_candidates(monkeypatch):
    lake = vector_tables(4200, 0)
    exact, approximate = Given(Config(), FRESH), Given(Config(), FRESH)
    exact.index(lake)
    expected = exact.search(lake[:10], 1)
    for module in (column_matching, nearest):
        monkeypatch.setattr(module, "MOST_FOR_EXACT", 100)
    approximate.index(lake)
    found = approximate.search(lake[:10], 1)
    np.testing.assert_allclose([hits.scores for hits in found], [hits.scores for hits in expected], atol=1e-5)


def test_an_update_knows_where_each_column_stood(tmp_path):
    (tmp_path / "old").mkdir()
    ColumnOwners.write(tmp_path / "old", [2, 1, 3])
    owners = ColumnOwners.write(tmp_path, [3, 2, 2])
    previous = owners.previous_columns(Previous(tmp_path / "old", np.array([2, -1, 0])))
    assert previous.positions.tolist() == [3, 4, 5, -1, -1, 0, 1]


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=16))
def test_the_distance_between_distributions_equals_scipys(pairs):
    left, right = np.sort(np.array(pairs, float), axis=0).T
    with np.errstate(divide="ignore"):
        expected = ks_2samp(left, right, method="asymp").statistic
    assert kolmogorov_smirnov(left, right[None])[0] == pytest.approx(expected)


def test_formats_name_the_kinds_of_a_cells_parts():
    cells = ["18 Portland Street, UK.", "M1 3BE", "08:00-18:00", "Река мала"]
    assert list(map(_format, cells)) == ["NC+PUP", "A+", "NPNPNPN", "CL"]


def test_a_numeric_column_has_quantiles_and_no_words(minilm):
    table = Table.of([["price"], ["$1,200"], ["3.5"], ["-2"], ["7%"], ["n/a"]])
    profile = D3LProfile.unpack(D3LProfile.of(table, D3L.create(config_class(D3L)(), FRESH).vectors).pack())
    [column] = profile.columns
    assert column["quantiles"].tolist() == np.repeat([-2, 3.5, 7, 1200], 4).tolist()
    assert (column["sizes"][[0, 2]].tolist(), column["vector"].any()) == ([3, 0], False)


def test_a_signal_counts_by_how_unusual_it_is():
    # Two query columns and two tables. The second signal is absent from both columns.
    matched = np.array([[[1.0, 0.2], [1, 1]], [[0.4, 0.4], [1, 1]]])
    expected = [(1.5 * 1.0 + 0.4) / 2.5, (0.5 * 0.2 + 0.4) / 1.5]
    np.testing.assert_allclose(combined(matched, np.array([[True, False]] * 2), np.array([3, 1])), expected)


def test_d3l_scores_a_table_1_against_itself(minilm):
    lake = TABLES["English"]
    assert scores(indexed(D3L, lake), lake[1], 3)[1] == pytest.approx(1)


def test_a_sequence_keeps_each_columns_rarest_words_and_no_header(minilm):
    common = [Table.of([["h"], ["the road"]])] * 2
    assert Frequencies.of(common).rarest(["the", "oak", "road", "elm"], 2) == ["oak", "elm"]
    table = Table.of(
        [["secret"] * 60, *([f"cell {row} {column}" for column in range(60)] for row in range(50))]
    )
    sequences = serialise(table, Frequencies.of([table]), minilm.tokenizer)
    assert [len(each.columns) for each in sequences] == [20, 20, 20]
    texts = [list(chain.from_iterable(each.columns)) for each in sequences]
    assert all(len(ids) <= MAX_TOKENS and ids.count(101) == 20 for ids in texts)
    assert not any("secret" in column.text for each in sequences for column in each.texts)


def test_the_loss_is_least_when_each_column_finds_its_twin():
    vectors = torch.eye(3)
    assert info_nce(vectors, vectors, 0.07) == pytest.approx(np.log1p(4 * np.exp(-1 / 0.07)), abs=1e-6)
    assert info_nce(vectors, vectors.roll(1, 0), 0.07) == pytest.approx(1 / 0.07, abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_a_second_view_keeps_half_of_each_columns_whole_words(seed):
    pieces = ["[CLS]", "os", "##lo", "li", "##ma", "peru"]
    views = drop_words([[0, 1, 2, 3, 4], [0, 5], [0]], pieces, random.Random(seed))
    assert views.second[0] in ([0, 1, 2], [0, 3, 4])
    assert views.second[1:] == [[0, 5], [0]]
    assert views.kept == [0, 1, 2]


def test_a_second_view_without_a_column_knows_the_twins_of_the_others():
    views = drop_column([[0, 1], [0, 2], [0, 3]], random.Random(0))
    assert len(views.second) == 2
    assert [views.first[column] for column in views.kept] == views.second


@pytest.mark.parametrize("augmentation", ["drop-words", "drop-column"])
def test_training_parts_a_tables_columns_and_leaves_minilm_alone(minilm, augmentation):
    before = copy.deepcopy(minilm.network.transformer.layers[-1].state_dict())
    cosines = []
    for epochs in (0, 3):
        columns = indexed(StarmieMini, LAKE, epochs=epochs, augmentation=augmentation).embed_columns(LAKE)
        cosines.append(np.mean([first @ second for first, second in columns]))
    assert cosines[1] < cosines[0] - 0.02
    torch.testing.assert_close(minilm.network.transformer.layers[-1].state_dict(), before, atol=0, rtol=0)
