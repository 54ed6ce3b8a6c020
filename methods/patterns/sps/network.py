"""The Siamese LSTM regressor (section IV-B of the paper)."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from twinbench.core.arrays import Ints
from twinbench.methods.patterns.encoding import WordSequences


class PaddedQuestions(NamedTuple):
    """Questions without padding: every first word, then every second word, longest question first."""

    words: Tensor  # (distinct words,) indices into the sequences' words
    tokens: Tensor  # (tokens,) indices into `words`
    active: list[int]  # how many questions have a first word, a second word, ...
    rank: Tensor  # (questions,) where each question stands once they are sorted by length

    @classmethod
    def of(cls, sequences: WordSequences, rows: Ints, device: torch.device) -> Self:
        """The tensors for those rows of the sequences."""
        order = np.argsort(-sequences.lengths[rows], kind="stable")
        lengths = sequences.lengths[rows[order]]
        filled = np.arange(lengths[0])[:, None] < lengths  # (steps, questions)
        words, tokens = np.unique(sequences.ids[rows[order], : lengths[0]].T[filled], return_inverse=True)
        return cls(
            torch.as_tensor(words, device=device),
            torch.as_tensor(tokens, device=device),
            filled.sum(axis=1).tolist(),
            torch.as_tensor(np.argsort(order), device=device),
        )


class QuestionEncoder(nn.Module):
    """One branch of the Siamese network: a question's vector is the LSTM's last hidden state.

    It computes what `self.lstm` would, but projects each distinct word once and reads no padding.
    """

    def __init__(self, dimensions: int, hidden: int, tuned_words: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(dimensions, hidden)
        # What training adds to the pretrained vectors of the pool's words. No rows if they are frozen.
        self.offsets = nn.Parameter(torch.zeros(tuned_words, dimensions))

    def initialise(self, generator: torch.Generator) -> None:
        """As torch does, but from this generator."""
        bound = self.lstm.hidden_size**-0.5
        for weight in self.lstm.parameters():
            nn.init.uniform_(weight, -bound, bound, generator)

    def forward(self, vectors: Tensor, batch: PaddedQuestions) -> Tensor:
        """From the vectors of `batch.words`, (distinct words, dimensions), to (questions, hidden)."""
        size = self.lstm.hidden_size
        from_word, from_state, word_bias, state_bias = self.lstm.parameters()
        # tanh(x) = 2 sigmoid(2x) - 1, and a sigmoid is several times cheaper on a CPU. With the
        # candidate's weights doubled, one sigmoid serves all four gates.
        doubled = vectors.new_tensor([1, 1, 2, 1]).repeat_interleave(size)
        projected = torch.addmm((word_bias + state_bias) * doubled, vectors, from_word.T * doubled)
        recurrent = from_state.T * doubled  # (hidden, 4 hidden)

        hidden = cell = vectors.new_zeros(len(batch.rank), size)
        finished = []
        steps = torch.split(projected.index_select(0, batch.tokens), batch.active) if batch.active else ()
        for step in steps:  # (active questions, 4 hidden)
            if len(step) < len(hidden):
                hidden, ended = torch.split(hidden, [len(step), len(hidden) - len(step)])
                cell = cell[: len(step)]
                finished.append(ended)
            admit, keep, candidate, emit = torch.addmm(step, hidden, recurrent).sigmoid_().chunk(4, dim=1)
            cell = torch.addcmul(keep * cell - admit, admit, candidate, value=2)
            hidden = torch.addcmul(-emit, emit, (2 * cell).sigmoid_(), value=2)
        return torch.cat([hidden, *reversed(finished)]).index_select(0, batch.rank)


def all_pairs_loss(questions: Tensor, constituents: Tensor) -> Tensor:
    """The mean squared error of Euclidean distance against SQLSD, over all pairs of a batch.

    `questions` is (questions, hidden); `constituents` is (questions, values), one-hot for each constituent.
    """
    sqlsd = constituents[0].sum() - constituents @ constituents.T
    squares = questions.square().sum(dim=1, keepdim=True)
    ones = torch.ones_like(squares)
    squared = torch.cat([-2 * questions, squares, ones], 1) @ torch.cat([questions, ones, squares], 1).T
    # Without the floor, two equal questions would give an infinite gradient.
    distance = squared.clamp_min(1e-8).sqrt()
    pairs = max(1, len(questions) * (len(questions) - 1))
    return nn.functional.mse_loss(distance, sqlsd, reduction="sum") / pairs
