"""The TabSim paper's adaptation of Lehmberg et al."""

from collections.abc import Sequence

import numpy as np

from twinbench.arrays import Floats
from twinbench.methods.tables.parts import cell_text, mean_of_parts
from twinbench.methods.text.tokens import tokenize
from twinbench.tables.contracts import TableMethod, TablePair, distinct_tables


class Jaccard(TableMethod):
    """Overlap of the words of captions and of cells.

    The mean of two Jaccard indices: of the captions' sets of words, and of the cells'. Where neither table
    has a caption, the cells decide alone. It learns nothing.
    """

    learns_from_labels = False

    def score(self, pairs: Sequence[TablePair]) -> Floats:
        tables, sides = distinct_tables(pairs)
        captions = [set(tokenize(table.caption)) for table in tables]
        cells = [set(tokenize(cell_text(table))) for table in tables]
        places = sides.tolist()
        return mean_of_parts(
            np.array([_overlap(captions[left], captions[right]) for left, right in places]),
            np.array([_overlap(cells[left], cells[right]) for left, right in places]),
            [bool(captions[left] or captions[right]) for left, right in places],
        )


def _overlap(left: set[str], right: set[str]) -> float:
    shared = len(left & right)
    return shared / max(len(left) + len(right) - shared, 1)
