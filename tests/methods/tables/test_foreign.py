"""No method finds two tables alike because it can't read them. The tables are synthetic."""

import numpy as np
import pytest

from support.toy_tables import NO_PAIRS, topic_pairs
from twinbench.core.contracts import Context
from twinbench.core.options import build_config, config_class
from twinbench.core.registry import find_method
from twinbench.core.table import Table
from twinbench.methods.tables.foreign import foreign_offsets, learned_scripts
from twinbench.methods.word_vectors.vector_kinds import ListedVectors, RandomVectors
from twinbench.tasks.tables.contract import LabelledPairs

# For each script: a table, one that shares most of its words, and an unrelated one of the same shape.
TRIPLES = [
    [Table.of(row.split() for row in rows.split("/")) for rows in triple]
    for triple in (
        (
            "Река Страна/Волга Россия/Дунай Австрия",
            "Река Страна/Волга Россия/Нил Египет",
            "Блюдо Вкус/Борщ кислый/Торт сладкий",
        ),
        ("河流 省份/长江 湖北/黄河 甘肃", "河流 省份/长江 湖北/珠江 广东", "菜品 口味/豆腐 麻辣/排骨 酸甜"),
        ("نهر بلد/النيل مصر/دجلة العراق", "نهر بلد/النيل مصر/الفرات سوريا", "طبق مذاق/حساء حامض/كعكة حلو"),
    )
]
METHODS = ["jaccard", "tfidf", "cosine", "google-fusion", "lr", "rf", "tabsim", "tabsim-l", "tabsim-c"]


def fitted(name, train, vectors="random"):
    cls = find_method(name).cls
    method = cls.create(build_config(config_class(cls), {"vectors": vectors, "epochs": 2}), Context())
    method.fit(train, NO_PAIRS)
    return method


@pytest.mark.parametrize("vectors", ["random", "minilm"])
@pytest.mark.parametrize("name", METHODS)
def test_unrelated_tables_in_other_scripts_are_dissimilar(name, vectors, request):
    if vectors == "minilm":
        request.getfixturevalue("minilm")
    method = fitted(name, topic_pairs(24, captions=False), vectors)
    for table, related, unrelated in TRIPLES:
        same, near, far = method.score([(table, table), (table, related), (table, unrelated)])
        assert same >= near > far
        assert far < 0.25


@pytest.mark.parametrize("name", ["lr", "tabsim"])
def test_a_script_that_was_trained_on_is_left_to_the_model(name):
    (table, related, unrelated), *_ = TRIPLES
    method = fitted(name, LabelledPairs([(table, unrelated), (table, related)], np.array([True, False])))
    assert getattr(method, "model", method).scripts == ["CYRILLIC"]


def test_a_few_quoted_names_teach_no_script():
    assert learned_scripts([*(f"word{number}" for number in range(30)), "東京", "река", "озеро"]) == [
        "CYRILLIC"
    ]


def test_an_offset_follows_the_share_of_words_that_nothing_reads():
    texts = ["river 12 μg", "река озеро 12", "река lake", "河流"]
    lengths = np.linalg.norm(foreign_offsets(texts, ["CJK"], RandomVectors(8, 0), 64), axis=1)
    assert lengths == pytest.approx(np.array([0, 1, 0.5, 0]) / 2**0.5)
    assert not foreign_offsets(["река"], [], ListedVectors(["река"], np.ones((1, 2))), 64).any()
