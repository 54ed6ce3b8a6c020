import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support.toy_tables import shuffled, topic_pairs
from twinbench.core.contracts import Config, Context
from twinbench.core.table import Table
from twinbench.methods.tables.minilm import MiniLMTables
from twinbench.methods.tables.outline import Outline

cells = st.sampled_from(["", " Oslo", "Oslo", "Lima", "1.5", "7", "東京"]) | st.text(max_size=4)
tables = st.builds(Table.of, st.lists(st.lists(cells, min_size=1, max_size=4), min_size=1, max_size=5), cells)


@given(tables, st.integers(0, 9))
def test_an_outline_ignores_the_order_of_columns_and_data_rows(table, seed):
    assert Outline.of(shuffled(table, seed)) == Outline.of(table)


def test_the_text_leads_with_the_commonest_cells():
    rows = [["City", "City"], ["Lima", "Oslo"], ["Oslo", "7"], ["7", "1.5"]]
    assert Outline.of(Table.of(rows, "Rain")).whole_text == "Rain. City. Oslo, Lima. 7, 1.5"
    assert Outline.of(Table.of(rows)).whole_text == "City. Oslo, Lima. 7, 1.5"


def test_a_long_caption_and_a_wide_header_leave_room_for_the_body():
    table = Table.of([[f"day{number}" for number in range(500)], ["Oslo"]], "rain " * 500)
    assert Outline.of(table).whole_text.split().index("Oslo") == 64


def test_unfitted_it_finds_the_topic_with_both_captions_one_or_none(minilm):
    method = MiniLMTables.create(Config(), Context(use_cache=False))
    labelled = topic_pairs(8)
    pairs = [
        (Table(left.caption * with_left, left.rows), Table(right.caption * with_right, right.rows))
        for with_left, with_right in ((1, 1), (1, 0), (0, 0))
        for left, right in labelled.pairs
    ]
    scores, labels = method.score(pairs), np.tile(labelled.labels, 3)
    assert scores[labels].min() > scores[~labels].max()


def test_tables_of_numbers_alone_are_told_apart(minilm):
    method = MiniLMTables.create(Config(), Context(use_cache=False))
    one, other = (Table.of([["x", "y"], row]) for row in (["1.5", "2.5"], ["870", "33"]))
    same, different = method.score([(one, one), (one, other)])
    assert same > 0.999 > different
