"""The BERT family of encoders, without dropout: BERT (Devlin et al. 2019), RoBERTa, XLM-R and MPNet.

They differ only in how positions are numbered, and in MPNet's attention bias by relative position. A batch
holds no padding: its texts lie end to end, and only attention needs to know where each one stops.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from math import log

import torch
from torch import Tensor, nn
from torch.nn import functional

from twinbench.methods.encoders.layout import Architecture

# With AVX-512, oneDNN multiplies matrices up to twice as fast as the BLAS that torch calls by default.
_HAS_ONEDNN = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
_ONEDNN = _HAS_ONEDNN and torch.backends.cpu.get_cpu_capability() == "AVX512"
# oneDNN compiles a kernel for each number of rows, so that number is rounded up.
_ROW_STEP = 16
_BUCKETS, _FARTHEST = 32, 128  # of MPNet's relative positions

# What a checkpoint calls the attention's query, key, value, output and norm.
_ATTENTION_PARTS = {
    "bert": ("self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"),
    "mpnet": ("attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"),
}


@dataclass(frozen=True)
class PackedTexts:
    """Texts end to end, then a few spare rows."""

    ids: Tensor  # (rows,)
    positions: Tensor  # (rows,): of each token in its text
    runs: list[tuple[int, int]]  # (texts, tokens of each) for each run of equally long texts

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]], device: str | torch.device) -> PackedTexts:
        """Pack texts, given as token ids. Attention is quickest where texts of one length stand together."""
        ids = list(chain.from_iterable(texts))
        positions = [position for text in texts for position in range(len(text))]
        spare = [0] * (-len(ids) % _ROW_STEP)
        runs = [(len(list(run)), length) for length, run in groupby(map(len, texts))]
        return cls(
            torch.tensor(ids + spare, device=device), torch.tensor(positions + spare, device=device), runs
        )

    def split(self, rows: Tensor) -> tuple[list[Tensor], Tensor]:
        """(rows, width) -> a view (texts, tokens, width) for each run, and the spare rows."""
        sizes = [texts * tokens for texts, tokens in self.runs]
        *parts, spare = torch.split(rows, [*sizes, len(rows) - sum(sizes)])
        return [torch.unflatten(part, 0, run) for part, run in zip(parts, self.runs, strict=True)], spare


class Affine(nn.Module):
    """The weight and bias of a linear layer or a layer norm, joined from the checkpoint's named parts."""

    def __init__(self, saved: Mapping[str, Tensor], *parts: str) -> None:
        super().__init__()
        self.weight, self.bias = (
            _frozen(torch.cat([saved[f"{part}.{kind}"] for part in parts])) for kind in ("weight", "bias")
        )

    def forward(self, rows: Tensor) -> Tensor:
        """Apply them as a linear layer: (rows, inputs) -> (rows, outputs), in the input's memory layout."""
        return functional.linear(rows, self.weight, self.bias)

    def normalise(self, rows: Tensor, epsilon: float) -> Tensor:
        """Apply them as a layer norm."""
        return functional.layer_norm(rows, self.weight.shape, self.weight, self.bias, epsilon)


