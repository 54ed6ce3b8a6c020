"""Questions as the network reads them: lower-case tokens, each with the shape that it was written in."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil

import numpy as np

from twinbench.core.arrays import Ints
from twinbench.methods.patterns.encoding import Sequences
from twinbench.methods.patterns.nearest import group_places
from twinbench.methods.text.tokens import tokenize

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|\S")
_NUMBER = re.compile(r"(?P<year>(?:1[89]|20)\d\d)|(?P<small>\d\d?)|(?P<whole>[\d,]+)|(?P<decimal>[\d.,]+)")
_FORMS = ("lower", "capitalised", "capitals", "year", "small", "whole", "decimal", "sign")
# Each form comes twice: after a space, and joined to the token before, as the parts of "3-1" are.
SHAPES = 2 * len(_FORMS)


def form_of(token: str) -> str:
    if token[0].isdecimal() and (number := _NUMBER.fullmatch(token)):
        return str(number.lastgroup)
    if not token[0].isalpha():
        return "sign"
    if not token[0].isupper():
        return "lower"
    return "capitals" if token.isupper() and len(token) > 1 else "capitalised"


def read(text: str, max_tokens: int) -> tuple[list[str], list[int]]:
    """The tokens, and a number below SHAPES for each."""
    tokens, shapes, end = [], [], -1
    for found in islice(_TOKEN.finditer(text), max_tokens):
        tokens.append(found[0].lower())
        shapes.append(2 * _FORMS.index(form_of(found[0])) + (found.start() == end))
        end = found.end()
    return tokens, shapes


class Questions(Sequences):
    def __init__(self, texts: Sequence[str], max_tokens: int, with_shapes: bool) -> None:
        if with_shapes:
            questions = [read(text, max_tokens) for text in texts]
        else:
            questions = [(tokenize(text)[:max_tokens], []) for text in texts]
        super().__init__([tokens for tokens, _ in questions])
        self.shapes: Ints = np.zeros_like(self.ids)
        for row, (_, shapes) in enumerate(questions):
            self.shapes[row, : len(shapes)] = shapes

    def frequent_words(self, fewest: int) -> list[str]:
        counts = np.bincount(self.ids[np.arange(self.ids.shape[1]) < self.lengths[:, None]])
        return [self.words[word] for word in np.flatnonzero(counts >= fewest)]

    def batches(self, rows: Ints, size: int) -> Iterator[Ints]:
        """The rows that have tokens, in batches of one length each, which need no padding and no mask."""
        for length, places in group_places(self.lengths[rows]).items():
            if length:
                yield from np.array_split(rows[places], ceil(len(places) / size))
