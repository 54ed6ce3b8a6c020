"""Fitting the regressor and the clusters, and searching with them."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.patterns import training
from twinbench.methods.patterns.encoding import Sequences, numbered, one_hot_constituents
from twinbench.methods.patterns.nearest import GroupedIndex
from twinbench.methods.patterns.sps.clusters import LexicalClusters
from twinbench.methods.patterns.sps.config import SpsConfig
from twinbench.methods.patterns.sps.network import Batch, QuestionEncoder, all_pairs_loss
from twinbench.methods.text.tokens import tokenize
from twinbench.methods.word_vectors.vectors import WordVectors, load_word_vectors
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod, Pool

_ENCODED_AT_ONCE = 1024


class Sps(PatternMethod):
    """A Siamese LSTM that predicts how many parts of two questions' SQL patterns differ.

    The method of Benajiba et al. Known questions are clustered by their frequent words. A new question
    is compared with the members of its nearest cluster, and rejected if none is nearer than β.
    """

    config: SpsConfig

    def prepare(self) -> None:
        self.vectors = load_word_vectors(self.config.vectors, self.config.dimensions, self.context)

    def fit(self, pool: Pool) -> None:
        sizes = self.config.sizes(len(pool))
        questions = self._read(pool.texts)
        self._train(pool, Sequences(questions), sizes.batch_size)
        random = training.random_stream(self.context.seed, "clusters")
        self.clusters = LexicalClusters.fit(questions, sizes.clusters, sizes.frequency_cutoff, random)
        self.index = GroupedIndex(self._encode(questions), self.clusters.nearest(questions))

    def match(self, texts: Sequence[str]) -> Matches:
        questions = self._read(texts)
        nearest, distance = self.index.search(self._encode(questions), self.clusters.nearest(questions))
        wordless = np.array([not tokens for tokens in questions], dtype=bool)
        nearest[wordless], distance[wordless] = NO_MATCH, np.inf
        return Matches(nearest, distance)

    def candidates(self, texts: Sequence[str]) -> list[Ints]:
        return [self.index.members[cluster] for cluster in self.clusters.nearest(self._read(texts)).tolist()]

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._encode(self._read(texts))

    def state(self) -> State:
        return {
            "vectors": self.vectors.state(),
            "tuned_words": list(self.tuned_words),
            "encoder": training.weights_of(self.encoder),
            "clusters": self.clusters.state(),
            "index": self.index.state(),
        }

    def restore(self, state: State) -> None:
        self.vectors = WordVectors.from_state(state["vectors"])
        self._build_encoder(state["tuned_words"])
        training.load_weights(self.encoder, state["encoder"])
        self.clusters = LexicalClusters(**state["clusters"])
        self.index = GroupedIndex(**state["index"])

    def _read(self, texts: Sequence[str]) -> list[list[str]]:
        return [tokenize(text)[: self.config.max_tokens] for text in texts]

    def _build_encoder(self, tuned_words: Sequence[str]) -> None:
        self.tuned_words = numbered(tuned_words)
        self.encoder = QuestionEncoder(self.vectors.dimensions, self.config.hidden, len(tuned_words))

    def _train(self, pool: Pool, sequences: Sequences, batch_size: int) -> None:
        device = torch.device(self.context.device)
        self._build_encoder(sequences.words if self.config.tune_vectors else [])
        self.encoder.initialise(training.torch_stream(training.random_stream(self.context.seed, "weights")))
        encoder = self.encoder.to(device)
        optimiser = torch.optim.Adam(encoder.parameters(), self.config.learning_rate, fused=True)
        # Each step adds its few rows to this, rather than allocating a gradient for the whole vocabulary.
        encoder.offsets.grad = torch.zeros_like(encoder.offsets)
        pretrained = self.vectors.lookup(sequences.words)
        table = torch.tensor(pretrained, device=device)
        constituents = torch.tensor(one_hot_constituents(pool.patterns), device=device)

        def run_epoch(epoch: int, random: np.random.Generator) -> float:
            losses = []
            # Batches of even size: a short last one would end each epoch on a noisy step.
            for rows in np.array_split(random.permutation(len(pool)), math.ceil(len(pool) / batch_size)):
                batch = Batch.of(sequences, rows, device)
                vectors = table.index_select(0, batch.words)
                if self.tuned_words:
                    vectors = vectors + nn.functional.embedding(batch.words, encoder.offsets, sparse=True)
                loss = all_pairs_loss(encoder(vectors, batch), constituents[rows])
                if batch.active:
                    optimiser.zero_grad(set_to_none=False)
                    torch.autograd.backward(loss)
                    optimiser.step()
                losses.append(loss.detach())
            return float(torch.stack(losses).mean())

        vectors_digest = hashlib.sha256(pretrained.tobytes()).hexdigest()
        inputs = (self.config.model_dump(), pool.texts, pool.patterns, vectors_digest)
        training.train_epochs(encoder, optimiser, run_epoch, self.config.epochs, self.context, inputs)
        optimiser.zero_grad()

    @torch.no_grad()
    def _encode(self, questions: Sequence[Sequence[str]]) -> Floats:
        encoder = training.for_matching(self.encoder, self.context)
        device = encoder.offsets.device
        sequences = Sequences(questions)
        table = torch.tensor(self.vectors.lookup(sequences.words), device=device)
        if tuned := [row for row, word in enumerate(sequences.words) if word in self.tuned_words]:
            table[tuned] += encoder.offsets[[self.tuned_words[sequences.words[row]] for row in tuned]].float()
        encoded = np.empty((len(questions), self.config.hidden), dtype=np.float32)
        for start in range(0, len(questions), _ENCODED_AT_ONCE):
            rows = np.arange(start, min(start + _ENCODED_AT_ONCE, len(questions)))
            batch = Batch.of(sequences, rows, device)
            encoded[rows] = encoder(table[batch.words].double(), batch).cpu().numpy()
        return encoded


class AcceptAll(Sps):
    """The fitted sps model with β infinite: it always takes the nearest question of the cluster.

    A baseline of the SPS paper, which shows what rejection buys. It shares the fit of sps.
    """

    rejects = False
    same_fit_as = Sps
