import pytest
import tokenizers
from hypothesis import example, given, settings
from hypothesis import strategies as st

from twinbench.methods.text.tokens import tokenize
from twinbench.methods.text.wordpiece import WordPiece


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


def test_pieces_are_greedy_and_a_word_with_a_gap_is_unknown():
    tokenizer = WordPiece(["[UNK]", "[CLS]", "[SEP]", "un", "unit", "##it", "##s", ","])
    assert tokenizer.split(["Únits,unitx", "", "un\ud800"]) == [[4, 6, 7, 0], [], [3]]
    assert tokenizer.split(["units un"], limit=2) == [[4, 6]]


@pytest.fixture(scope="module")
def library(minilm):
    ids = {piece: number for number, piece in enumerate(minilm.tokenizer.pieces)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, max_input_chars_per_word=100))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"])
    return tokenizer.compile()


# Long-established scripts only: the library has older Unicode tables than Python.
@given(
    st.text(st.characters(max_codepoint=0x4FF) | st.sampled_from("東京한국어がไทยहिंदी€–“…\u200b\u3000\ufffd"))
)
@example("ΟΔΟΣ İstanbul x[SEP]y [cls] " + "a" * 101)
@settings(max_examples=300)
def test_pieces_match_the_tokenizers_library(minilm, library, text):
    assert minilm.tokenizer.split([text]) == [library.encode(text).ids]
