"""Headers, sparse products, and the similarities of profiles. The word vectors here only spell."""

from functools import partial
from random import Random

import numpy as np
import pytest

from twinbench.core.table import Table
from twinbench.methods.features.columns.headers import header_words, is_placeholder
from twinbench.methods.features.columns.lexicon import Lexicon
from twinbench.methods.features.columns.profiles import TableProfile
from twinbench.methods.features.columns.similarities import similarities
from twinbench.methods.features.columns.terms import TermVectors
from twinbench.methods.features.spelling import spelling_vectors

LEXICON = Lexicon(partial(spelling_vectors, dimensions=32), [])


def compare(left, right):
    """The similarities of two columns, each given as its header and cells."""
    profiles = (TableProfile.of(Table.of([cell] for cell in column), LEXICON) for column in (left, right))
    return {name: planes.item() for name, planes in similarities(*profiles, slice(0, 1)).items()}


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("customerID", ["customer", "id"]),
        ("HTTPStatus_code2", ["http", "status", "code", "2"]),
        ("Année (début)", ["annee", "debut"]),
        ("Год основания", ["год", "основания"]),
        ("出生日期", ["出生", "生日", "日期"]),
        ("#", ["#"]),
    ],
)
def test_header_words(header, words):
    assert header_words(header) == words


def test_placeholders():
    assert all(map(is_placeholder, ["", " ", "Column 3", "col_12", "V1", "Unnamed: 0", "7"]))
    assert not any(map(is_placeholder, ["2019", "q1", "colour", "v", "field"]))


@pytest.mark.parametrize("seed", range(10))
def test_sparse_products_equal_plain_sums(seed):
    random = Random(seed)

    def views(items):
        def terms():
            return {term: random.random() for term in random.sample("abcdef", random.randrange(5))}

        return [[terms() for _ in range(items)] for _ in range(2)]

    left, right = views(4), views(3)
    expected = [
        [[sum(ours[term] * theirs.get(term, 0) for term in ours) for theirs in second] for ours in first[1:3]]
        for first, second in zip(left, right, strict=True)
    ]
    found = TermVectors.of(left).products(TermVectors.of(right), slice(1, 3))
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("mgr", "manager"),
        ("dept", "Departments"),
        ("bmi", "body mass index"),
        ("pob", "Birth place"),
        ("lname", "last_name"),
        ("postcode", "post code"),
        ("forename", "Given name"),
    ],
)
def test_a_name_is_found_in_its_other_forms_from_either_side(short, long):
    assert compare([short], [long])["name_spelling_both"] > 0.75
    assert compare([long], [short])["name_spelling_both"] > 0.75


def test_two_words_with_one_abbreviation_are_not_alike():
    assert compare(["department"], ["deposit"])["name_spelling_either"] == 0


def test_clashes():
    assert compare(["home goals"], ["away goals"])["name_opposites"] == -1
    assert compare(["home and away goals"], ["away goals"])["name_opposites"] == 0
    assert compare(["phone 1"], ["phone 2"])["name_numbers"] == -1
    assert compare(["phone 01"], ["tel1"])["name_numbers"] == compare(["a 1"], ["a"])["name_numbers"] == 0


def test_values_count_by_how_much_they_say():
    def shared(*cells):
        return compare(["", *cells], ["", *cells])["cells"]

    assert 0 == shared("yes", "no") < shared("1", "2", "3") < 0.5 < shared("K7731", "K2208", "K9154")


def test_dates_are_equal_in_any_format():
    iso, written = ["", "2021-03-25", "2019-11-30"], ["", "25 March 2021", "30/11/2019"]
    assert compare(iso, written)["cells"] == compare(iso, iso)["cells"] > 0.5
