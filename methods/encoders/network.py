"""A whole sentence model in torch: the transformer, the pooling, and the layers after it."""

from __future__ import annotations

import copy
import pickle
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from twinbench.core.arrays import Floats
from twinbench.core.errors import UserError
from twinbench.core.progress import progress_bar
from twinbench.methods.encoders.bert import Bert, PackedTexts
from twinbench.methods.encoders.layout import WEIGHTS, DenseSettings, ModelLayout, Pooling, first_present

# On a CPU, a batch should stay in the processor's cache.
_CPU_BATCH_TOKENS = 512
_GPU_BATCH_TOKENS = 32_768


class DenseLayer(nn.Module):
    """sentence-transformers' Dense module."""

    def __init__(self, settings: DenseSettings) -> None:
        super().__init__()
        saved = {name: weight.float() for name, weight in _weights(settings.folder).items()}
        self.weight = nn.Buffer(saved["linear.weight"])
        self.bias = nn.Buffer(saved.get("linear.bias", torch.zeros(len(self.weight))))
        self.activation = getattr(nn, settings.activation)()
        self.shortcut = None
        if settings.residual:
            self.shortcut = nn.Buffer(saved.get("residual.weight", torch.eye(len(self.weight))))

    def forward(self, vectors: Tensor) -> Tensor:
        """(texts, inputs) -> (texts, outputs)"""
        output: Tensor = self.activation(functional.linear(vectors, self.weight, self.bias))
        return output if self.shortcut is None else output + functional.linear(vectors, self.shortcut)


class Normalize(nn.Module):
    """sentence-transformers' Normalize module."""

    def forward(self, vectors: Tensor) -> Tensor:
        """Each row at unit length."""
        return functional.normalize(vectors)


class SentenceNetwork(nn.Module):
    """A whole sentence model. It is frozen and shared, so deep-copy any part that you want to train."""

    def __init__(self, layout: ModelLayout) -> None:
        super().__init__()
        self.transformer = Bert(_weights(layout.folder), layout.architecture)
        self.pooling, self.kept_dimensions = layout.pooling, layout.kept_dimensions
        steps = (DenseLayer(step) if isinstance(step, DenseSettings) else Normalize() for step in layout.head)
        self.head = nn.Sequential(*steps)
        self.dimensions: int = self(PackedTexts.of([[0]], "cpu")).shape[1]

    @classmethod
    def load(cls, layout: ModelLayout) -> SentenceNetwork:
        """Load the weights. Raise UserError if they are damaged or don't fit the settings."""
        try:
            return cls(layout)
        except (KeyError, RuntimeError, OSError, EOFError, SafetensorError, pickle.UnpicklingError) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:120]
            raise UserError(
                f"The weights in {layout.folder} are damaged or don't fit its config.json ({cause}). Save or "
                "download the model again."
            ) from error

    def forward(self, batch: PackedTexts, prompt_tokens: int = 0) -> Tensor:
        """Embed a batch: (texts, dimensions). Each text starts with `prompt_tokens` of mark and prompt."""
        skipped = 0 if self.pooling.include_prompt else prompt_tokens
        runs, _ = batch.split(self.transformer(batch))
        pooled = [torch.cat([_pool(run, mode, skipped) for mode in self.pooling.modes], 1) for run in runs]
        vectors: Tensor = self.head(torch.cat(pooled))
        return vectors[:, : self.kept_dimensions]

    def on(self, device: str) -> SentenceNetwork:
        """This network, or a shared copy of it on another device."""
        return self if device == "cpu" else _copy_to(self, device)

    @torch.inference_mode()
    def embed(self, texts: Sequence[Sequence[int]], device: str, prompt_tokens: int = 0) -> Floats:
        """Embed texts, given as token ids with their start and end marks: (texts, dimensions)."""
        network = self.on(device)
        vectors = torch.empty(len(texts), self.dimensions, device=device)
        with progress_bar("Encoding", sum(map(len, texts))) as advance:
            for rows in batches_by_length(texts, device):
                chosen = [texts[row] for row in rows]
                vectors[rows] = network(PackedTexts.of(chosen, device), prompt_tokens)
                advance(sum(map(len, chosen)))
        return vectors.cpu().numpy()


def batches_by_length(texts: Sequence[Sequence[int]], device: str) -> Iterator[list[int]]:
    """The rows of each batch, of a size that suits the device. The longest texts come first."""
    most = _CPU_BATCH_TOKENS if device == "cpu" else _GPU_BATCH_TOKENS
    rows: list[int] = []
    tokens = 0
    for row in sorted(range(len(texts)), key=lambda row: -len(texts[row])):
        if rows and tokens + len(texts[row]) > most:
            yield rows
            rows, tokens = [], 0
        rows.append(row)
        tokens += len(texts[row])
    if rows:
        yield rows


def _pool(run: Tensor, mode: Pooling, skipped: int) -> Tensor:
    """(texts, tokens, width) -> (texts, width)"""
    skipped = min(skipped, run.shape[1] - 1)
    tokens = run[:, skipped:]
    match mode:
        case "cls":
            return tokens[:, 0]
        case "lasttoken":
            return tokens[:, -1]
        case "max":
            return tokens.amax(1)
        case "mean":
            return tokens.mean(1)
        case "mean_sqrt_len_tokens":
            return tokens.sum(1).div(tokens.shape[1] ** 0.5)
        case "weightedmean":
            weights = torch.arange(skipped + 1, run.shape[1] + 1, dtype=run.dtype, device=run.device)
            return (weights / weights.sum()) @ tokens


def _weights(folder: Path) -> dict[str, Tensor]:
    path = first_present(folder, WEIGHTS) or folder / WEIGHTS[0]
    if path.suffix == ".safetensors":
        return load_file(path)
    weights: dict[str, Tensor] = torch.load(path, "cpu", weights_only=True)
    return weights


@lru_cache(maxsize=1)
def _copy_to(network: SentenceNetwork, device: str) -> SentenceNetwork:
    with torch.inference_mode(False):  # or a model that trains on top of the copy couldn't use it
        return copy.deepcopy(network).to(device)
