"""Tokens and patterns as arrays of numbers, and the random numbers that a fit draws."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from twinbench.core.arrays import Floats, Ints
from twinbench.core.hashing import digest
from twinbench.tasks.patterns.types import Pattern


def random_stream(seed: int, *purpose: object) -> np.random.Generator:
    """Random numbers that depend on the seed and their purpose, and on nothing drawn before."""
    return np.random.default_rng(int(digest(seed, *purpose), 16))


def numbered(words: Iterable[str]) -> dict[str, int]:
    """A number for each distinct word, in order of first appearance."""
    return {word: number for number, word in enumerate(dict.fromkeys(words))}


class WordSequences:
    """Questions as rows of indices into their own distinct words, so that each word is looked up once."""

    def __init__(self, questions: Sequence[Sequence[str]]) -> None:
        number = numbered(chain.from_iterable(questions))
        self.words = list(number)
        self.lengths: Ints = np.array([len(tokens) for tokens in questions], dtype=np.int64)
        self.ids: Ints = np.zeros((len(questions), self.lengths.max(initial=0)), dtype=np.int64)
        self.filled = np.arange(self.ids.shape[1]) < self.lengths[:, None]  # False for padding
        self.ids[self.filled] = [number[token] for tokens in questions for token in tokens]


def binary_bags(questions: Iterable[Iterable[str]], columns: Mapping[str, int]) -> csr_array:
    """(questions, columns), with 1 where a question has the word. Other words are left out."""
    indices: list[int] = []
    ends = [0]
    for tokens in questions:
        indices += sorted({columns[token] for token in tokens if token in columns})
        ends.append(len(indices))
    return csr_array(
        (np.ones(len(indices), dtype=np.float32), np.array(indices, np.int32), np.array(ends, np.int32)),
        shape=(len(ends) - 1, len(columns)),
    )


def scale_to_unit_rows(vectors: csr_array) -> None:
    """Scale each row that has entries to length 1, in place."""
    lengths = np.sqrt((vectors * vectors).sum(axis=1))
    vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))


def one_hot_constituents(patterns: Sequence[Pattern]) -> Floats:
    """(patterns, values of all constituents). The product of two rows counts the constituents that agree."""
    column = {
        value: number
        for number, value in enumerate(sorted({each for pattern in patterns for each in enumerate(pattern)}))
    }
    encoded = np.zeros((len(patterns), len(column)), dtype=np.float32)
    for row, pattern in enumerate(patterns):
        encoded[row, [column[each] for each in enumerate(pattern)]] = 1
    return encoded


def softmax(scores: Floats, axis: int) -> Floats:
    """Chances that add up to 1 along the axis. SciPy's is slow to call, and slow to import."""
    chances: Floats = np.exp(scores - scores.max(axis=axis, keepdims=True))
    chances /= chances.sum(axis=axis, keepdims=True)
    return chances
