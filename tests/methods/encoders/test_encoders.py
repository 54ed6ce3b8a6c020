import copy
import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from support import reference_vectors
from support.reference_vectors import TEXTS, kept
from support.tiny_encoders import KINDS, write_encoder
from twinbench.core.contracts import Context
from twinbench.core.errors import UserError
from twinbench.methods.encoders import bert
from twinbench.methods.encoders.contract import EncoderConfig, weights_included
from twinbench.methods.encoders.embedding_cache import EmbeddingCache
from twinbench.methods.encoders.identity import PINNED, identify
from twinbench.methods.encoders.loading import encoder_inputs, load_encoder
from twinbench.methods.encoders.network import SentenceNetwork

FRESH = Context(use_cache=False)
REFERENCE = json.loads(reference_vectors.FILE.read_text())


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path / "model")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("onednn", {False, bert._ONEDNN})
@pytest.mark.parametrize("kind", KINDS)
def test_every_part_equals_sentence_transformers(kind, onednn, tmp_path, monkeypatch):
    monkeypatch.setattr(bert, "_ONEDNN", onednn)
    encoder = load_encoder(str(write_encoder(tmp_path, **KINDS[kind])))
    np.testing.assert_allclose(kept(encoder.model_vectors(TEXTS, FRESH)), REFERENCE[kind], atol=3e-5)


@pytest.mark.parametrize("name", PINNED)
def test_the_published_models_equal_sentence_transformers(name, minilm):
    np.testing.assert_allclose(
        kept(load_encoder(name).model_vectors(TEXTS, FRESH)), REFERENCE[name], atol=2e-5
    )


def test_vectors_have_unit_length_and_ignore_the_batch(folder):
    encoder = load_encoder(str(folder))
    together = encoder.encode(TEXTS * 2, FRESH)
    assert together.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-6)
    np.testing.assert_allclose([encoder.encode([text], FRESH)[0] for text in TEXTS * 2], together, atol=1e-6)
    assert encoder.encode([], FRESH).shape == (0, encoder.dimensions)


def test_long_texts_are_cut_and_keep_their_end_mark(minilm):
    assert minilm.token_ids(["a " * 100_000], 4) == [[101, 1037, 1037, 102]]
    assert [len(minilm.token_ids(["a " * 1000], limit)[0]) for limit in (None, 9999)] == [256, 512]


def test_a_prompt_is_chosen_by_name_or_given_as_text(tmp_path):
    encoder = load_encoder(str(write_encoder(tmp_path, prompts=True)))
    for prompt, text in [(None, "query: a"), ("passage", "passage: a"), ("b ", "b a")]:
        expected = encoder.encode([text], FRESH, prompt="")
        assert np.array_equal(encoder.encode(["a"], FRESH, prompt=prompt), expected)


def test_a_model_that_truncates_its_vectors_keeps_the_leading_dimensions(folder):
    whole = load_encoder(str(folder)).model_vectors(TEXTS, FRESH)
    (folder / "config_sentence_transformers.json").write_text('{"truncate_dim": 3}')
    assert np.array_equal(load_encoder(str(folder)).model_vectors(TEXTS, FRESH), whole[:, :3])


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("sentence_roberta_config.json", {"max_seq_length": 6}),
        ("sentence_xlm-roberta_config.json", {"max_seq_length": 6}),
        (
            "sentence_bert_config.json",
            {"max_seq_length": 9, "processing_kwargs": {"text": {"max_length": 6}}},
        ),
        ("sentence_bert_config.json", {"processing_kwargs": {"common": {"max_length": 6, "padding": True}}}),
        ("sentence_bert_config.json", {"max_seq_length": 9, "tokenizer_args": {"model_max_length": 6}}),
    ],
)
def test_a_text_is_cut_where_any_of_the_settings_says(folder, file, settings):
    (folder / "sentence_bert_config.json").unlink()
    (folder / file).write_text(json.dumps(settings))
    assert len(load_encoder(str(folder)).token_ids(["a " * 50])[0]) == 6


@pytest.mark.parametrize(
    "settings",
    [{"processing_kwargs": {"text": {"add_special_tokens": False}}}, {"transformer_task": "fill-mask"}],
)
def test_a_setting_that_we_lack_is_refused_and_not_ignored(folder, settings):
    edit(folder / "sentence_bert_config.json", **settings)
    with pytest.raises(UserError, match=r"add_special_tokens|fill-mask"):
        load_encoder(str(folder))


def test_older_folders_load_alike(folder):
    expected = load_encoder(str(folder)).encode(TEXTS, FRESH)
    weights = load_file(folder / "model.safetensors")
    renamed = {name.replace("LayerNorm.bias", "LayerNorm.beta"): weight for name, weight in weights.items()}
    torch.save(renamed, folder / "pytorch_model.bin")
    (folder / "vocab.txt").write_text("\n".join(load_encoder(str(folder)).tokenizer.pieces))
    (folder / "model.safetensors").unlink()
    (folder / "tokenizer.json").unlink()
    np.testing.assert_allclose(load_encoder(str(folder)).encode(TEXTS, FRESH), expected, atol=1e-6)


