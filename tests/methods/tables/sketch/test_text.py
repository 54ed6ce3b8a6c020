import random

import pytest

from twinbench.core.table import Table
from twinbench.methods.features.text_terms import TextWords
from twinbench.methods.indexes.sketches import store
from twinbench.methods.search.adapters import retriever_for
from twinbench.methods.tables.sketch import text_reading

# What stands in a cell, and a text that must find it.
FINDABLE = [
    ("Kirkpatrick", "kirkpatrick"),
    ("McDonald", "mcdonald"),
    ("Zürich", "zurich"),
    ("batteries", "battery"),
    ("INV-20417", "INV-20417"),
    ("8675309", "8675309"),
    ("x" * 300 + " quokka", "quokka"),
    ("Новосибирск", "Новосибирске"),
    ("Θεσσαλονίκη", "ΘΕΣΣΑΛΟΝΊΚΗ"),
    ("湖北省武汉市", "武汉"),
    ("黑色的猫", "猫"),
    ("東京タワー", "タワー"),
    ("부산은 항구", "부산"),
    ("จังหวัดเชียงใหม่", "เชียงใหม่"),
    ("القَاهِرَة", "القاهرة"),
    ("वाराणसी शहर", "वाराणसी"),
]
RAIN = Table.of([["month", "rainfall mm", "county"], ["May", "112", "Nairobi"], ["June", "31", "Kisumu"]])
PAY = Table.of([["job", "salary"], ["cook", "310"], ["nurse", "420"]], "Wages in Kenya")


def indexed(method, lake):
    retriever = retriever_for(method)
    retriever.index(lake)
    return retriever


@pytest.mark.parametrize("most_for_exact", [10_000, 0])
def test_any_word_of_any_row_is_found_before_small_tables_with_similar_words(
    sketch, most_for_exact, monkeypatch
):
    monkeypatch.setattr(store, "MOST_FOR_EXACT", most_for_exact)
    generator = random.Random(0)
    rows = [[f"item {row}", f"{generator.random():.4f}"] for row in range(1000)]
    for row, (cell, _) in zip(generator.sample(rows, len(FINDABLE)), FINDABLE, strict=True):
        row[0] = cell
    similar = [Table.of([[f"Kirkwood {n}", "battle"], ["Scotland", "charger"]], "Kirkby") for n in range(12)]
    retriever = indexed(sketch, [Table.of([["name", "value"], *rows]), *similar])
    hits = retriever.search_text([text for _, text in FINDABLE], 1)
    assert {text: found.positions.tolist() for (_, text), found in zip(FINDABLE, hits, strict=True)} == {
        text: [0] for _, text in FINDABLE
    }


def test_words_in_a_row_beat_the_same_words_apart_and_meaning_counts_without_shared_words(sketch):
    apart = Table.of([["guest"], ["Maria Lopez"], ["Anna Rossi"]])
    together = Table.of([["guest"], ["Maria Rossi"], ["Anna Lopez"]])
    retriever = indexed(sketch, [apart, together, RAIN, PAY])
    texts = ["When did Maria Rossi arrive?", "precipitation weather", "earnings income"]
    assert [hits.positions[0] for hits in retriever.search_text(texts, 1)] == [1, 2, 3]
    assert [len(hits.positions) for hits in retriever.search_text(["", "?", "zxqv"], 3)] == [0, 0, 0]


def test_terms_depend_on_neither_the_batch_nor_its_size(monkeypatch):
    tables = [RAIN, Table.of([[""]]), Table.of([[cell] for cell, _ in FINDABLE]), PAY]
    alone = [text_reading.read_terms([table])[0] for table in tables]
    assert text_reading.read_terms(tables) == alone
    monkeypatch.setattr(text_reading, "_CHARACTERS_AT_ONCE", 16)
    assert text_reading.read_terms(tables) == alone


def test_the_forms_of_a_word_have_one_stem_and_other_words_another():
    families = [
        "win wins winning",
        "study studies studied",
        "score scores scored",
        "class classes",
        "red",
        "1990",
    ]
    stems = [set(TextWords([family]).stems.tolist()) for family in families]
    assert [len(each) for each in stems] == [1] * len(families)
    assert len(set().union(*stems)) == len(families)
