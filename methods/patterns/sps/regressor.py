"""Training the Siamese network, and encoding questions with it."""

import hashlib
import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import nn

from twinbench.core.arrays import Floats
from twinbench.core.contracts import Context, State
from twinbench.core.sequences import position_batches
from twinbench.methods.patterns import training
from twinbench.methods.patterns.encoding import WordSequences, numbered, one_hot_constituents, random_stream
from twinbench.methods.patterns.sps.config import SpsConfig
from twinbench.methods.patterns.sps.network import PaddedQuestions, QuestionEncoder, all_pairs_loss
from twinbench.methods.word_vectors.vectors import WordVectors
from twinbench.tasks.patterns.contract import Pool

_ENCODED_AT_ONCE = 1024


class Regressor:
    """The network with its word vectors. Those of `tuned_words` are trained further."""

    def __init__(self, config: SpsConfig, vectors: WordVectors, tuned_words: Sequence[str]) -> None:
        self.config, self.vectors = config, vectors
        self.tuned_words = numbered(tuned_words)
        self.encoder = QuestionEncoder(vectors.dimensions, config.hidden, len(tuned_words))

    @classmethod
    def from_state(cls, config: SpsConfig, vectors: WordVectors, state: State) -> Self:
        """The regressor whose `state()` this holds."""
        regressor = cls(config, vectors, state["tuned_words"])
        regressor.encoder.load_state_dict(
            {name: torch.tensor(each) for name, each in state["encoder"].items()}
        )
        return regressor

    def state(self) -> State:
        """The weights, without the pretrained vectors."""
        return {"tuned_words": list(self.tuned_words), "encoder": training.weights_of(self.encoder)}

    def train(self, pool: Pool, sequences: WordSequences, batch_size: int, context: Context) -> None:
        """Fit distances to SQLSD over all pairs of each batch. `sequences` is the pool's words."""
        device = torch.device(context.device)
        self.encoder.initialise(training.torch_stream(random_stream(context.seed, "weights")))
        encoder = self.encoder.to(device)
        optimiser = torch.optim.Adam(encoder.parameters(), self.config.learning_rate, fused=True)
        # Each step adds its few rows to this, rather than allocating a gradient for the whole vocabulary.
        encoder.offsets.grad = offsets_gradient = torch.zeros_like(encoder.offsets)
        pretrained = self.vectors.lookup(sequences.words)
        table = torch.tensor(pretrained, device=device)
        constituents = torch.tensor(one_hot_constituents(pool.patterns), device=device)

        def run_epoch(epoch: int, random: np.random.Generator) -> float:
            losses = []
            # Batches of even size: a short last one would end each epoch on a noisy step.
            for rows in np.array_split(random.permutation(len(pool)), math.ceil(len(pool) / batch_size)):
                batch = PaddedQuestions.of(sequences, rows, device)
                vectors = table.index_select(0, batch.words)
                if self.tuned_words:
                    vectors = vectors + nn.functional.embedding(batch.words, encoder.offsets, sparse=True)
                loss = all_pairs_loss(encoder(vectors, batch), constituents[rows])
                if batch.active:
                    encoder.lstm.zero_grad()
                    torch.autograd.backward(loss)
                    optimiser.step()
                    if self.tuned_words:
                        offsets_gradient.index_fill_(0, batch.words, 0)
                losses.append(loss.detach())
            return float(torch.stack(losses).mean())

        vectors_digest = hashlib.sha256(pretrained.tobytes()).hexdigest()
        inputs = (self.config.model_dump(), pool.texts, pool.patterns, vectors_digest)
        training.train_epochs(encoder, [optimiser], run_epoch, self.config.epochs, context, inputs)
        optimiser.zero_grad()

    @torch.no_grad()
    def encode(self, questions: Sequence[Sequence[str]], context: Context) -> Floats:
        """(questions, hidden), worked out in float64, where the batch changes no digit that is kept."""
        has_float64 = torch.device(context.device).type != "mps"
        encoder = self.encoder.to(context.device if has_float64 else "cpu").double()
        device = encoder.offsets.device
        sequences = WordSequences(questions)
        table = torch.tensor(self.vectors.lookup(sequences.words), device=device)
        if tuned := [row for row, word in enumerate(sequences.words) if word in self.tuned_words]:
            table[tuned] += encoder.offsets[[self.tuned_words[sequences.words[row]] for row in tuned]].float()
        encoded = np.empty((len(questions), self.config.hidden), dtype=np.float32)
        for rows in position_batches(len(questions), _ENCODED_AT_ONCE):
            batch = PaddedQuestions.of(sequences, rows, device)
            encoded[rows] = encoder(table[batch.words].double(), batch).cpu().numpy()
        return encoded
