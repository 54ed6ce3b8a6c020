"""What a sentence-transformers folder says about its model."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NoReturn, TypeAlias

from pydantic import BaseModel, Field, PositiveInt, TypeAdapter

from twinbench.core.errors import UserError

Pooling: TypeAlias = Literal["cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"]
Similarity: TypeAlias = Literal["cosine", "dot", "euclidean", "manhattan"]
# The names that each kind of file may have, the preferred one first.
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
TOKENIZERS = ("tokenizer.json", "vocab.txt")
_TRANSFORMER_SETTINGS = tuple(
    f"sentence_{family}_config.json"
    for family in ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
)
# Indexes and models of formats 1 and 2 hold a digest of a folder that leaves out the others.
FIRST_SETTINGS = (
    "modules.json",
    "config.json",
    "config_sentence_transformers.json",
    _TRANSFORMER_SETTINGS[0],
    "tokenizer_config.json",
)
SETTINGS = (*FIRST_SETTINGS, *_TRANSFORMER_SETTINGS[1:])
# Arguments of the tokenizer that leave a text's tokens as they are, or that only say where it is cut.
_KNOWN_TOKENIZER_ARGUMENTS = {
    *("max_length", "model_max_length", "truncation"),
    *("padding", "padding_side", "pad_to_multiple_of", "return_tensors", "use_fast"),
}
_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "mpnet")
_ACTIVATIONS = ("gelu", "gelu_new", "gelu_pytorch_tanh", "relu")
_DENSE_ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "Sigmoid", "SiLU")
# Older folders have a flag for each mode. Vectors are joined in this order.
_POOLING_FLAGS = {
    "cls_token": "cls",
    "max_tokens": "max",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "lasttoken",
}


class Architecture(BaseModel, frozen=True):
    """The transformer's shape, under the names of config.json."""

    model_type: str
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    max_position_embeddings: PositiveInt = 512
    hidden_act: str = "gelu"
    layer_norm_eps: float = 1e-12
    pad_token_id: int | None = 1

    @property
    def first_position(self) -> int:
        """RoBERTa and MPNet number positions from just after the padding id."""
        return 0 if self.model_type == "bert" else (self.pad_token_id or 0) + 1

    @property
    def most_tokens(self) -> int:
        """The longest text that has positions."""
        return self.max_position_embeddings - self.first_position


class PoolingSettings(BaseModel, frozen=True):
    """How a text's token vectors become one."""

    modes: tuple[Pooling, ...] = Field(default=("mean",), min_length=1)
    include_prompt: bool = True


@dataclass(frozen=True)
class DenseSettings:
    """A linear layer after the pooling."""

    folder: Path
    activation: str  # a class of torch.nn
    residual: bool


@dataclass(frozen=True)
class ModelLayout:
    """A model's settings. `folder` holds the transformer's weights and tokenizer."""

    folder: Path
    architecture: Architecture
    max_tokens: int
    pooling: PoolingSettings = field(default_factory=PoolingSettings)
    head: tuple[DenseSettings | Literal["normalize"], ...] = ()  # the steps after the pooling
    lower_case: bool = False  # of the text, before the tokenizer
    uncased_vocabulary: bool = True  # matters only where vocab.txt is all of the tokenizer
    prompts: dict[str, str] = field(default_factory=dict)
    default_prompt: str = ""
    kept_dimensions: int | None = None  # the leading ones, of a Matryoshka model
    similarity: Similarity = "cosine"  # by which its makers compare its vectors
    settings_files: tuple[Path, ...] = ()  # from which all this was read

    @property
    def weight_folders(self) -> list[Path]:
        """The folders that must each hold one of WEIGHTS."""
        return [self.folder, *(step.folder for step in self.head if isinstance(step, DenseSettings))]

    def large_files(self) -> list[Path | None]:
        """The tokenizer's file, then each folder's weights. None stands for one that is missing."""
        weights = (first_present(folder, WEIGHTS) for folder in self.weight_folders)
        return [first_present(self.folder, TOKENIZERS), *weights]


def first_present(folder: Path, names: tuple[str, ...]) -> Path | None:
    """The first of the named files that the folder holds."""
    return next((folder / name for name in names if (folder / name).is_file()), None)


def read_layout(root: Path, name: str) -> ModelLayout:
    """Read the settings, without the weights. A plain transformer gets mean pooling.

    Raises UserError, calling the model `name`, if the settings are damaged or ask for a part that we lack.
    """
    try:
        return _read(root, name)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise UserError(
            f"{root} isn't a whole sentence-transformers model ({cause}). Save or download it again."
        ) from error


