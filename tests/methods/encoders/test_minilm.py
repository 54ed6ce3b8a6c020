import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from huggingface_hub import constants

from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.methods.encoders import minilm_files
from twinbench.methods.encoders.bert import Layer
from twinbench.methods.encoders.embedding_cache import EmbeddingCache
from twinbench.methods.encoders.minilm import MiniLM

FRESH = Context(use_cache=False)
TEXTS = [
    "The river floods in spring.",
    "",
    "Spring brings high water to the stream.",
    "Tax rates by year " * 9,
]


def test_a_layer_equals_torchs_own():
    torch.manual_seed(0)
    theirs = torch.nn.TransformerEncoderLayer(8, 2, 16, 0.0, "gelu", 1e-12, batch_first=True)
    ours = Layer(8, 16, 2)
    ours.query_key_value.weight = theirs.self_attn.in_proj_weight
    ours.query_key_value.bias = theirs.self_attn.in_proj_bias
    ours.attention_output, ours.expand, ours.contract = (
        theirs.self_attn.out_proj,
        theirs.linear1,
        theirs.linear2,
    )
    hidden, mask = torch.randn(2, 5, 8), torch.arange(5) < torch.tensor([[5], [2]])
    torch.testing.assert_close(ours(hidden, mask), theirs(hidden, src_key_padding_mask=~mask))


def test_vectors_are_those_of_sentence_transformers(minilm):
    # The first components, as sentence-transformers 6.3.0 gives them.
    expected = [-0.005032, 0.055359, 0.074646, 0.017513]
    np.testing.assert_allclose(minilm.encode(TEXTS, FRESH)[0, :4], expected, atol=1e-5)


def test_vectors_have_unit_length_and_ignore_the_batch(minilm):
    together = minilm.encode(TEXTS + TEXTS[:1], FRESH)
    assert together.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(
        [minilm.encode([text], FRESH)[0] for text in TEXTS + TEXTS[:1]], together, atol=1e-6
    )
    assert minilm.encode([], FRESH).shape == (0, 384)


def test_long_texts_are_cut_and_keep_their_end_mark(minilm):
    assert minilm.token_ids(["a " * 100_000], 4) == [[101, 1037, 1037, 102]]
    assert len(minilm.token_ids(["a " * 1000], 9999)[0]) == 512


def test_the_cache_is_by_content_and_unused_when_timing(minilm, empty_cache, monkeypatch):
    encoded, encode_ids = [], MiniLM.encode_ids

    def counted(self, texts, device):
        encoded.append(len(texts))
        return encode_ids(self, texts, device)

    monkeypatch.setattr(MiniLM, "encode_ids", counted)
    first = minilm.encode(TEXTS[:3], Context())
    assert np.array_equal(minilm.encode(TEXTS[::-1], Context())[:0:-1], first)
    minilm.encode(TEXTS[:1], Context(), max_tokens=4)
    minilm.encode(TEXTS, FRESH)
    assert encoded == [3, 1, 1, 4]


def test_parallel_writers_share_a_new_cache(tmp_path):
    def write(number):
        EmbeddingCache(tmp_path / "new" / "db").write({"shared": np.ones(2), str(number): np.full(2, number)})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(16)))
    stored = EmbeddingCache(tmp_path / "new" / "db").read([*map(str, range(17))])
    assert {key: vector[0] for key, vector in stored.items()} == {str(number): number for number in range(16)}


def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "db").write_text("not a database" * 20)
    with pytest.raises(UserError, match="Delete it"):
        EmbeddingCache(tmp_path / "db").read(["key"])


def test_it_is_shared_by_copies_and_pickled_whole(minilm):
    assert copy.deepcopy(minilm) is minilm
    assert np.array_equal(
        pickle.loads(pickle.dumps(minilm)).encode(TEXTS, FRESH), minilm.encode(TEXTS, FRESH)
    )


@pytest.fixture
def no_network(monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(minilm_files.hub, "get_hf_file_metadata", refuse)
    monkeypatch.setattr(minilm_files.hub, "hf_hub_download", refuse)


def test_without_a_network_the_advice_works(minilm, no_network, tmp_path, monkeypatch):
    content = minilm_files.minilm_file("vocab.txt").read_bytes()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(UserError, match=r"Get vocab\.txt and model\.safetensors from http") as caught:
        minilm_files.minilm_file("vocab.txt")
    assert "\n" not in str(caught.value)

    folder = tmp_path / str(caught.value).rpartition("put them in ")[2].removesuffix(".")
    folder.mkdir(parents=True)
    (folder / "vocab.txt").write_bytes(content[:-10])
    with pytest.raises(UserError, match="damaged or cut off"):
        minilm_files.minilm_file("vocab.txt")
    (folder / "vocab.txt").write_bytes(content)
    assert minilm_files.minilm_file("vocab.txt") == folder / "vocab.txt"
