import pickle
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinbench.methods.encoders.subwords import WordPiece
from twinbench.methods.features.tokens import keras_words, plain_words, spaced, tokenize


def test_words_follow_the_keras_rule():
    assert tokenize("Age (years),\tp<0.05; team's\u00a0β-Zahl") == [
        "age",
        "years",
        "p",
        "0",
        "05",
        "team's",
        "β",
        "zahl",
    ]
    assert tokenize(" -- ") == []


@given(st.text(st.characters(max_codepoint=0x24F) | st.sampled_from("–’≥")))
def test_latin_text_is_split_as_keras_splits_it(text):
    assert tokenize(text) == keras_words(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("湖北省，长江500克", "湖北 北省 长江 500 克"),
        ("東京タワーは？", "東京 京タ タワ ワー ーは"),
        ("ﾀﾜｰ ５００", "タワ ワー 500"),
        ("แม่น้อง", "แม่ ม่น้ น้อ อง"),
        ("भारत की नदियाँ।", "भारत की नदियाँ"),
        ("مُحَمَّد، كتـاب؟", "محمد كتاب"),
        ("שָׁלוֹם", "שלום"),
        ("«Газпром», Ёлка", "газпром ёлка"),
        ("서울 인구", "서울 인구"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_words_in_other_scripts(text, words, form):
    text = unicodedata.normalize(form, text)
    assert tokenize(text) == plain_words(text) == words.split()


def test_plain_words_part_letters_from_digits():
    assert plain_words("CIFAR10's") == plain_words("CIFAR–10’s") == ["cifar", "10", "s"]


@given(st.lists(st.text() | st.text("长江，éя«")))
def test_a_cell_is_split_alike_alone_and_among_others(cells):
    assert spaced("\n".join(cells)) == "\n".join(map(spaced, cells))


def test_pieces_are_greedy_and_a_word_with_a_gap_is_unknown():
    tokenizer = WordPiece(["[UNK]", "[CLS]", "[SEP]", "un", "unit", "##it", "##s", ","])
    assert tokenizer.split(["Únits,unitx", "", "un\ud800"]) == [[4, 6, 7, 0], [], [3]]
    assert tokenizer.split(["units un"], limit=2) == [[4, 6]]


def test_a_tokenizer_can_be_sent_to_a_worker():
    tokenizer = WordPiece(["[UNK]", "[CLS]", "[SEP]", "unit", "##s"])
    assert pickle.loads(pickle.dumps(tokenizer)).split(["units"]) == [[3, 4]]
