"""The three ways in which a word gets its vector: from a list, from its pieces, or by chance."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, Self, TypeAlias

import numpy as np

from twinbench.core.arrays import Bools, Floats
from twinbench.core.contracts import State
from twinbench.methods.encoders.subwords import Subwords
from twinbench.methods.features.runs import group_means
from twinbench.methods.features.scripts import other_script
from twinbench.methods.features.spelling import noise, spelling_vectors

# All vectors made here have this mean length, so that choosing among them changes meaning, not scale.
MEAN_LENGTH = 2.5
_SAMPLE = 1000
# Which unreadable words are spelt. Models of format 1 were fitted with "none".
Spelt: TypeAlias = Literal["all", "other scripts", "none"]


def standardised(vectors: Floats) -> Floats:
    """The vectors centred, and scaled to a mean length of MEAN_LENGTH."""
    centred = vectors - vectors.mean(axis=0)
    return np.asarray(centred * (MEAN_LENGTH / (np.linalg.norm(centred, axis=1).mean() or 1)), np.float32)


class WordVectors(ABC):
    """A vector for every word. Immutable, so copies of a method share one.

    A word that the source can't represent gets a vector made from its characters, so that two such words are
    alike only as far as their spelling is.
    """

    dimensions: int

    @abstractmethod
    def lookup(self, words: Sequence[str]) -> Floats:
        """A new float32 array, (words, dimensions), for any words."""

    @abstractmethod
    def reads(self, word: str) -> bool:
        """Whether the source knows the word, or at least its script."""

    @abstractmethod
    def state(self) -> State:
        """All that `from_state` needs, for a saved model."""

    @staticmethod
    def from_state(state: State, as_fitted: bool = False) -> WordVectors:
        """The vectors whose `state()` this is.

        A state of format 1 keeps its vectors for Latin words and symbols. With `as_fitted`, for a model whose
        weights were learned on them, it keeps those of every word.
        """
        spelt: Spelt = state.get("spelt", "none" if as_fitted else "other scripts")
        match state["kind"]:
            case "random":
                return RandomVectors(state["dimensions"], state["seed"])
            case "pieces":
                return PieceVectors(Subwords.from_state(state), state["matrix"], spelt)
            case _:
                return ListedVectors(state["words"], state["matrix"], spelt)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class ListedVectors(WordVectors):
    """A row for each word of a list."""

    def __init__(self, words: Sequence[str], matrix: Floats, spelt: Spelt = "all") -> None:
        self.dimensions = matrix.shape[1]
        self._rows = {word: row for row, word in enumerate(words)}
        self._words = words
        self._matrix = np.asarray(matrix)
        self._spelt = spelt
        self._length = float(np.linalg.norm(self._matrix[:_SAMPLE], axis=1).mean())

    def lookup(self, words: Sequence[str]) -> Floats:
        """A word that the list lacks is spelt, at the length of a listed one."""
        rows = np.array([self._rows.get(word, -1) for word in words], np.int64)
        vectors, unknown = self._matrix[rows], rows < 0
        vectors[unknown] = 0
        if self._spelt == "none":
            return vectors
        if self._spelt == "other scripts":
            unknown &= np.array([other_script(word) is not None for word in words], bool)
        return _with_spelling(vectors, words, unknown, self._length)

    def reads(self, word: str) -> bool:
        """Whether the list has the word."""
        return word in self._rows

    def state(self) -> State:
        """The words and their matrix."""
        listed = {"words": list(self._words), "matrix": self._matrix}
        return {"kind": "listed", **listed, "spelt": self._spelt}


class PieceVectors(WordVectors):
    """A row of `matrix` for each piece of an encoder's `tokenizer`."""

    def __init__(self, tokenizer: Subwords, matrix: Floats, spelt: Spelt = "all") -> None:
        self.dimensions = matrix.shape[1]
        self.tokenizer = tokenizer
        self.matrix = matrix
        self._spelt = spelt

    def lookup(self, words: Sequence[str]) -> Floats:
        """A word is the mean of its pieces. It is spelt if the encoder lacks its script or a character."""
        ids, counts = self.tokenizer.split_words(words)
        vectors = group_means(self.matrix, ids, counts)
        unreadable = np.fromiter(map(self.tokenizer.lacks_script, words), bool, len(words))
        if self._spelt == "all":
            unreadable |= self.tokenizer.with_unknown_piece(ids, counts)
        else:
            vectors[counts == 0] = self.matrix[self.tokenizer.unknown[0]]
        return vectors if self._spelt == "none" else _with_spelling(vectors, words, unreadable, MEAN_LENGTH)

    def reads(self, word: str) -> bool:
        """Whether the encoder was trained on the word's script."""
        return not self.tokenizer.lacks_script(word)

    def state(self) -> State:
        """The tokenizer and the matrix."""
        pieces = {**self.tokenizer.state(), "matrix": self.matrix}
        return {"kind": "pieces", **pieces, "spelt": self._spelt}


class RandomVectors(WordVectors):
    """Uniform noise that depends on the word and the seed alone."""

    def __init__(self, dimensions: int, seed: int) -> None:
        self.dimensions = dimensions
        self._seed = seed

    def lookup(self, words: Sequence[str]) -> Floats:
        """Each word's own noise. Different words are unrelated, however alike their spelling."""
        scale = MEAN_LENGTH * (3 / self.dimensions) ** 0.5 / 2**15
        keys = (f"{self._seed} {word}" for word in words)
        return np.asarray(noise(keys, self.dimensions) * np.float32(scale))

    def reads(self, word: str) -> bool:
        """Whether the word is in the Latin script, for which these vectors stand in as a control."""
        return other_script(word) is None

    def state(self) -> State:
        """The size and the seed."""
        return {"kind": "random", "dimensions": self.dimensions, "seed": self._seed}


def _with_spelling(vectors: Floats, words: Sequence[str], chosen: Bools, length: float) -> Floats:
    rows = np.flatnonzero(chosen).tolist()
    vectors[rows] = length * spelling_vectors([words[row] for row in rows], vectors.shape[1])
    return vectors
