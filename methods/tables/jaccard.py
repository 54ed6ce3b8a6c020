"""The TabSim paper's adaptation of Lehmberg et al."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from twinbench.core.arrays import Floats
from twinbench.core.table import Table
from twinbench.methods.tables.parts import cell_text, mean_of_parts
from twinbench.methods.text.tokens import tokenize
from twinbench.tasks.tables.contract import TableMethod, TablePair, distinct_tables

_Words: TypeAlias = tuple[set[str], set[str]]  # of the caption, and of the cells


class Jaccard(TableMethod):
    """Overlap of the words of captions and of cells.

    The mean of two Jaccard indices: of the captions' sets of words, and of the cells'. Where neither table
    has a caption, the cells decide alone. It learns nothing.
    """

    learns_from_labels = False

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        tables, sides = distinct_tables(pairs)
        words = _words_of_each(tables, sides.ravel().tolist())
        captions, cells, captioned = [], [], []
        for (left_caption, left_cells), (right_caption, right_cells) in zip(words, words, strict=True):
            captions.append(_overlap(left_caption, right_caption))
            cells.append(_overlap(left_cells, right_cells))
            captioned.append(bool(left_caption or right_caption))
        return mean_of_parts(np.array(captions), np.array(cells), captioned)


def _words_of_each(tables: Sequence[Table], places: list[int]) -> Iterator[_Words]:
    """A table is read once, and dropped after its last use: holding them all is slower."""
    last_use = {place: turn for turn, place in enumerate(places)}
    held: dict[int, _Words] = {}
    for turn, place in enumerate(places):
        if place not in held:
            held[place] = set(tokenize(tables[place].caption)), set(tokenize(cell_text(tables[place])))
        yield held.pop(place) if last_use[place] == turn else held[place]


def _overlap(left: set[str], right: set[str]) -> float:
    shared = len(left & right)
    return shared / max(len(left) + len(right) - shared, 1)
