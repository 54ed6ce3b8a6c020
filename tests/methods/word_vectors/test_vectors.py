import copy
import gzip
import pickle
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.tiny_encoders import write_encoder
from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.core.table import Table
from twinbench.methods.encoders.subwords import WordPiece
from twinbench.methods.word_vectors import skipgram
from twinbench.methods.word_vectors.skipgram import column_contexts, table_contexts
from twinbench.methods.word_vectors.vector_cache import cached_vectors
from twinbench.methods.word_vectors.vector_kinds import ListedVectors, PieceVectors, RandomVectors
from twinbench.methods.word_vectors.vectors import WordVectors, load_word_vectors

GLOVE = "river 1 -2.5\ncafé 3e-1 4\n1990 5 6\n"
WORDS, EXPECTED = ["river", "café", "1990"], np.float32([[1, -2.5], [0.3, 4], [5, 6]])
PIECES = PieceVectors(WordPiece(["[UNK]", "[CLS]", "[SEP]", "river", "##s"]), np.eye(5, dtype=np.float32))


@pytest.fixture
def load(tmp_path, empty_cache):
    def from_content(content, name="vectors.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_word_vectors(str(tmp_path / name), 200, Context())

    return from_content


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "3 2\n" + GLOVE.replace("\n", " \n"),
        "\ufeff3 2\r\n" + GLOVE.replace("\n", "\r\n\r\n"),
        GLOVE.replace(" ", "\t").rstrip(),
        GLOVE.replace("café", "cafe\u0301"),
        GLOVE + ". . . 7 8\n\u00a0 7 8\nriver 9 9\n",
        "River 9 9\n" + GLOVE.replace("café", "Café") + "CAFÉ 9 9\n",
    ],
)
def test_text_files_as_they_come(load, content):
    vectors = load(content)
    assert vectors.dimensions == 2
    assert np.array_equal(vectors.lookup(WORDS), EXPECTED)


def test_compressed_and_binary_files(load):
    assert np.array_equal(load(gzip.compress(GLOVE.encode()), "v.txt.gz").lookup(WORDS), EXPECTED)
    pytest.importorskip("gensim")
    records = (f"{word} ".encode() + row.tobytes() + b"\n" for word, row in zip(WORDS, EXPECTED, strict=True))
    binary = b"3 2\n" + b"".join(records)
    assert np.array_equal(load(binary, "v.bin").lookup(WORDS), EXPECTED)
    with pytest.raises(UserError, match="cut off"):
        load(binary[:-5], "v.bin")
    for text in (GLOVE, "3 2\n" + GLOVE, "2 2\nriver 0.123456 0.654321\nlake 0.123456 0.654321\n"):
        with pytest.raises(UserError, match=r"name it \.txt"):
            load(text, "v.bin")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no words"),
        ("river\nlake\n", "line 1"),
        (GLOVE + "lake 1\n", "line 4"),
        (GLOVE + "lake 1 2 3\n", "line 4"),
        ("river 1,5 2,5\n", "decimal points"),
        ("0.1 0.2 0.3\n0.4 0.5 0.6\n", "no words"),
        (GLOVE + "lake nan 1\n", "isn't finite"),
        ("4 2\n" + GLOVE, "holds 3 vectors, but line 1 says 4"),
        (GLOVE.encode("utf-16"), "isn't UTF-8"),
    ],
)
def test_a_bad_file_gets_one_line_and_leaves_nothing_cached(load, empty_cache, content, message):
    with pytest.raises(UserError, match=message) as caught:
        load(content)
    assert "\n" not in str(caught.value)
    assert not [path for path in (empty_cache / "vectors").iterdir() if path.is_dir()]


@given(st.text("ab 1.-e\n\t") | st.binary())
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_file_is_read_or_refused(load, content):
    try:
        vectors = load(content)
    except UserError:
        return
    assert np.isfinite(vectors.lookup(["a", "b"])).all()


def test_a_changed_file_is_read_again(load):
    load(GLOVE)
    assert load("river 7 8 9\n").lookup(["river"]).tolist() == [[7, 8, 9]]


def test_an_unknown_source_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'minilm'"):
        load_word_vectors("minlm", 200, Context())


def test_parallel_callers_compute_once(empty_cache):
    calls = []

    def compute():
        calls.append(1)
        yield from ((str(number), np.ones(2)) for number in range(5000))

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cached_vectors("test", "content", compute), range(4)))
    assert len(calls) == 1
    assert all(matrix.shape == (5000, 2) for _, matrix in results)


@pytest.mark.parametrize("vectors", [PIECES, RandomVectors(4, 1), ListedVectors(WORDS, EXPECTED)])
def test_every_kind_is_shared_saved_and_pickled(vectors):
    words = [*WORDS, "река", "", "\ud800"]
    expected = vectors.lookup(words)
    assert (expected.dtype, expected.shape) == (np.float32, (6, vectors.dimensions))
    assert vectors.lookup([]).shape == (0, vectors.dimensions)
    assert copy.deepcopy(vectors) is vectors
    assert np.array_equal(WordVectors.from_state(vectors.state()).lookup(words), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(vectors)).lookup(words), expected)


def test_a_word_is_the_mean_of_its_pieces():
    assert PIECES.lookup(["rivers", "river"]).tolist() == [[0, 0, 0, 0.5, 0.5], [0, 0, 0, 1, 0]]


