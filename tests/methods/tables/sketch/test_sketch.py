import copy
import random
import subprocess
import sys

import numpy as np
import pytest

from support.rivers_by_script import FOREIGN
from support.toy_tables import AWKWARD, NO_PAIRS, shuffled, topic_pairs
from twinbench.core.state import read_state, write_state
from twinbench.core.table import Table
from twinbench.methods.tables.sketch import Sketch
from twinbench.methods.tables.sketch.cells import SampledCells, named_header
from twinbench.tasks.tables.contract import LabelledPairs

NAMES = ["price", "weight", "height", "speed", "income", "score", "depth", "width", "count", "level"]
ODD = [
    *AWKWARD,
    Table.of([["%", "#"]]),
    Table.of([["a\0b", "\ud800"], *([f"\ud800{row}", "x" * 5000] for row in range(100))], "🙂"),
    Table.of([["Column 1"], [" "]]),
]


def column(name, values):
    return Table.of([[name], *([value] for value in values.split())])


def score(method, left, right):
    return method.score([(left, right)])[0]


def test_unfitted_it_separates_topics_with_captions_and_without(sketch):
    for captions in (True, False):
        test = topic_pairs(20, captions=captions)
        assert ((sketch.score(test.pairs) > sketch.fixed_threshold) == test.labels).all()


def test_any_table_scores_1_with_itself_and_less_with_another(sketch):
    scores = sketch.score([(left, right) for left in ODD for right in ODD]).reshape(len(ODD), -1)
    assert scores.diagonal() == pytest.approx(1, abs=1e-5)
    assert scores == pytest.approx(scores.T)
    assert 0 <= scores.min() <= scores[:-1, :-1][~np.eye(len(ODD) - 1, dtype=bool)].max() < 0.5
    assert len(sketch.score([])) == 0


def test_a_reading_depends_on_neither_the_batch_nor_the_order_of_rows_and_columns(sketch):
    long = Table.of(
        [NAMES, *([f"{name} {row % (7 * len(name) ** 2)}" for name in NAMES] for row in range(900))]
    )
    tables = [long, *ODD, *topic_pairs(70).tables, *FOREIGN["zh"]]
    assert sketch.read(tables) == [sketch.read([shuffled(table, 1)])[0] for table in tables]


def test_what_is_read_of_a_long_table_is_bounded_and_shared_with_its_half():
    rows = [[f"item {row}"] for row in range(5000)]
    whole, half = (set(SampledCells.of([Table.of([["id"], *part])]).texts) for part in (rows, rows[::2]))
    assert len(whole) == len(half) == 1 + 64
    assert len(whole & half) > 20


@pytest.mark.parametrize("kind", ["numbers", "words"])
@pytest.mark.parametrize("spelling", [str.lower, str.upper])
def test_a_wide_table_is_more_like_its_data_than_like_its_header(sketch, kind, spelling):
    generator = random.Random(0)
    values = [f"{number / 7:.2f}" for number in range(9000)]
    if kind == "words":
        values = [
            f"{a} {b}" for a in ("red", "old", "wild", "north") for b in ["oak", "fox", "lake", "bay", "mill"]
        ]
    header = [spelling(f"{name}_{part}") for name in NAMES for part in ("min", "max", "mean")]
    body = [generator.choices(values, k=len(header)) for _ in range(40)]
    table = Table.of([header, *body])
    blanked = Table.of([header, *[["word"] * len(header)] * len(body)])
    renamed = Table.of([[f"feature {a}{b}" for a in "abcde" for b in "uvwxyz"], *body])
    assert score(sketch, table, blanked) + 0.2 < score(sketch, table, renamed)


@pytest.mark.parametrize("language", FOREIGN)
@pytest.mark.parametrize("fitted", [False, True])
def test_it_reads_other_scripts(sketch, language, fitted):
    if fitted:
        (sketch := copy.deepcopy(sketch)).fit(topic_pairs(40), NO_PAIRS)
    rivers, more_rivers, *others = FOREIGN[language]
    related, *unrelated = sketch.score([(rivers, table) for table in (more_rivers, *others)])
    assert max(unrelated) < min(related - 0.05, sketch.fixed_threshold)


def test_word_vectors_join_tables_that_share_no_word(sketch):
    pets = column("animal", "dog cat horse rabbit")
    wild, tools = column("species", "wolf lion deer fox"), column("item", "hammer drill wrench saw")
    assert score(sketch, pets, wild) > score(sketch, pets, tools) + 0.03


def test_shapes_join_columns_that_share_no_value(sketch):
    dates = column("Column 1", "2021-03-04 2019-11-30")
    assert score(sketch, dates, column("Column 1", "1987-07-12")) > 0.05
    assert score(sketch, dates, column("Column 1", "$5.50")) < 0.01


def test_headers_meet_across_spellings(sketch):
    snake, camel, other = (
        Table.of([row]) for row in (["first_name", "café"], ["firstName", "CAFE"], ["depth"])
    )
    assert score(sketch, snake, camel) > 0.6 > 0.1 > score(sketch, snake, other)


@pytest.mark.parametrize(
    ("header", "named"),
    [
        (["Unnamed: 0", "Column 2", "col_3", "city", ""], {"city"}),
        (["0", "1", "2"], set()),
        (["2019", "1", "F1"], {"2019", "1", "F1"}),
    ],
)
def test_headers_that_only_number_columns_are_left_out(header, named):
    assert named_header(Table.of([header])) == named


def test_fitting_discounts_what_all_tables_share_and_reads_no_label(sketch, tmp_path):
    common, rare = [(column("code", f"{word} q1"), column("code", f"{word} z22")) for word in ("kxa", "kxb")]
    tables = [column("code", f"kxa x{row}") for row in range(200)]
    pairs = list(zip(tables[::2], tables[1::2], strict=True))
    fitted, other = copy.deepcopy(sketch), copy.deepcopy(sketch)
    fitted.fit(LabelledPairs(pairs, np.ones(100, bool)), NO_PAIRS)
    other.fit(LabelledPairs(pairs, np.zeros(100, bool)), NO_PAIRS)
    assert score(sketch, *common) == pytest.approx(score(sketch, *rare), abs=0.01)
    assert score(fitted, *common) < score(fitted, *rare) - 0.1
    write_state(other.state(), tmp_path)
    restored = Sketch(sketch.config, sketch.context)
    restored.restore(read_state(tmp_path))
    assert (restored.score(pairs) == fitted.score(pairs)).all()


def test_it_scores_and_searches_without_heavy_imports_and_alike_in_any_process(sketch):
    program = """
import sys
from twinbench.core.contracts import Context
from twinbench.core.table import Table
from twinbench.methods.tables.sketch import Sketch, SketchConfig
method = Sketch.create(SketchConfig(), Context())
tables = [Table.of([["river", "km"], *([f"{name} {row}", str(row)] for row in range(200))]) for name in "AB"]
retriever = method.retriever_class().around(method)
retriever.index(tables)
retriever.search(tables, 2)
print(method.score([tables])[0], *{"torch", "pandas", "sklearn"} & set(sys.modules))
"""
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    tables = [
        Table.of([["river", "km"], *([f"{name} {row}", str(row)] for row in range(200))]) for name in "AB"
    ]
    assert printed.split() == [str(score(sketch, *tables))]
