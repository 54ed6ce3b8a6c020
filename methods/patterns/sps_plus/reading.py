"""Questions as the network reads them: lower-case tokens, each with its shape and its link to the schema."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.methods.patterns.encoding import WordSequences
from twinbench.methods.patterns.linking import Link, Linked
from twinbench.methods.patterns.nearest import group_positions

_NUMBER = re.compile(r"(?P<year>(?:1[89]|20)\d\d)|(?P<small>\d\d?)|(?P<whole>[\d,]+)|(?P<decimal>[\d.,]+)")
_FORMS = ("lower", "capitalised", "capitals", "year", "small", "whole", "decimal", "sign")
# Each form comes twice: after a space, and joined to the token before, as the parts of "3-1" are.
SHAPES = 2 * len(_FORMS)
# Each link comes in no table, in the question's first, in its second, and in any other.
TABLE_RANKS = 4
LINKS = TABLE_RANKS * len(Link)
# No schema, and then 0 to 5 or more tables to join.
JOINS = 7
RARE = 0  # the row of learned vectors that all words outside the vocabulary share


def form_of(token: str) -> str:
    """How a token is written, such as "capitalised" or "year"."""
    if token[0].isdecimal() and (number := _NUMBER.fullmatch(token)):
        return str(number.lastgroup)
    if not token[0].isalpha():
        return "sign"
    if not token[0].isupper():
        return "lower"
    return "capitals" if token.isupper() and len(token) > 1 else "capitalised"


@lru_cache(maxsize=2**15)
def _shape(token: str, joined: bool) -> int:
    return 2 * _FORMS.index(form_of(token)) + joined


class Questions(WordSequences):
    """Beside the words' `ids`: `shapes` and `links` of the same layout, and each question's `joins`."""

    def __init__(self, linked: Sequence[Linked], with_shapes: bool = True) -> None:
        super().__init__([[token.lower() for token in each.tokens] for each in linked])
        self.shapes: Ints = np.zeros_like(self.ids)
        self.links: Ints = np.zeros_like(self.ids)
        if with_shapes:
            self.shapes[self.filled] = [
                one for each in linked for one in map(_shape, each.tokens, each.joined)
            ]
        links = np.array([one for each in linked for one in each.links], dtype=np.int64)
        tables = np.array([one for each in linked for one in each.tables], dtype=np.int64)
        self.links[self.filled] = TABLE_RANKS * links + np.minimum(tables, TABLE_RANKS - 1)
        joins = (0 if each.tables_to_join is None else 1 + each.tables_to_join for each in linked)
        self.joins: Ints = np.minimum(np.fromiter(joins, np.int64), JOINS - 1)

    def frequent_words(self, rows: int, fewest: int) -> list[str]:
        """Those that the first `rows` questions have at least `fewest` times."""
        counts = np.bincount(self.ids[:rows][self.filled[:rows]])
        return [self.words[word] for word in np.flatnonzero(counts >= fewest)]

    def batches(self, rows: Ints, size: int) -> Iterator[Ints]:
        """The rows that have tokens, in batches of one length each, which need no padding and no mask."""
        for length, positions in group_positions(self.lengths[rows]).items():
            if length:
                yield from np.array_split(rows[positions], ceil(len(positions) / size))
