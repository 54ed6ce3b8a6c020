"""Fitting the classifier, and answering with the nearest known question of the likeliest pattern."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.patterns import training
from twinbench.methods.patterns.nearest import GroupedIndex, snap
from twinbench.methods.patterns.sps_plus.calibration import fit_temperature, held_out_count
from twinbench.methods.patterns.sps_plus.config import SpsPlusConfig
from twinbench.methods.patterns.sps_plus.network import RARE, Batch, PatternNetwork
from twinbench.methods.patterns.sps_plus.reading import Questions
from twinbench.methods.word_vectors.vectors import WordVectors, load_word_vectors
from twinbench.tasks.patterns.contract import NO_MATCH, Matches, PatternMethod, Pool
from twinbench.tasks.patterns.types import Pattern

_ENCODED_AT_ONCE = 256
_FEWEST_OCCURRENCES = 5  # of a word that gets a learned vector beside its pretrained one
_WARM_UP = 0.05  # the share of training in which the step size rises; it then falls to zero


class _Predictions(NamedTuple):
    labels: Ints  # the likeliest pattern
    doubts: Floats  # 1 minus its probability
    vectors: Floats  # of unit length


class SpsPlus(PatternMethod):
    """Predicts the pattern with a Bi-LSTM, and answers with the nearest known question that has it.

    It reads case, numbers and signs as well as words, and scores each known pattern by its constituents.
    The distance is its estimate of the chance that the pattern is wrong.
    """

    config: SpsPlusConfig

    def prepare(self) -> None:
        self.vectors = load_word_vectors(self.config.vectors, self.config.dimensions, self.context)

    def fit(self, pool: Pool) -> None:
        questions = self._read(pool.texts)
        frequent = questions.frequent_words(_FEWEST_OCCURRENCES) if self.config.learned_vectors else []
        self._build(frequent, list(dict.fromkeys(pool.patterns)))
        number = {pattern: label for label, pattern in enumerate(self.patterns)}
        labels = np.array([number[pattern] for pattern in pool.patterns])
        # The pool's order is a fixed shuffle, so its end is a fair sample.
        taught = len(pool) - (held_out_count(len(pool)) if self.config.calibrate else 0)
        self._train(pool, questions, labels[:taught])
        self.temperature = self._calibrate(questions, labels, np.arange(taught, len(pool)))
        self.index = GroupedIndex(self._predict(questions).vectors, labels)

    def match(self, texts: Sequence[str]) -> Matches:
        training.for_matching(self.network, self.context)
        predicted = self._predict(self._read(texts))
        nearest, _ = self.index.search(predicted.vectors, predicted.labels)
        wordless = np.array([not any(map(str.isalnum, text)) for text in texts], dtype=bool)
        return Matches(np.where(wordless, NO_MATCH, nearest), np.where(wordless, np.inf, predicted.doubts))

    def embed(self, texts: Sequence[str]) -> Floats:
        training.for_matching(self.network, self.context)
        return self._predict(self._read(texts)).vectors

    def state(self) -> State:
        return {
            "vectors": self.vectors.state(),
            "words": list(self.words),
            "patterns": [list(pattern) for pattern in self.patterns],
            "network": training.weights_of(self.network),
            "temperature": self.temperature,
            "index": self.index.state(),
        }

    def restore(self, state: State) -> None:
        self.vectors = WordVectors.from_state(state["vectors"])
        self._build(state["words"], [tuple(pattern) for pattern in state["patterns"]])
        training.load_weights(self.network, state["network"])
        self.temperature = state["temperature"]
        self.index = GroupedIndex(**state["index"])

    def _read(self, texts: Sequence[str]) -> Questions:
        return Questions(texts, self.config.max_tokens, self.config.shapes)

    def _build(self, words: Sequence[str], patterns: list[Pattern]) -> None:
        self.words = {word: RARE + 1 + place for place, word in enumerate(words)}
        self.patterns = patterns
        self.network = PatternNetwork(self.config, self.vectors.dimensions, len(words), patterns)

    def _look_up(self, questions: Questions) -> tuple[Tensor, Tensor]:
        """For each of the questions' words, its pretrained vector and its row of learned vectors."""
        like = self.network.constituents
        rows = [self.words.get(word, RARE) for word in questions.words]
        return like.new_tensor(self.vectors.lookup(questions.words)), like.new_tensor(rows, dtype=torch.int64)

    def _train(self, pool: Pool, questions: Questions, labels: Ints) -> None:
        """Learn from as many of the first questions as there are labels."""
        config, device = self.config, torch.device(self.context.device)
        self.network.initialise(training.torch_stream(training.random_stream(self.context.seed, "weights")))
        network = self.network.to(device)
        optimiser = torch.optim.Adam(
            network.parameters(), config.learning_rate, betas=(0.9, 0.98), fused=True
        )
        vectors, learned_rows = self._look_up(questions)
        targets = torch.tensor(labels, device=device)
        size = config.batch_size_for(len(pool))

        def run_epoch(epoch: int, random: np.random.Generator) -> float:
            batches = list(questions.batches(random.permutation(len(labels)), size))
            noise = training.torch_stream(random, self.context.device)
            total = vectors.new_zeros(())
            for step, place in enumerate(random.permutation(len(batches))):
                done = (epoch + (step + 0.5) / len(batches)) / config.epochs
                optimiser.param_groups[0]["lr"] = config.learning_rate * min(done / _WARM_UP, 1 - done)
                batch = Batch.of(questions, batches[place], device)
                logits = network(
                    network.encode(vectors[batch.words], learned_rows[batch.words], batch, noise)
                )
                # A sum, so that a question of a rare length weighs no more in its small batch.
                loss = nn.functional.cross_entropy(logits, targets[batches[place]], reduction="sum")
                optimiser.zero_grad()
                torch.autograd.backward(loss / size)
                nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
                optimiser.step()
                total += loss.detach()
            return float(total) / len(labels)

        vectors_digest = hashlib.sha256(vectors.cpu().numpy().tobytes()).hexdigest()
        inputs = (config.model_dump(), pool.texts, pool.patterns, vectors_digest)
        training.train_epochs(network, optimiser, run_epoch, config.epochs, self.context, inputs)

    @torch.no_grad()
    def _encode(self, questions: Questions, rows: Ints) -> Iterator[tuple[Ints, Tensor, Tensor]]:
        """Batches of those rows that have tokens, each with its question vectors and logits."""
        vectors, learned_rows = self._look_up(questions)
        for some in questions.batches(rows, _ENCODED_AT_ONCE):
            batch = Batch.of(questions, some, vectors.device)
            encoded = self.network.encode(vectors[batch.words], learned_rows[batch.words], batch)
            yield some, encoded, self.network(encoded)

    def _calibrate(self, questions: Questions, labels: Ints, held_out: Ints) -> float:
        if not questions.lengths[held_out].any():
            return 1.0
        rows, _, logits = zip(*self._encode(questions, held_out), strict=True)
        return fit_temperature(torch.cat(logits).cpu().double().numpy(), labels[np.concatenate(rows)])

    def _predict(self, questions: Questions) -> _Predictions:
        count = len(questions.lengths)
        labels, doubts = np.zeros(count, dtype=np.int64), np.ones(count)
        directions = np.zeros((count, 2 * self.config.hidden), dtype=np.float32)
        for rows, encoded, logits in self._encode(questions, np.arange(count)):
            chances, likeliest = (logits / self.temperature).softmax(dim=1).max(dim=1)
            labels[rows], doubts[rows] = likeliest.cpu().numpy(), 1 - chances.cpu().numpy()
            directions[rows] = nn.functional.normalize(encoded).cpu().numpy()
        return _Predictions(labels, snap(doubts), directions)
