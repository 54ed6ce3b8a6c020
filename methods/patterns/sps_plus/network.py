"""A Bi-LSTM that scores every known pattern."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from twinbench.core.arrays import Ints
from twinbench.methods.patterns.encoding import one_hot_constituents
from twinbench.methods.patterns.sps_plus.config import SpsPlusConfig
from twinbench.methods.patterns.sps_plus.reading import SHAPES, Questions
from twinbench.tasks.patterns.types import Pattern

RARE = 0  # the row of learned vectors that all words outside the vocabulary share


class Batch(NamedTuple):
    """Questions of one length."""

    words: Tensor  # (distinct words,) indices into the questions' words
    tokens: Tensor  # (steps, questions) indices into `words`
    shapes: Tensor  # (steps, questions)

    @classmethod
    def of(cls, questions: Questions, rows: Ints, device: torch.device) -> Self:
        length = questions.lengths[rows[0]]
        words, tokens = np.unique(questions.ids[rows, :length].T, return_inverse=True)
        parts = (words, tokens, questions.shapes[rows, :length].T)
        return cls(*(torch.as_tensor(np.ascontiguousarray(part), device=device) for part in parts))


class PatternNetwork(nn.Module):
    constituents: Tensor  # (patterns, values of all constituents)

    def __init__(
        self, config: SpsPlusConfig, dimensions: int, words: int, patterns: Sequence[Pattern]
    ) -> None:
        super().__init__()
        self.config, size = config, config.hidden
        parts = patterns if config.constituents else [(str(number),) for number in range(len(patterns))]
        self.register_buffer("constituents", torch.tensor(one_hot_constituents(parts)), persistent=False)
        self.pretrained = nn.Linear(dimensions, size)
        self.learned = nn.Embedding(1 + words, size)
        self.shape = nn.Embedding(SHAPES, size)
        self.lstm = nn.LSTM(size, size, bidirectional=True)
        self.attention = nn.Linear(2 * size, 1) if config.attention else None
        self.summary = nn.Linear((4 if config.attention else 2) * size, 2 * size)
        self.heads = nn.Linear(2 * size, self.constituents.shape[1])

    def initialise(self, generator: torch.Generator) -> None:
        for weight in self.parameters():
            bound = weight.shape[-1] ** -0.5 if weight.dim() > 1 else 0.0
            nn.init.uniform_(weight, -bound, bound, generator)
        # Word vectors are short, and the LSTM learns slowly from small inputs.
        with torch.no_grad():
            self.pretrained.weight *= 4

    def encode(
        self, vectors: Tensor, rows: Tensor, batch: Batch, noise: torch.Generator | None = None
    ) -> Tensor:
        """(questions, 2 hidden), from the pretrained vectors and the learned rows of `batch.words`.

        Dropout applies where `noise` is given.
        """
        words = self.pretrained(vectors) + self.learned(rows)
        tokens = nn.functional.embedding(batch.tokens, words)  # (steps, questions, hidden)
        tokens = _drop(tokens, (*batch.tokens.shape, 1), self.config.word_dropout, noise)
        tokens = tokens + self.shape(batch.shapes)
        states, _ = self.lstm(_drop(tokens, tokens.shape[1:], self.config.dropout, noise))
        pooled = states.max(dim=0).values  # (questions, 2 hidden)
        if self.attention is not None:
            pooled = torch.cat([pooled, (self.attention(states).softmax(dim=0) * states).sum(dim=0)], dim=1)
        return nn.functional.gelu(self.summary(_drop(pooled, pooled.shape, self.config.dropout, noise)))

    def forward(self, questions: Tensor) -> Tensor:
        """(questions, patterns) logits. Through its constituents, a rare pattern learns from common ones."""
        logits: Tensor = self.heads(questions) @ self.constituents.T
        return logits


def _drop(values: Tensor, mask_shape: Sequence[int], share: float, noise: torch.Generator | None) -> Tensor:
    if noise is None or not share:
        return values
    kept = torch.rand(mask_shape, generator=noise, device=values.device) >= share
    return values * (kept / (1 - share))
