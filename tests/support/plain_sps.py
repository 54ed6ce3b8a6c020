"""SPS matching as the paper words it: the Siamese network, run on each (question, cluster member) pair."""

import numpy as np
import torch
from torch import nn

from twinbench.methods.features.tokens import tokenize


class PlainSps:
    """Fairly written: known questions are tokenised ahead, and a cluster's pairs go in as one batch."""

    def __init__(self, method, pool):
        self.method = method
        self.lstm = nn.LSTM(method.vectors.dimensions, method.config.hidden)
        self.lstm.load_state_dict(method.regressor.encoder.lstm.state_dict())
        self.known = [self.read(text) for text in pool.texts]

    def read(self, text):
        return tokenize(text)[: self.method.config.max_tokens]

    def branch(self, questions):
        words = sorted({word for tokens in questions for word in tokens})
        table = torch.tensor(self.method.vectors.lookup(words))
        tuned = {row: self.method.regressor.tuned_words.get(word) for row, word in enumerate(words)}
        tuned = {row: position for row, position in tuned.items() if position is not None}
        table[list(tuned)] += self.method.regressor.encoder.offsets[list(tuned.values())].float()
        rows = {word: row for row, word in enumerate(words)}
        ids = [torch.tensor([rows[word] for word in tokens]) for tokens in questions]
        states, _ = self.lstm(table[nn.utils.rnn.pad_sequence(ids)])
        return states[[len(tokens) - 1 for tokens in questions], torch.arange(len(questions))]

    @torch.no_grad()
    def distances(self, texts):
        """For each text, its cluster's members and the predicted distance to each."""
        found = []
        for text, members in zip(texts, self.method.candidates(texts), strict=True):
            left = self.branch([self.read(text)] * len(members))
            right = self.branch([self.known[position] for position in members])
            found.append((members, (left - right).norm(dim=1).numpy()))
        return found


def assert_same_matches(nearest, distance, plain):
    for position, gap, (members, gaps) in zip(nearest, distance, plain, strict=True):
        assert position in members
        np.testing.assert_allclose([gaps.min(), gaps[members == position][0]], gap, atol=1e-4)