def _read(root: Path, name: str) -> ModelLayout:
    modules = _settings(root / "modules.json") or [{"type": "Transformer", "path": ""}]
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    folders = [root / module["path"] for module in modules]
    if len(modules) > 1 and not all(
        module["type"].startswith("sentence_transformers.") for module in modules
    ):
        _refuse(name, "has modules with code of its own")
    if kinds[:2] != ["Transformer", "Pooling"][: len(kinds)] or {*kinds[2:]} - {"Dense", "Normalize"}:
        _refuse(name, f"has the modules {', '.join(kinds)}")

    architecture = _architecture(_json(folders[0] / "config.json"), name)
    transformer: dict[str, Any] = next(
        filter(None, (_settings(folders[0] / file) for file in _TRANSFORMER_SETTINGS)), {}
    )
    tokenizer = _settings(folders[0] / "tokenizer_config.json")
    model = _settings(root / "config_sentence_transformers.json")
    _require_plain_transformer(transformer, name)
    limit = _token_limit(transformer, tokenizer, name) or architecture.most_tokens
    prompts = {key: text or "" for key, text in (model.get("prompts") or {}).items()}
    possible_files = (folder / file for folder in (root, *folders) for file in SETTINGS)
    return ModelLayout(
        folder=folders[0],
        architecture=architecture,
        max_tokens=int(min(limit, architecture.most_tokens)),
        pooling=_pooling(_json(folders[1] / "config.json")) if len(folders) > 1 else PoolingSettings(),
        head=tuple(
            _dense(folder, name) if kind == "Dense" else "normalize"
            for kind, folder in zip(kinds[2:], folders[2:], strict=True)
        ),
        lower_case=bool(transformer.get("do_lower_case")),
        uncased_vocabulary=bool(tokenizer.get("do_lower_case", True)),
        prompts=prompts,
        default_prompt=prompts[model["default_prompt_name"]] if model.get("default_prompt_name") else "",
        kept_dimensions=model.get("truncate_dim"),
        similarity=_similarity(model),
        settings_files=tuple(path for path in possible_files if path.is_file()),
    )


def _architecture(config: dict[str, Any], name: str) -> Architecture:
    if config.get("model_type") not in _FAMILIES:
        _refuse(name, f"has the architecture {config.get('model_type')!r}")
    if config.get("auto_map") or config.get("is_decoder"):
        _refuse(name, "changes its architecture with code or settings of its own")
    if (positions := config.get("position_embedding_type", "absolute")) != "absolute":
        _refuse(name, f"has {positions!r} positions")
    architecture = Architecture.model_validate(config)
    if architecture.hidden_act not in _ACTIVATIONS:
        _refuse(name, f"has the activation {architecture.hidden_act!r}")
    return architecture


def _require_plain_transformer(settings: dict[str, Any], name: str) -> None:
    """A setting that would change the vectors is refused, not ignored."""
    output = settings.get("modality_config", {}).get("text", {}).get("method_output_name")
    if settings.get("transformer_task", "feature-extraction") != "feature-extraction":
        _refuse(name, f"has the transformer_task {settings['transformer_task']!r}")
    if output not in (None, "last_hidden_state"):
        _refuse(name, f"takes the transformer's output {output!r}")
    for key in ("query_length", "document_length", "query_expansion", "config_args", "config_kwargs"):
        if settings.get(key):
            _refuse(name, f"sets {key}")


def _token_limit(transformer: dict[str, Any], tokenizer: dict[str, Any], name: str) -> int | None:
    """Where a text is cut. Of the settings that say so, the first that sentence-transformers heeds."""
    processing = transformer.get("processing_kwargs") or {}
    on_each_call = {**processing.get("text", {}), **processing.get("common", {})}
    on_loading = transformer.get("processor_kwargs") or transformer.get("tokenizer_args") or {}
    for key, value in (on_loading | on_each_call).items():
        if key not in _KNOWN_TOKENIZER_ARGUMENTS and (key, value) != ("add_special_tokens", True):
            _refuse(name, f"gives its tokenizer {key}={value!r}")
    if tokenizer.get("truncation_side", "right") != "right":
        _refuse(name, "cuts long texts at their start")
    if on_each_call.get("truncation") in (False, "do_not_truncate"):
        return None
    limits = (
        on_each_call.get("max_length"),
        on_loading.get("model_max_length"),
        transformer.get("max_seq_length"),
        tokenizer.get("model_max_length"),
    )
    return next(filter(None, limits), None)


def _similarity(model: dict[str, Any]) -> Similarity:
    named = model.get("similarity_fn_name") or "cosine"
    return TypeAdapter(Similarity).validate_python("dot" if named == "dot_product" else named)


def _pooling(config: dict[str, Any]) -> PoolingSettings:
    flagged = [mode for flag, mode in _POOLING_FLAGS.items() if config.get(f"pooling_mode_{flag}")]
    modes = config.get("pooling_mode") or flagged or "mean"
    return PoolingSettings.model_validate({**config, "modes": [modes] if isinstance(modes, str) else modes})


def _dense(folder: Path, name: str) -> DenseSettings:
    config = _json(folder / "config.json")
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _DENSE_ACTIVATIONS:
        _refuse(name, f"has the activation {activation!r}")
    if {config.get("module_input_name"), config.get("module_output_name")} - {None, "sentence_embedding"}:
        _refuse(name, "has a Dense module that isn't for sentence vectors")
    return DenseSettings(folder, activation, bool(config.get("use_residual")))


def _refuse(name: str, reason: str) -> NoReturn:
    raise UserError(
        f"The encoder {name} {reason}, which twinbench can't run. It runs BERT, RoBERTa, XLM-R and MPNet. "
        "For another model, write the ten-line plug-in in docs/reference/encoders.md."
    )


def _settings(path: Path) -> Any:
    return _json(path) if path.exists() else {}


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
