"""A table as Starmie serialises it: for each column a start mark and its words of highest idf."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.core.table import Table
from twinbench.methods.encoders.reading import ReadableText
from twinbench.methods.encoders.subwords import Subwords
from twinbench.methods.features.columns.texts import ranked_columns
from twinbench.methods.features.hashes import checksums
from twinbench.methods.features.runs import find
from twinbench.methods.features.tokens import tokenize

# The columns of one sequence: the token ids of each, its start mark first.
TokenisedColumns: TypeAlias = list[list[int]]

MAX_TOKENS = 128
# A wider table becomes several sequences, so that every column has a few tokens.
_MOST_COLUMNS = 24
_MOST_CELLS = 100
_MOST_CHARACTERS = 200  # of a cell


@dataclass(frozen=True)
class Frequencies:
    """In how many of the lake's columns each word occurs."""

    words: Ints  # their hashes, ascending; only those in several columns
    counts: Ints

    @classmethod
    def of(cls, tables: Iterable[Table]) -> Frequencies:
        """Count the words in the columns of these tables."""
        hashes = [_hashes(words) for table in tables for words in column_words(table)]
        words, counts = np.unique(np.concatenate(hashes), return_counts=True)
        return cls(words[counts > 1], counts[counts > 1])

    def rarest(self, words: Sequence[str], count: int) -> list[str]:
        """The `count` words of highest idf, in the order given. Of equally rare words, the first are kept."""
        if len(words) <= count or not len(self.words):
            return list(words[:count])
        rows = find(self.words, _hashes(words))
        counts = np.where(rows >= 0, self.counts[rows], 1)
        return [words[row] for row in np.sort(np.argsort(counts, kind="stable")[:count])]


@dataclass(frozen=True)
class Serialised:
    """Some columns of one table, which the network reads together."""

    columns: TokenisedColumns
    texts: list[ReadableText]


def serialise(table: Table, frequencies: Frequencies, tokenizer: Subwords) -> list[Serialised]:
    """One sequence of at most MAX_TOKENS, or several for a wide table. Columns share the tokens equally."""
    columns = column_words(table)
    count = -(-len(columns) // _MOST_COLUMNS)
    sequences = []
    for part in (columns[first::count] for first in range(count)):
        budget = MAX_TOKENS // len(part) - len(tokenizer.opening)
        texts = [ReadableText.of(" ".join(frequencies.rarest(words, budget)), tokenizer) for words in part]
        pieces = tokenizer.split([each.text for each in texts], budget)
        sequences.append(Serialised([[*tokenizer.opening, *ids] for ids in pieces], texts))
    return sequences


def column_words(table: Table) -> list[list[str]]:
    """The distinct words of each column's cells. Only a table with no other word is read by its header."""
    columns = ranked_columns(table)
    words = [_words(cells[:_MOST_CELLS]) for _, cells, _ in columns]
    return list(filter(None, words)) or [_words([header]) for header, _, _ in columns]


def _words(cells: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(tokenize(" ".join(cell[:_MOST_CHARACTERS] for cell in cells))))


def _hashes(words: Sequence[str]) -> Ints:
    return np.fromiter(checksums(words), np.uint32, len(words))