class Layer(nn.Module):
    """Self-attention, then a feed-forward network; each is added to its input and normalised."""

    def __init__(self, saved: Mapping[str, Tensor], stem: str, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        parts = _ATTENTION_PARTS.get(architecture.model_type, _ATTENTION_PARTS["bert"])
        *query_key_value, output, norm = (f"{stem}.attention.{part}" for part in parts)
        self.query_key_value = Affine(saved, *query_key_value)
        self.attention_output = Affine(saved, output)
        self.attention_norm = Affine(saved, norm)
        self.expand = Affine(saved, f"{stem}.intermediate.dense")
        self.contract = Affine(saved, f"{stem}.output.dense")
        self.output_norm = Affine(saved, f"{stem}.output.LayerNorm")

    def forward(self, hidden: Tensor, batch: PackedTexts, bias: Tensor | None) -> Tensor:
        """(rows, width) in and out. `bias` is (1, heads, longest, longest), added to the attention scores."""
        epsilon = self.architecture.layer_norm_eps
        runs, spare = batch.split(self.query_key_value(_fast(hidden)).to_dense())
        attended = torch.cat([*(self._attend(run, bias) for run in runs), spare[:, : hidden.shape[1]]])
        hidden = self.attention_norm.normalise(
            self.attention_output(_fast(attended)).to_dense() + hidden, epsilon
        )
        change = self.contract(self._activate(self.expand(_fast(hidden)))).to_dense()
        return self.output_norm.normalise(change + hidden, epsilon)

    def _attend(self, run: Tensor, bias: Tensor | None) -> Tensor:
        """(texts, tokens, 3 × width) -> (texts × tokens, width)"""
        texts, tokens, _ = run.shape
        heads = self.architecture.num_attention_heads
        query, key, value = run.view(texts, tokens, 3, heads, -1).permute(2, 0, 3, 1, 4)
        bias = None if bias is None else bias[..., :tokens, :tokens]
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        return attended.transpose(1, 2).reshape(texts * tokens, -1)

    def _activate(self, rows: Tensor) -> Tensor:
        match self.architecture.hidden_act:
            case "gelu":
                return functional.gelu(rows)
            case "relu":
                return rows.relu()
            case _:
                return functional.gelu(rows.to_dense(), approximate="tanh")


class Bert(nn.Module):
    """A frozen transformer, from weights under their Hugging Face names."""

    def __init__(self, checkpoint: Mapping[str, Tensor], architecture: Architecture) -> None:
        super().__init__()
        saved = {_plain_name(name): weight for name, weight in checkpoint.items()}
        self.epsilon = architecture.layer_norm_eps
        self.words = _frozen(saved["embeddings.word_embeddings.weight"])
        positions = saved["embeddings.position_embeddings.weight"][architecture.first_position :].float()
        self.relative_bias = None
        if architecture.model_type == "mpnet":
            self.relative_bias = _frozen(saved["encoder.relative_attention_bias.weight"])
        else:
            # Every text is a first segment, so that segment's vector is part of every position's.
            positions = positions + saved["embeddings.token_type_embeddings.weight"][0]
        self.positions = _frozen(positions)
        self.norm = Affine(saved, "embeddings.LayerNorm")
        stems = (f"encoder.layer.{number}" for number in range(architecture.num_hidden_layers))
        self.layers = nn.ModuleList(Layer(saved, stem, architecture) for stem in stems)

    def forward(self, batch: PackedTexts, depth: int | None = None) -> Tensor:
        """Each token's vector after `depth` layers, by default all: (rows, width)."""
        hidden = self.norm.normalise(self.words[batch.ids] + self.positions[batch.positions], self.epsilon)
        bias = None
        if self.relative_bias is not None:
            buckets = _relative_buckets(max(tokens for _, tokens in batch.runs)).to(hidden.device)
            bias = self.relative_bias.T[None, :, buckets]
        for layer in islice(self.layers, depth):
            hidden = layer(hidden, batch, bias)
        return hidden


def _relative_buckets(tokens: int) -> Tensor:
    """(query, key): half of the buckets look back and half ahead; far distances share them, by their log."""
    ahead = torch.arange(tokens) - torch.arange(tokens)[:, None]
    half, exact, distance = _BUCKETS // 2, _BUCKETS // 4, ahead.abs()
    far = exact + (torch.log(distance.clamp(min=1) / exact) / log(_FARTHEST / exact) * (half - exact)).long()
    return (ahead > 0) * half + torch.where(distance < exact, distance, far.clamp(max=half - 1))


def _fast(rows: Tensor) -> Tensor:
    """The rows in the memory layout that multiplies fastest here. `to_dense()` undoes it."""
    return rows.to_mkldnn() if _ONEDNN and rows.is_cpu else rows


def _frozen(weight: Tensor) -> nn.Parameter:
    return nn.Parameter(weight.float(), requires_grad=False)


def _plain_name(name: str) -> str:
    """A weight's name without the prefix that a task's head adds, and with torch's names for a norm."""
    for prefix in ("bert.", "roberta.", "mpnet."):
        name = name.removeprefix(prefix)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
