"""The trained network's forward pass in NumPy, so that answering needs no torch."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import erf

from twinbench.core.arrays import Floats, Ints
from twinbench.core.contracts import State
from twinbench.methods.patterns.encoding import softmax
from twinbench.methods.patterns.sps_plus.reading import RARE, Questions
from twinbench.methods.word_vectors.vectors import WordVectors

SUM_SCALE = 1 / 8
_ENCODED_AT_ONCE = 128


def learned_rows(words: Sequence[str]) -> dict[str, int]:
    """The row of each word that has a learned vector."""
    return {word: RARE + 1 + position for position, word in enumerate(words)}


class TrainedNetwork:
    """`PatternNetwork.encode`, from its weights by name."""

    def __init__(self, words: Sequence[str], weights: Mapping[str, Floats]) -> None:
        self._rows, self._weights = learned_rows(words), dict(weights)
        both = {
            name: np.stack([weights[f"lstm.{name}_l0{way}"] for way in ("", "_reverse")])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        }
        # sigmoid(x) = (1 + tanh(x / 2)) / 2. With three gates' weights halved, one tanh serves all four.
        halved = np.repeat([0.5, 0.5, 1, 0.5], both["weight_hh"].shape[2])
        ready = {
            **weights,
            "from_token": both["weight_ih"].mT * halved,  # (ways, hidden, 4 hidden)
            "from_state": both["weight_hh"].mT * halved,
            "gate_bias": (both["bias_ih"].astype(float) + both["bias_hh"])[:, None] * halved,
        }
        self._ready = {
            exact: {
                name: np.ascontiguousarray(each, float if exact else np.float32)
                for name, each in ready.items()
            }
            for exact in (False, True)
        }

    def encode(self, questions: Questions, vectors: WordVectors, exact: bool = True) -> Floats:
        """(questions, 2 hidden). If `exact`, in float64, where the batch changes no digit that is kept."""
        weights = self._ready[exact]
        words = vectors.lookup(questions.words) @ weights["pretrained.weight"].T + weights["pretrained.bias"]
        words += weights["learned.weight"][[self._rows.get(word, RARE) for word in questions.words]]
        encoded = np.zeros((len(questions.lengths), len(weights["summary.bias"])), words.dtype)
        for rows in questions.batches(np.arange(len(encoded)), _ENCODED_AT_ONCE):
            encoded[rows] = _encode(weights, words, questions, rows)
        return encoded

    def state(self) -> State:
        """The arguments that make this network again."""
        return {"words": list(self._rows), "weights": self._weights}


def _encode(weights: Mapping[str, Floats], words: Floats, questions: Questions, rows: Ints) -> Floats:
    """The vectors of the questions at `rows`, which all have one length."""
    length = questions.lengths[rows[0]]
    ids, shapes, links = (
        each[rows, :length].T for each in (questions.ids, questions.shapes, questions.links)
    )
    tokens = (
        words[ids] * weights["kept"][links, None]
        + weights["shape.weight"][shapes]
        + weights["link.weight"][links]
    )
    states = _bidirectional_lstm(weights, tokens)  # (questions, steps, 2 hidden)
    attended = softmax(states @ weights["attention"].T, axis=1).mT @ states
    pooled = np.hstack([states.max(axis=1), attended.reshape(len(rows), -1), SUM_SCALE * states.sum(axis=1)])
    summary = pooled @ weights["summary.weight"].T + weights["summary.bias"]
    summary += weights["joins.weight"][questions.joins[rows]]
    activated: Floats = summary * (1 + erf(summary / 2**0.5)) / 2  # GELU
    return activated


def _bidirectional_lstm(weights: Mapping[str, Floats], tokens: Floats) -> Floats:
    """From (steps, questions, hidden) to (questions, steps, 2 hidden). Both ways take each step together."""
    steps, count, size = tokens.shape
    inputs = (
        np.stack([tokens, tokens[::-1]]).reshape(2, -1, size) @ weights["from_token"] + weights["gate_bias"]
    )
    inputs = inputs.reshape(2, steps, count, 4 * size)
    states = np.empty((steps, 2, count, size), tokens.dtype)
    hidden = cell = np.zeros_like(states[0])
    for step in range(steps):
        gates = np.tanh(hidden @ weights["from_state"] + inputs[:, step])
        opened = gates * 0.5 + 0.5
        cell = opened[..., size : 2 * size] * cell + opened[..., :size] * gates[..., 2 * size : 3 * size]
        states[step] = hidden = opened[..., 3 * size :] * np.tanh(cell)
    return np.concatenate([states[:, 0], states[::-1, 1]], axis=2).swapaxes(0, 1)