@pytest.mark.parametrize(
    ("vectors", "unknown"), [(PIECES, [1, 0, 0, 0, 0]), (ListedVectors(WORDS, EXPECTED), [0, 0])]
)
def test_a_state_of_format_1_keeps_its_vectors(vectors, unknown):
    state = {key: value for key, value in vectors.state().items() if key != "spelt"}
    words = ["lake", "☃", "река"]
    assert WordVectors.from_state(state, as_fitted=True).lookup(words).tolist() == [unknown] * 3
    restored = WordVectors.from_state(state).lookup(words).tolist()
    assert restored == [unknown, unknown, vectors.lookup(words)[2].tolist()]
    assert unknown not in vectors.lookup(words).tolist()


@pytest.mark.parametrize("source", ["minilm", "listed"])
@pytest.mark.parametrize(
    ("word", "akin", "unrelated"),
    [
        ("бухгалтер", "бухгалтера", "программист"),
        ("长江", "珠江", "价格"),
        ("المستشفى", "المستشفيات", "المحاسبة"),
        ("अस्पताल", "अस्पतालों", "नदियाँ"),
        ("θάλασσα", "θάλασσας", "νοσοκομείο"),
        ("🙂🙂🙂", "🙂🙂🙂🙂", "🚀🚀🚀"),
    ],
)
def test_unreadable_words_are_compared_by_their_characters(minilm, source, word, akin, unrelated):
    listed = ListedVectors(["river"], np.ones((1, 200), np.float32))
    vectors = (listed if source == "listed" else load_word_vectors(source, 200, Context())).lookup(
        [word, akin, unrelated]
    )
    _, near, far = vectors @ vectors[0] / (vectors[0] @ vectors[0])
    assert near > 0.25 > abs(far)


def test_notation_and_accents_keep_the_encoders_vectors(minilm):
    vectors = load_word_vectors("minilm", 200, Context())
    assert all(map(vectors.reads, ["μg", "tnfα", "β", "café", "łódź"]))
    assert np.array_equal(*vectors.lookup(["café", "cafe"]))


def test_vectors_are_distilled_from_any_encoder(tmp_path, empty_cache):
    def distilled(dimensions=4, **options):
        folder = write_encoder(tmp_path / "model", "roberta", **options)
        return load_word_vectors("minilm", dimensions, Context(), str(folder))

    first = distilled()
    assert np.array_equal(first.lookup(["r"])[0], first.matrix[first.tokenizer.pieces.index("Ġr")])
    assert np.array_equal(WordVectors.from_state(first.state()).lookup(WORDS), first.lookup(WORDS))
    assert not first.reads("река")
    assert not np.allclose(distilled(seed=1).lookup(WORDS), first.lookup(WORDS))
    with pytest.raises(UserError, match="8 dimensions at most"):
        distilled(9)


def test_cached_vectors_load_without_the_heavy_libraries(minilm):
    load_word_vectors("minilm", 200, Context())
    script = (
        "import sys; from twinbench.methods.word_vectors.vectors import *; "
        "from twinbench.core.contracts import Context;"
        "load_word_vectors('minilm', 200, Context()).lookup(['river', 'lakes']);"
        "sys.exit(', '.join({'torch', 'scipy', 'huggingface_hub'} & set(sys.modules)) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_random_vectors_depend_on_word_and_seed_alone():
    first, second = (load_word_vectors("random", 200, Context(seed=seed)) for seed in (0, 1))
    assert np.array_equal(first.lookup(["a", "b"])[1], first.lookup(["b"])[0])
    assert not np.allclose(first.lookup(["a"]), second.lookup(["a"]))
    assert np.linalg.norm(first.lookup(WORDS), axis=1).mean() == pytest.approx(2.5, rel=0.05)


def test_distilled_vectors_carry_meaning(minilm):
    vectors = load_word_vectors("minilm", 200, Context())
    cat, kitten, tariff = vectors.lookup(["cat", "kitten", "tariff"])
    assert cat @ kitten > 3 * abs(cat @ tariff)
    assert np.linalg.norm(vectors.state()["matrix"], axis=1).mean() == pytest.approx(2.5, rel=1e-3)


def test_contexts_are_whole_tables_or_shuffled_columns():
    tables = [Table.of([["port", "tonnes"], ["New Harbour", "7"], ["Eastquay", "9"]], "Cargo")]
    assert list(table_contexts(tables)) == [
        ["cargo", "port", "tonnes", "new", "harbour", "7", "eastquay", "9"]
    ]
    first_column = [" ".join(words) for words in column_contexts(tables)][::2]
    assert len(first_column) == 10
    assert len(set(first_column)) > 1
    assert all("new harbour" in words and "tonnes" not in words for words in first_column)


@pytest.mark.parametrize("kind", ["tables", "columns"])
def test_skipgram_vectors_are_repeatable_and_learn_from_context(kind, empty_cache, monkeypatch):
    pytest.importorskip("gensim")
    # In so small a corpus every word is frequent, and subsampling would drop most of the text.
    monkeypatch.setitem(skipgram._SETTINGS, "sample", 0)
    chance = random.Random(0)
    tables = [Table.of([[f"{topic}{chance.randrange(200)}"] for _ in range(9)]) for topic in "ab" * 1000]
    words = [f"{topic}{number}" for topic in "ab" for number in range(200)]

    def train(seed):
        return load_word_vectors(kind, 8, Context(seed=seed, unlabelled_tables=lambda: tables)).lookup(words)

    vectors = train(seed=0)
    shutil.rmtree(empty_cache)
    assert np.array_equal(train(seed=1), vectors)
    side = vectors @ vectors[:200].mean(axis=0) > 0
    assert side[:200].mean() > 0.95 > 0.05 > side[200:].mean()


def test_a_missing_extra_is_named(empty_cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(UserError, match=r"\.\[word2vec\]"):
        load_word_vectors("tables", 8, Context(unlabelled_tables=list))
