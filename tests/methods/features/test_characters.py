"""The vectorised parts, each beside a plain version."""

import re
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinbench.methods.features.characters import Characters, hashed_words
from twinbench.methods.features.runs import totals
from twinbench.methods.features.tokens import plain_words

quick = settings(max_examples=60, derandomize=True, deadline=None)
texts = st.lists(st.text("abXY019 -.", max_size=12), min_size=1, max_size=8)
values = st.floats(0, 1000, width=32, allow_subnormal=False)


def hashes(texts):
    characters = Characters(texts)
    return characters.hashes(characters.starts, characters.ends).tolist()


@quick
@given(texts)
def test_words_are_those_of_a_regular_expression_wherever_they_stand(texts):
    expected = [
        (row, word) for row, text in enumerate(texts) for word in re.findall("[a-z]+|[0-9]+", text.lower())
    ]
    characters = Characters(texts)
    starts, ends = characters.words(split_case=False)
    assert characters.owners(starts).tolist() == [row for row, _ in expected]
    assert characters.hashes(starts, ends).tolist() == [hashes([word])[0] for _, word in expected]


@quick
@given(texts)
def test_two_shapes_have_one_hash_only_if_they_are_equal(texts):
    shapes = [re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", re.sub(r"\d", "9", text)))[:6] for text in texts]
    found = Characters(texts).shapes(6).tolist()
    assert len(set(shapes)) == len(set(found)) == len(set(zip(shapes, found, strict=True)))


def test_hashes_ignore_case_and_latin_accents_and_nothing_else():
    assert hashes(["Café", "РЕКА", "١٢", "a–b"]) == hashes(["cafe", "река", "12", "a-b"])
    distinct = ["мой", "мои", "ab", "ba", "", "a", "a ", *map(str, range(2000))]
    assert len(set(hashes(distinct))) == len(distinct)


def test_names_have_inner_capitals_or_digits():
    text = "ResNet on CIFAR-10 has p53 in Table 2"
    characters = Characters([text])
    starts, ends = characters.words(split_case=False)
    names = characters.are_names(starts, ends)
    found = [text[start - 1 : end - 1] for start, end in zip(starts[names], ends[names], strict=True)]
    assert found == ["ResNet", "CIFAR", "10", "p", "53"]


@quick
@given(st.lists(st.tuples(st.sampled_from([0, 1, 7, 2**43 - 1]), values)))
def test_totals_add_up_each_key(entries):
    expected = defaultdict(float)
    for key, value in sorted(entries):
        expected[key] += value
    keys, sums = totals(
        np.array([key for key, _ in entries], np.int64), np.array([value for _, value in entries])
    )
    assert keys.tolist() == list(expected)
    assert sums.tolist() == pytest.approx(list(expected.values()), rel=3e-4)


def test_words_in_bulk_are_the_plain_words_in_any_script():
    texts = ["Rainfall, 2019-20", "", "Длина реки (км)", "湖北省 GDP", "نهر النيل", "नदी की लंबाई", "Café"]
    expected = [(row, word) for row, text in enumerate(texts) for word in plain_words(text)]
    owners, found = hashed_words(texts)
    assert owners.tolist() == [row for row, _ in expected]
    assert found.tolist() == hashes([word for _, word in expected])