def test_the_cache_is_by_content_model_and_device(folder, empty_cache, monkeypatch):
    embedded, embed = [], SentenceNetwork.embed

    def counted(self, texts, device, prompt_tokens):
        embedded.append(len(texts))
        return embed(self, texts, "cpu", prompt_tokens)

    monkeypatch.setattr(SentenceNetwork, "embed", counted)
    encoder, texts = load_encoder(str(folder)), ["a river", "b", "c", "d"]
    first = encoder.encode(texts[:3], Context())
    assert np.array_equal(encoder.encode(texts[::-1], Context())[:0:-1], first)
    encoder.encode(texts[:1], Context(), max_tokens=3)
    encoder.encode(texts, FRESH)
    encoder.encode(texts[:2], Context(device="cuda"))
    retrained = load_encoder(str(write_encoder(folder, seed=1))).encode(texts[:3], Context())
    assert embedded == [3, 1, 1, 4, 2, 3]
    assert not np.allclose(retrained, first)


def test_a_folder_counts_by_the_files_that_are_read(folder, tmp_path):
    first = identify(str(folder)).digest
    (folder / "README.md").write_text("notes")
    assert identify(str(folder)).digest == identify(str(write_encoder(tmp_path / "copy"))).digest == first
    edit(folder / "1_Pooling" / "config.json", pooling_mode_max_tokens=True)
    assert encoder_inputs(str(folder)) == {"encoder": f"sha256:{identify(str(folder)).digest}"}
    with pytest.raises(UserError, match="has changed since"):
        load_encoder(str(folder), first)


def test_a_folder_is_found_from_any_working_directory(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert EncoderConfig(encoder="model").encoder == EncoderConfig(encoder=folder).encoder == str(folder)
    assert EncoderConfig(encoder="owner/model").encoder == "owner/model"
    with pytest.raises(UserError, match="isn't a folder"):
        identify("./modle")


def test_a_pinned_identity_needs_neither_torch_nor_the_hub():
    script = (
        "import sys; from twinbench.methods.tables.encoder import *;"
        "print(EncoderTables.inputs(EncoderTablesConfig(encoder='e5-small-v2'))['encoder'],"
        "{'torch', 'huggingface_hub'} & set(sys.modules))"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.split() == [f"intfloat/e5-small-v2@{PINNED['e5-small-v2'][1]}", "set()"]
    assert identify("sentence-transformers/all-MiniLM-L6-v2") == identify("all-MiniLM-L6-v2")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "distilbert"}, "architecture 'distilbert'.*plug-in"),
        ({"position_embedding_type": "alibi"}, "'alibi' positions"),
        ({"auto_map": {"AutoModel": "own.Model"}}, "code or settings of its own"),
        ({"hidden_act": "swiglu"}, "activation 'swiglu'"),
        ({"num_hidden_layers": 3}, "don't fit its config.json"),
        ({"num_attention_heads": "many"}, "isn't a whole sentence-transformers model"),
    ],
)
def test_what_we_cannot_run_gets_one_line(folder, changes, message):
    edit(folder / "config.json", **changes)
    with pytest.raises(UserError, match=message) as caught:
        load_encoder(str(folder))
    assert "\n" not in str(caught.value)


def test_a_module_that_we_lack_is_named(folder):
    modules = [{"type": "sentence_transformers.models.StaticEmbedding", "path": ""}]
    (folder / "modules.json").write_text(json.dumps(modules))
    with pytest.raises(UserError, match=r"StaticEmbedding.*plug-in"):
        load_encoder(str(folder))


@pytest.mark.parametrize(
    "name", ["model.safetensors", "tokenizer.json", "config.json", "1_Pooling/config.json"]
)
def test_a_file_that_is_cut_off_or_missing_gets_one_line(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(UserError, match="again"):
        load_encoder(str(folder))
    (folder / name).unlink()
    with pytest.raises(UserError, match=name):
        load_encoder(str(folder))


def test_copies_share_it_and_a_pickle_holds_no_weights(minilm):
    assert copy.deepcopy(minilm) is minilm
    assert len(pickle.dumps(minilm)) < 1000
    assert pickle.loads(pickle.dumps(minilm)).identity == minilm.identity


def test_for_another_machine_a_pickle_holds_all(folder):
    encoder = load_encoder(str(folder))
    expected = encoder.encode(TEXTS, FRESH)
    with weights_included():
        pickled = pickle.dumps(encoder)
    shutil.rmtree(folder)
    assert np.array_equal(pickle.loads(pickled).encode(TEXTS, FRESH), expected)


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
