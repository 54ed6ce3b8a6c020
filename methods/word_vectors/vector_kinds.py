"""The three ways in which a word gets its vector: from a list, from its pieces, or by chance."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats
from twinbench.core.contracts import State
from twinbench.methods.encoders.wordpiece import WordPiece

# All vectors made here have this mean length, so that choosing among them changes meaning, not scale.
MEAN_LENGTH = 2.5


def standardised(vectors: Floats) -> Floats:
    centred = vectors - vectors.mean(axis=0)
    return np.asarray(centred * (MEAN_LENGTH / (np.linalg.norm(centred, axis=1).mean() or 1)), np.float32)


class WordVectors(ABC):
    """Immutable, so copies of a method share one."""

    dimensions: int

    @abstractmethod
    def lookup(self, words: Sequence[str]) -> Floats:
        """A new float32 array, (words, dimensions), for any words."""

    @abstractmethod
    def state(self) -> State: ...

    @staticmethod
    def from_state(state: State) -> WordVectors:
        match state["kind"]:
            case "random":
                return RandomVectors(state["dimensions"], state["seed"])
            case "pieces":
                return PieceVectors(WordPiece(state["pieces"]), state["matrix"])
            case _:
                return ListedVectors(state["words"], state["matrix"])

    def __deepcopy__(self, memo: object) -> Self:
        return self


class ListedVectors(WordVectors):
    """A word that the list lacks is all zeros."""

    def __init__(self, words: Sequence[str], matrix: Floats) -> None:
        self.dimensions = matrix.shape[1]
        self._rows = {word: row for row, word in enumerate(words)}
        self._words = words
        self._matrix = np.asarray(matrix)

    def lookup(self, words: Sequence[str]) -> Floats:
        rows = np.array([self._rows.get(word, -1) for word in words], np.int64)
        vectors = self._matrix[rows]
        vectors[rows < 0] = 0
        return vectors

    def state(self) -> State:
        return {"kind": "listed", "words": list(self._words), "matrix": self._matrix}


class PieceVectors(WordVectors):
    """A word is the mean of its word pieces."""

    def __init__(self, tokenizer: WordPiece, matrix: Floats) -> None:
        self.dimensions = matrix.shape[1]
        self._tokenizer = tokenizer
        self._matrix = matrix

    def lookup(self, words: Sequence[str]) -> Floats:
        pieces = [ids or [self._tokenizer.unknown] for ids in self._tokenizer.split(words)]
        counts = np.array([len(ids) for ids in pieces], np.int64)
        shares = np.repeat(1 / counts, counts).astype(np.float32)
        columns = np.array([number for ids in pieces for number in ids], np.int64)
        means = csr_array((shares, columns, np.append(0, counts.cumsum())), (len(words), len(self._matrix)))
        return np.asarray(means @ self._matrix)

    def state(self) -> State:
        return {"kind": "pieces", "pieces": list(self._tokenizer.pieces), "matrix": self._matrix}


class RandomVectors(WordVectors):
    """Uniform noise that depends on the word and the seed alone."""

    def __init__(self, dimensions: int, seed: int) -> None:
        self.dimensions = dimensions
        self._seed = seed

    def lookup(self, words: Sequence[str]) -> Floats:
        keys = (f"{self._seed} {word}".encode(errors="surrogatepass") for word in words)
        noise = b"".join(hashlib.shake_128(key).digest(2 * self.dimensions) for key in keys)
        scale = MEAN_LENGTH * (3 / self.dimensions) ** 0.5 / 2**15
        return np.asarray(np.frombuffer(noise, "<i2").reshape(-1, self.dimensions) * np.float32(scale))

    def state(self) -> State:
        return {"kind": "random", "dimensions": self.dimensions, "seed": self._seed}
