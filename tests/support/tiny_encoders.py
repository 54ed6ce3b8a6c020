"""Tiny sentence-transformers folders with seeded weights, one for each part that an encoder may have."""

import json
import string
import zlib

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

WIDTH, INNER, POSITIONS = 8, 16, 200
ALL_MODES = (
    "cls_token",
    "max_tokens",
    "mean_tokens",
    "mean_sqrt_len_tokens",
    "weightedmean_tokens",
    "lasttoken",
)
PROMPTS = {"prompts": {"query": "query: ", "passage": "passage: "}, "default_prompt_name": "query"}
KINDS = {
    "bert-every-pooling": {"family": "bert", "modes": ALL_MODES},
    "bert-plain-transformer": {"family": "bert", "modes": None, "prefix": "bert.", "activation": "gelu_new"},
    "bert-prompt-left-out": {"family": "bert", "modes": ALL_MODES, "prompts": True, "include_prompt": False},
    "roberta-dense": {"family": "roberta", "modes": ("cls_token",), "dense": True, "activation": "relu"},
    "xlm-roberta-prompt": {"family": "xlm-roberta", "prompts": True},
    "mpnet": {"family": "mpnet"},
}
_CLASSES = {"bert": "Bert", "roberta": "Roberta", "xlm-roberta": "XLMRoberta", "mpnet": "MPNet"}


def write_encoder(
    folder,
    family="bert",
    modes=("mean_tokens",),
    prefix="",
    activation="gelu",
    dense=False,
    prompts=False,
    include_prompt=True,
    seed=0,
):
    def write(name, content):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))

    tokenizer = _tokenizer(family)
    write("tokenizer.json", json.loads(tokenizer.to_str()))
    write(
        "tokenizer_config.json", {"tokenizer_class": f"{_CLASSES[family]}Tokenizer", "model_max_length": 180}
    )
    config = {
        "model_type": family,
        "architectures": [f"{_CLASSES[family]}Model"],
        "vocab_size": tokenizer.get_vocab_size(),
        "hidden_size": WIDTH,
        "intermediate_size": INNER,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": POSITIONS,
        "hidden_act": activation,
        "layer_norm_eps": 1e-5,
        "pad_token_id": 0 if family == "bert" else 1,
    }
    write("config.json", config)
    shapes = {prefix + name: shape for name, shape in _shapes(family, tokenizer.get_vocab_size()).items()}
    _save(shapes, folder, seed)
    if modes is None:
        return folder

    modules = [("Transformer", ""), ("Pooling", "1_Pooling")]
    write("sentence_bert_config.json", {"max_seq_length": 160, "do_lower_case": False})
    flags = {f"pooling_mode_{mode}": mode in modes for mode in ALL_MODES}
    write(
        "1_Pooling/config.json",
        {"word_embedding_dimension": WIDTH, "include_prompt": include_prompt, **flags},
    )
    if dense:
        modules += [("Dense", "2_Dense"), ("Normalize", "3_Normalize")]
        tanh = "torch.nn.modules.activation.Tanh"
        write("2_Dense/config.json", {"in_features": WIDTH, "out_features": 5, "activation_function": tanh})
        _save({"linear.weight": (5, WIDTH), "linear.bias": (5,)}, folder / "2_Dense", seed)
    if prompts:
        write("config_sentence_transformers.json", PROMPTS)
    listed = [
        {"idx": number, "name": str(number), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for number, (kind, path) in enumerate(modules)
    ]
    write("modules.json", listed)
    return folder


def _tokenizer(family):
    letters = string.ascii_lowercase + string.digits + ".,:"
    marks = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family == "roberta":
        pieces = [*marks, *sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġr", "er"]
        tokenizer = Tokenizer(models.BPE(_numbered(pieces), [("Ġ", "r"), ("e", "r")]))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
    elif family == "xlm-roberta":
        pieces = [*marks, "▁", "▁river", *letters, *string.ascii_uppercase]
        tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 3))
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        )
    else:
        marks = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"] if family == "bert" else [*marks, "[UNK]"]
        pieces = [*marks, "river", *letters, *(f"##{letter}" for letter in letters)]
        tokenizer = Tokenizer(models.WordPiece(_numbered(pieces), unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    ends = (("[SEP]", 3), ("[CLS]", 2)) if family == "bert" else (("</s>", 2), ("<s>", 0))
    tokenizer.post_processor = processors.BertProcessing(*ends)
    return tokenizer


def _numbered(pieces):
    return {piece: number for number, piece in enumerate(pieces)}


def _shapes(family, pieces):
    shapes = {
        "embeddings.word_embeddings.weight": (pieces, WIDTH),
        "embeddings.position_embeddings.weight": (POSITIONS, WIDTH),
    }
    if family == "mpnet":
        shapes["encoder.relative_attention_bias.weight"] = (32, 2)
        attention = ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm")
    else:
        shapes["embeddings.token_type_embeddings.weight"] = (2, WIDTH)
        attention = ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm")
    layer = {f"attention.{part}": (WIDTH, WIDTH) for part in attention}
    layer |= {
        "intermediate.dense": (INNER, WIDTH),
        "output.dense": (WIDTH, INNER),
        "output.LayerNorm": (WIDTH,),
    }
    parts = {f"encoder.layer.{number}.{part}": shape for number in (0, 1) for part, shape in layer.items()}
    for part, shape in (parts | {"embeddings.LayerNorm": (WIDTH,)}).items():
        shapes |= {f"{part}.weight": shape[:1] if "LayerNorm" in part else shape, f"{part}.bias": shape[:1]}
    return shapes


def _save(shapes, folder, seed):
    weights = {}
    for name, shape in shapes.items():
        # The legacy generator's stream is the same in every release of NumPy.
        noise = np.random.RandomState([seed, zlib.crc32(name.encode())]).normal(0, 0.4, shape)
        weights[name] = (noise + name.endswith("LayerNorm.weight")).astype(np.float32)
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
