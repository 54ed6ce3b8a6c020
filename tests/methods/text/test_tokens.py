import pickle

from twinbench.methods.encoders.subwords import WordPiece
from twinbench.methods.text.tokens import tokenize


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


def test_a_tokenizer_can_be_sent_to_a_worker():
    tokenizer = WordPiece(["[UNK]", "[CLS]", "[SEP]", "unit", "##s"])
    assert pickle.loads(pickle.dumps(tokenizer)).split(["units"]) == [[3, 4]]
