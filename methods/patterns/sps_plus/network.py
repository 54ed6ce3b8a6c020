"""A Bi-LSTM that scores the parts of queries. It trains here, and answers in forward.py."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from twinbench.core.arrays import Ints
from twinbench.methods.patterns.linking import Link
from twinbench.methods.patterns.sps_plus.config import SpsPlusConfig
from twinbench.methods.patterns.sps_plus.forward import SUM_SCALE
from twinbench.methods.patterns.sps_plus.reading import JOINS, LINKS, SHAPES, TABLE_RANKS, Questions

_ATTENTION_HEADS = 4
# Training hides this share of names and values, leaving their links: other databases will have others.
_NAME_DROPOUT, _VALUE_DROPOUT = 0.4, 0.2


class TokenTensors(NamedTuple):
    """Questions of one length."""

    words: Tensor  # (distinct words,) indices into the questions' words
    tokens: Tensor  # (steps, questions) indices into `words`
    shapes: Tensor  # (steps, questions)
    links: Tensor  # (steps, questions)
    joins: Tensor  # (questions,)

    @classmethod
    def of(cls, questions: Questions, rows: Ints, device: torch.device) -> Self:
        """The tensors for those rows of the questions."""
        length = questions.lengths[rows[0]]
        words, tokens = np.unique(questions.ids[rows, :length].T, return_inverse=True)
        marks = (each[rows, :length].T for each in (questions.shapes, questions.links))
        parts = (words, tokens, *marks, questions.joins[rows])
        return cls(*(torch.as_tensor(np.ascontiguousarray(part), device=device) for part in parts))


class PatternNetwork(nn.Module):
    """Tokens, a Bi-LSTM, three kinds of pooling, a hidden layer, and a score for each part."""

    kept: Tensor  # (links,) the chance that training shows the word of a token with that link

    def __init__(self, config: SpsPlusConfig, dimensions: int, words: int, parts: int) -> None:
        super().__init__()
        self.config, size = config, config.hidden
        hidden = [
            0 if link == Link.NONE else _NAME_DROPOUT if link < Link.VALUE else _VALUE_DROPOUT
            for link in Link
        ]
        self.register_buffer("kept", 1 - torch.tensor(hidden).repeat_interleave(TABLE_RANKS))
        self.pretrained = nn.Linear(dimensions, size)
        self.learned = nn.Embedding(1 + words, size)
        self.shape = nn.Embedding(SHAPES, size)
        self.link = nn.Embedding(LINKS, size)
        self.lstm = nn.LSTM(size, size, bidirectional=True)
        heads = _ATTENTION_HEADS * config.attention
        self.attention = nn.Parameter(torch.empty(heads, 2 * size))
        self.summary = nn.Linear((2 + heads) * 2 * size, 2 * size)
        self.joins = nn.Embedding(JOINS, 2 * size)
        self.heads = nn.Linear(2 * size, parts)

    def initialise(self, generator: torch.Generator) -> None:
        """From this generator alone."""
        for weight in self.parameters():
            bound = weight.shape[-1] ** -0.5 if weight.dim() > 1 else 0.0
            nn.init.uniform_(weight, -bound, bound, generator)
        with torch.no_grad():
            self.pretrained.weight *= 4  # word vectors are short, and an LSTM learns slowly from small inputs
            self.heads.weight *= 0.3  # a kind adds up dozens of parts

    def matrices(self) -> list[nn.Parameter]:
        """The weights between layers, as against embeddings, heads and biases."""
        layers = (self.pretrained, self.lstm, self.summary)
        return [weight for layer in layers for weight in layer.parameters() if weight.dim() == 2]

    def encode(
        self, vectors: Tensor, rows: Tensor, batch: TokenTensors, noise: torch.Generator | None = None
    ) -> Tensor:
        """(questions, 2 hidden), from the pretrained vectors and the learned rows of `batch.words`.

        Dropout applies where `noise` is given.
        """
        words = self.pretrained(vectors) + self.learned(rows)
        shown = self.kept[batch.links]  # (steps, questions)
        if noise is not None:
            shown = _drop(
                torch.bernoulli(shown, generator=noise), shown.shape, self.config.word_dropout, noise
            )
        tokens = nn.functional.embedding(batch.tokens, words) * shown[..., None]  # (steps, questions, hidden)
        tokens = tokens + self.shape(batch.shapes) + self.link(batch.links)
        states, _ = self.lstm(_drop(tokens, tokens.shape[1:], self.config.dropout, noise))
        attended = torch.einsum("sqh,sqd->qhd", (states @ self.attention.T).softmax(dim=0), states)
        # The sum lets the network count things, such as conditions.
        pooled = torch.cat(
            [states.max(dim=0).values, attended.flatten(1), SUM_SCALE * states.sum(dim=0)], dim=1
        )
        pooled = _drop(pooled, pooled.shape, self.config.dropout, noise)
        return nn.functional.gelu(self.summary(pooled) + self.joins(batch.joins))


def _drop(values: Tensor, mask_shape: Sequence[int], share: float, noise: torch.Generator | None) -> Tensor:
    if noise is None or not share:
        return values
    kept = torch.rand(mask_shape, generator=noise, device=values.device) >= share
    return values * (kept / (1 - share))
