"""The forward pass of a BERT encoder (Devlin et al. 2019), without dropout."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

_EPSILON = 1e-12
# Our name for each part, and its name in a Hugging Face checkpoint.
_EMBEDDING_PARTS = {"words": "word_embeddings", "positions": "position_embeddings", "norm": "LayerNorm"}
_LAYER_PARTS = {
    "attention_output": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


class Embeddings(nn.Module):
    def __init__(self, pieces: int, positions: int, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(pieces, width, _weight=torch.empty(pieces, width))
        self.positions = nn.Embedding(positions, width, _weight=torch.empty(positions, width))
        self.norm = nn.LayerNorm(width, _EPSILON)

    def forward(self, ids: Tensor) -> Tensor:
        """(texts, tokens) -> (texts, tokens, width)"""
        hidden: Tensor = self.norm(self.words(ids) + self.positions.weight[: ids.shape[1]])
        return hidden


class Layer(nn.Module):
    def __init__(self, width: int, inner_width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.attention_output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, _EPSILON)
        self.expand = nn.Linear(width, inner_width)
        self.contract = nn.Linear(inner_width, width)
        self.output_norm = nn.LayerNorm(width, _EPSILON)

    def forward(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        """(texts, tokens, width) in and out. `mask` is (texts, tokens), False at padding."""
        query, key, value = (
            self.query_key_value(hidden).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        visible = None if mask is None else mask.bool()[:, None, None, :]
        attended = functional.scaled_dot_product_attention(query, key, value, visible)
        hidden = self.attention_norm(self.attention_output(attended.transpose(1, 2).flatten(2)).add_(hidden))
        output: Tensor = self.output_norm(self.contract(functional.gelu(self.expand(hidden))).add_(hidden))
        return output


class Bert(nn.Module):
    """The default sizes are those of MiniLM-L6."""

    def __init__(
        self,
        pieces: int = 30_522,
        positions: int = 512,
        width: int = 384,
        inner_width: int = 1536,
        heads: int = 12,
        layers: int = 6,
    ) -> None:
        super().__init__()
        self.embeddings = Embeddings(pieces, positions, width)
        self.layers = nn.ModuleList(Layer(width, inner_width, heads) for _ in range(layers))

    def forward(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        """(texts, tokens) -> (texts, tokens, width)"""
        hidden: Tensor = self.embeddings(ids)
        for layer in self.layers:
            hidden = layer(hidden, mask)
        return hidden

    @classmethod
    def from_checkpoint(cls, saved: Mapping[str, Tensor]) -> Self:
        """A frozen network from weights under their Hugging Face names."""
        with torch.device("meta"):
            network = cls()
        weights = {}
        for name in network.state_dict():
            *owner, part, kind = name.split(".")
            if owner == ["embeddings"]:
                weights[name] = saved[f"embeddings.{_EMBEDDING_PARTS[part]}.{kind}"]
            elif part == "query_key_value":
                stem = f"encoder.layer.{owner[1]}.attention.self"
                weights[name] = torch.cat([saved[f"{stem}.{role}.{kind}"] for role in part.split("_")])
            else:
                weights[name] = saved[f"encoder.layer.{owner[1]}.{_LAYER_PARTS[part]}.{kind}"]
        # Every text is a first segment, so that segment's vector is part of every position's.
        segment = saved["embeddings.token_type_embeddings.weight"][0]
        weights["embeddings.positions.weight"] = weights["embeddings.positions.weight"] + segment
        network.load_state_dict(weights, assign=True)
        return network.requires_grad_(False).eval()
